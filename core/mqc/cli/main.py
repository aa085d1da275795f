"""The `mqc` command."""

import sys
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated, cast

import typer
from typer import Argument, Option

from mqc import api
from mqc.cli import models
from mqc.cli.console import err, out, progress_bar
from mqc.cli.doctor import doctor
from mqc.cli.evaluate import evaluate
from mqc.cli.mark import mark
from mqc.cli.options import Device, MaskFolder, ProjectFolder, Sequences, SkipUnfinished
from mqc.cli.run import run
from mqc.cli.segment import segment
from mqc.cli.train import train
from mqc.errors import MqcError
from mqc.export.layouts import LAYOUTS, LIMS_DATASETS
from mqc.export.options import ExportOptions, Labels
from mqc.models.allocator import reuse_large_arrays

app = typer.Typer(
    help="Find a video's weak optical flows, repair them, and export the set for fine-tuning.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


app.command()(run)
app.command()(mark)


@app.command()
def export(
    project: ProjectFolder,
    folder: Annotated[Path, Option("--output", "-o", help="A new or empty folder, or an earlier export to update.")],
    layout: Annotated[str, Option(help=", ".join(LAYOUTS))] = "lims",
    dataset: Annotated[str | None, Option(help=f"LIMS's name for it: {', '.join(LIMS_DATASETS)}")] = None,
    labels: Annotated[
        Labels, Option(help="final adds final masks where there is no true one. final-only replaces true ones too.")
    ] = Labels.TRUE,
    flo: Annotated[bool, Option("--flo", help="Write the vectors too, as .flo files.")] = False,
    raw: Annotated[bool, Option("--raw", help="Don't divide displacement by the offset.")] = False,
    candidates: Annotated[bool, Option("--candidates", help="Write every frame's 2n candidates too.")] = False,
    adjacent: Annotated[bool, Option("--adjacent", help="Ignore picks and repair, for a control set.")] = False,
    repair: Annotated[bool, Option(help="Write the repaired flows, where there are any.")] = True,
    sequence: Sequences = None,
    skip_unfinished: SkipUnfinished = False,
    device: Device = "auto",
) -> None:
    """Write the picked flows and their motion maps in a trainer's layout."""
    options = ExportOptions(
        layout=layout,
        dataset=dataset,
        labels=labels,
        flo=flo,
        raw=raw,
        candidates=candidates,
        adjacent=adjacent,
        repair=repair,
        sequences=tuple(sequence or ()),
        skip_unfinished=skip_unfinished,
    )
    with progress_bar() as report:
        plan = api.export(project, folder, options, device=device, report=report, notify=out.print)
    out.print(plan.outcome)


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
