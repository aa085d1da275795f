"""The `mqc` command."""

import sys
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated, cast

import typer
from typer import Argument, Option

from mqc import api
from mqc.cli import models, objects
from mqc.cli.console import err, out, progress_bar
from mqc.cli.doctor import doctor
from mqc.cli.evaluate import evaluate
from mqc.cli.export import export
from mqc.cli.mark import ignore, mark
from mqc.cli.options import MaskFolder, ProjectFolder
from mqc.cli.run import run
from mqc.cli.segment import segment
from mqc.cli.train import train
from mqc.errors import MqcError
from mqc.models.allocator import reuse_large_arrays

app = typer.Typer(
    help="Find a video's weak optical flows, repair them, and export the set for fine-tuning.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


app.command()(run)
app.command()(mark)
app.command()(ignore)
app.command()(export)


@app.command()
def relink(
    project: ProjectFolder,
    source: Annotated[Path, Argument(metavar="INPUT", help="Where the footage is now.")],
    sequence: Annotated[str | None, Option(help="The sequence that INPUT is, if its name changed.")] = None,
    masks: MaskFolder = None,
) -> None:
    """Point a project at footage that has moved, or was re-encoded."""
    out.print(f"Relinked: {', '.join(api.relink(project, source, name=sequence, masks=masks, notify=out.print))}")


@app.command()
def recover(
    project: ProjectFolder,
    source: Annotated[
        Path | None, Argument(metavar="[INPUT]", help="Its footage, if project.json has no backup.")
    ] = None,
) -> None:
    """Restore a project's lost or damaged files, with every edit that can be saved."""
    with progress_bar() as report:
        notices = api.recover(project, source, report=report)
    out.print("\n".join(notices) or f"Nothing in {project} is damaged.")


app.command()(segment)
app.command()(evaluate)
app.command()(train)
app.command()(doctor)
app.add_typer(objects.app, name="objects")
app.add_typer(models.app, name="models")


def main() -> None:
    reuse_large_arrays()
    # Redirected output may have an encoding, such as cp1252, that lacks a name's letters.
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    try:
        app()
    except (MqcError, OSError) as error:
        err.print(f"Error: {error}")
        sys.exit(1)
