"""`mqc export`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from mqc import api
from mqc.cli.console import out, progress_bar
from mqc.cli.options import Device, ProjectFolder, Sequences, SkipUnfinished, given
from mqc.export.layouts import LAYOUTS
from mqc.export.layouts.lims import LIMS_DATASETS
from mqc.export.options import ExportOptions, Labels

_CAMERA = "Show the camera's motion in the flow pictures. A .flo file always holds it."
_LABELS = "final adds final masks where there is no true one. final-only replaces true ones too."


def export(
    project: ProjectFolder,
    folder: Annotated[Path, Option("--output", "-o", help="A new or empty folder, or an earlier export to update.")],
    layout: Annotated[str | None, Option(help=", ".join(LAYOUTS), show_default="lims")] = None,
    dataset: Annotated[str | None, Option(help=f"LIMS's name for it: {', '.join(LIMS_DATASETS)}")] = None,
    labels: Annotated[Labels | None, Option(help=_LABELS, show_default="true; final for coco and yolo")] = None,
    min_quality: Annotated[float | None, Option(help="Treat frames of a lower `quality` as excluded.")] = None,
    camera: Annotated[bool | None, Option(help=_CAMERA, show_default="by layout")] = None,
    flo: Annotated[bool | None, Option(help="Write the vectors too, as .flo files.")] = None,
    raw: Annotated[bool | None, Option(help="Don't divide displacement by the offset.")] = None,
    candidates: Annotated[bool | None, Option(help="Write every frame's 2n candidates too.")] = None,
    adjacent: Annotated[bool, Option("--adjacent", help="Ignore picks and repair, for a control set.")] = False,
    repair: Annotated[bool | None, Option(help="Write the repaired flows.", show_default="on")] = None,
    sequence: Sequences = None,
    skip_unfinished: SkipUnfinished = False,
    reset: Annotated[bool, Option("--reset", help="Go back to the defaults for every option left out.")] = False,
    device: Device = "auto",
) -> None:
    """Write the picked flows and their motion maps in a trainer's layout. An update keeps the export's options."""
    options = ExportOptions(
        **given(layout=layout, dataset=dataset, labels=labels, flo=flo, raw=raw, candidates=candidates, repair=repair),
        **given(
            camera=camera,
            min_quality=min_quality,
            adjacent=adjacent or None,
            sequences=sequence or None,
            skip_unfinished=skip_unfinished or None,
        ),
    )
    if reset:
        options = replace(options)  # Every option of a copy counts as given.
    with progress_bar() as report:
        plan = api.export(project, folder, options, device=device, report=report, notify=out.print)
    out.print(plan.outcome)
