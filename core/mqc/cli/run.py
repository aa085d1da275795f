"""`mqc run`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mqc import api
from mqc.cli.console import out, progress_bar
from mqc.cli.options import MaskFolder, Split, given
from mqc.errors import MqcError
from mqc.footage.source import Selection
from mqc.project.catalog import is_project, read_catalog
from mqc.reference.kinds import CHOICES
from mqc.settings import DINO, MAX_N, PAPER_PRESET, UNET, Policy, Settings

_MODELS, _OWN, _SPEED = "Models: see `mqc models`", "What you already have", "Devices"


class Preset(StrEnum):
    PAPER = "paper"


def _option(panel: str, text: str, default: str | bool = True) -> object:
    return Option(help=text, show_default=default, rich_help_panel=panel)


def run(
    source: Annotated[Path, Argument(metavar="INPUT", help="A video, a frame folder, a data set, or a project.")],
    project: Annotated[Path | None, Option("--output", "-o", help="The project folder.")] = None,
    n: Annotated[int | None, Option("-n", help=f"Reach each way, 0 to {MAX_N}.", show_default="4")] = None,
    policy: Annotated[Policy | None, Option(show_default="guarded")] = None,
    reference: Annotated[
        str | None, Option(help=f"What to score against: {', '.join(CHOICES)}.", show_default="color")
    ] = None,
    split: Split = None,
    masks: MaskFolder = None,
    start: Annotated[int | None, Option(help="The first frame, counted from 0.")] = None,
    stop: Annotated[int | None, Option(help="The frame to stop before.")] = None,
    stride: Annotated[int | None, Option(help="Use every Nth frame.")] = None,
    screening: Annotated[
        bool | None, Option(help="Skip unlikely candidates on good frames.", show_default="on")
    ] = None,
    repair: Annotated[bool | None, Option(help="Repair the picked flows.", show_default="on")] = None,
    equalize: Annotated[bool | None, Option(help="Equalize brightness for flow.", show_default="off")] = None,
    working_size: Annotated[int | None, Option(help="Shrink to this short side.", show_default="480")] = None,
    scene_cuts: Annotated[bool | None, Option(help="Split at scene cuts.", show_default="on")] = None,
    reset: Annotated[bool, Option("--reset", help="Go back to the defaults for every option left out.")] = False,
    preset: Annotated[Preset | None, _option(_MODELS, "Start from the paper's set-up.")] = None,
    flow: Annotated[str | None, _option(_MODELS, "The flow estimator.", "dis, or dis-torch on a GPU")] = None,
    flow_weights: Annotated[Path | None, _option(_MODELS, "In place of its published weights.")] = None,
    color_model: Annotated[str | None, _option(_MODELS, "The saliency model for frames.", DINO)] = None,
    color_weights: Annotated[Path | None, _option(_MODELS, "In place of the shipped weights.")] = None,
    motion_model: Annotated[str | None, _option(_MODELS, "The saliency model for flows.", UNET)] = None,
    motion_weights: Annotated[Path | None, _option(_MODELS, "In place of the shipped weights.")] = None,
    compare_flow: Annotated[str | None, _option(_MODELS, "A second estimator, to compare in the window.")] = None,
    compare_weights: Annotated[Path | None, _option(_MODELS, "In place of its published weights.")] = None,
    reference_maps: Annotated[Path | None, _option(_OWN, "Saliency maps to score against.")] = None,
    adjacent_flows: Annotated[Path | None, _option(_OWN, ".flo or KITTI PNG flows to score and repair.")] = None,
    device: Annotated[str, _option(_SPEED, "auto, cpu, cuda, cuda:N or mps; or several, with commas.")] = "auto",
    jobs: Annotated[int | None, _option(_SPEED, "Processes that share a data set.", "one a device")] = None,
    scheduler: Annotated[str | None, _option(_SPEED, "A Dask scheduler's address, to use its workers.")] = None,
) -> None:
    """Analyze footage and apply the proposals. Run again, it resumes, with the project's own settings."""
    resumes = is_project(source)
    folder = source if resumes else project
    if folder is None or (project is not None and project.resolve() != folder.resolve()):
        raise MqcError(f"{source} is a project: leave -o out." if resumes else "Name the project folder with -o.")
    base = read_catalog(folder).settings if is_project(folder) and not reset else Settings()
    chosen = given(n=n, policy=policy, screening=screening, equalize=equalize, working_size=working_size)
    chosen |= given(repair=repair, scene_cuts=scene_cuts, flow=flow, flow_weights=flow_weights)
    chosen |= given(color_model=color_model, color_weights=color_weights)
    chosen |= given(motion_model=motion_model, motion_weights=motion_weights)
    chosen |= given(compare_flow=compare_flow, compare_weights=compare_weights)
    frames = given(start=start, stop=stop, stride=stride)
    with progress_bar() as report:
        api.run(
            None if resumes else source,
            folder,
            base.changed(**PAPER_PRESET | chosen if preset else chosen),
            split=split,
            masks=masks,
            reference=reference,
            reference_maps=reference_maps,
            adjacent_flows=adjacent_flows,
            forget_imports=reset,
            selection=Selection(**frames) if reset else frames,
            device=device,
            jobs=jobs,
            scheduler=scheduler,
            report=report,
            notify=out.print,
        )
