"""Progress bars and messages on the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from mqc.progress import Progress, Report

# Names and paths are users' text: Rich must neither read brackets in them nor wrap them.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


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
