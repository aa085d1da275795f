"""Progress bars and messages on the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich import table as rich_tables
from rich.console import Console
from rich.text import Text

from mqc.evaluate.tables import Table
from mqc.progress import Progress, Report

# Names and paths are users' text: Rich must neither read brackets in them nor wrap them.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)
_WIDEST = 1000


def print_table(table: Table) -> None:
    """At its full width, since a figure that is cut short or wrapped is useless."""
    shown = rich_tables.Table(box=None, pad_edge=False)
    for position, name in enumerate(table.columns):
        shown.add_column(name, justify="left" if position < table.labels else "right", no_wrap=True)
    for position, row in enumerate(table.rows):
        shown.add_row(*map(Text, row), style="bold" if position in table.totals else None)
    out.print(table.title, style="bold underline")
    Console(width=_WIDEST).print(shown)
    out.print(f"{table.note}\n" if table.note else "")


@contextmanager
def progress_bar() -> Iterator[Report]:
    """One bar for the current stage. A log file gets a line a stage."""
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
    )
    with bars.Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as display:

        def report(progress: Progress) -> None:
            if not display.tasks or display.tasks[0].description != progress.stage:
                for task in display.task_ids:
                    display.remove_task(task)
                display.add_task(progress.stage, total=progress.total or None, completed=progress.done)
                if not err.is_terminal:
                    err.print(progress.stage)
            display.update(display.task_ids[0], completed=progress.done, total=progress.total or None)

        yield report
