"""The `mqc` command."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Table
from rich.text import Text
from typer import Argument, Option

from mqc import api
from mqc.cli import train
from mqc.cli.console import err, out, progress_bar
from mqc.errors import MqcError
from mqc.export.layouts import LAYOUTS, LIMS_DATASETS
from mqc.export.options import ExportOptions
from mqc.footage.source import Selection
from mqc.project.catalog import is_project, read_catalog
from mqc.settings import MAX_N, Policy, Settings

app = typer.Typer(
    help="Find a video's weak optical flows, repair them, and export the set for fine-tuning.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(train.app, name="train")

ProjectFolder = Annotated[Path, Argument(metavar="PROJECT", help="A project's folder.")]
MaskFolder = Annotated[Path | None, Option(help="Masks, if they aren't found beside the frames.")]


def _given(**options: object) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


@app.command()
def run(
    source: Annotated[Path, Argument(metavar="INPUT", help="A video, a frame folder, a data set, or a project.")],
    project: Annotated[Path | None, Option("--output", "-o", help="The project folder.")] = None,
    n: Annotated[int | None, Option("-n", help=f"Reach each way, 0 to {MAX_N}.", show_default="4")] = None,
    policy: Annotated[Policy | None, Option(show_default="guarded")] = None,
    split: Annotated[str | None, Option(help="A data set's split, such as val.")] = None,
    masks: MaskFolder = None,
    start: Annotated[int | None, Option(help="The first frame, counted from 0.")] = None,
    stop: Annotated[int | None, Option(help="The frame to stop before.")] = None,
    stride: Annotated[int | None, Option(help="Use every Nth frame.")] = None,
    flow: Annotated[str | None, Option(help="The flow estimator.", show_default="dis")] = None,
    working_size: Annotated[int | None, Option(help="Shrink to this short side.", show_default="480")] = None,
    scene_cuts: Annotated[bool | None, Option(help="Split at scene cuts.", show_default="on")] = None,
    color_weights: Annotated[Path | None, Option(help="From `mqc train color`.")] = None,
    motion_weights: Annotated[Path | None, Option(help="From `mqc train motion`.")] = None,
    reset: Annotated[bool, Option("--reset", help="Go back to the defaults for every option left out.")] = False,
    device: train.Device = "auto",
) -> None:
    """Analyze footage and apply the proposals. Run again, it resumes, with the project's own settings."""
    resumes = is_project(source)
    folder = source if resumes else project
    if folder is None or (project is not None and project.resolve() != folder.resolve()):
        raise MqcError(f"{source} is a project: leave -o out." if resumes else "Name the project folder with -o.")
    base = read_catalog(folder).settings if is_project(folder) and not reset else Settings()
    chosen = _given(n=n, policy=policy, flow=flow, working_size=working_size, scene_cuts=scene_cuts)
    settings = replace(base, **chosen, **_given(color_weights=color_weights, motion_weights=motion_weights))
    frames = _given(start=start, stop=stop, stride=stride)
    with progress_bar() as report:
        api.run(
            None if resumes else source,
            folder,
            settings,
            split=split,
            masks=masks,
            selection=Selection(**frames) if frames or reset else None,
            device=device,
            report=report,
            notify=out.print,
        )


@app.command()
def export(
    project: ProjectFolder,
    folder: Annotated[Path, Option("--output", "-o", help="A new or empty folder.")],
    layout: Annotated[str, Option(help=", ".join(LAYOUTS))] = "lims",
    dataset: Annotated[str | None, Option(help=f"LIMS's name for it: {', '.join(LIMS_DATASETS)}")] = None,
    flo: Annotated[bool, Option("--flo", help="Write the vectors too, as .flo files.")] = False,
    raw: Annotated[bool, Option("--raw", help="Don't divide displacement by the offset.")] = False,
    candidates: Annotated[bool, Option("--candidates", help="Write every frame's 2n candidates too.")] = False,
    adjacent: Annotated[bool, Option("--adjacent", help="Ignore the picks, for a control set.")] = False,
    sequence: Annotated[list[str] | None, Option(help="Only this sequence; may be repeated.")] = None,
    skip_unfinished: Annotated[bool, Option("--skip-unfinished", help="Leave out failed sequences.")] = False,
    device: train.Device = "auto",
) -> None:
    """Write the picked flows and their motion maps in a trainer's layout."""
    options = ExportOptions(
        layout=layout,
        dataset=dataset,
        flo=flo,
        raw=raw,
        candidates=candidates,
        adjacent=adjacent,
        sequences=tuple(sequence or ()),
        skip_unfinished=skip_unfinished,
    )
    with progress_bar() as report:
        plan = api.export(project, folder, options, device=device, report=report, notify=out.print)
    out.print(f"Exported to {plan.folder}")


@app.command()
def evaluate(project: ProjectFolder) -> None:
    """Score the motion maps against the masks, before and after picking."""
    with progress_bar() as report:
        evaluation = api.evaluate(project, report=report)
    table = Table("sequence", "flow", "S-M", "maxF", "MAE", box=None)
    overall = {variant: evaluation.overall(variant) for variant in evaluation.variants}
    rows = [(sequence.name, sequence.metrics) for sequence in evaluation.sequences]
    for name, by_variant in (*rows, (f"mean of {len(rows)}", overall)):
        for position, variant in enumerate(evaluation.variants):
            metrics = by_variant[variant]
            figures = (f"{value:.4f}" for value in (metrics.s_measure, metrics.max_f, metrics.mae))
            table.add_row(Text("" if position else name), variant, *figures)
    out.print(table)
    for reason in evaluation.left_out:
        err.print(f"Left out: {reason}")


@app.command()
def relink(
    project: ProjectFolder,
    source: Annotated[Path, Argument(metavar="INPUT", help="Where the footage is now.")],
    sequence: Annotated[str | None, Option(help="The sequence that INPUT is, if its name changed.")] = None,
    masks: MaskFolder = None,
) -> None:
    """Point a project at footage that has moved."""
    out.print(f"Relinked: {', '.join(api.relink(project, source, name=sequence, masks=masks))}")


def main() -> None:
    try:
        app()
    except (MqcError, OSError) as error:
        err.print(f"Error: {error}")
        sys.exit(1)
