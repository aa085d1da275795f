"""`mqc segment`."""

from typing import Annotated

from typer import Option

from mqc import api
from mqc.cli.console import out, progress_bar
from mqc.cli.options import Device, NewFolder, ProjectFolder, Sequences, SkipUnfinished
from mqc.project.review_list import review_notice


def segment(
    project: ProjectFolder,
    folder: NewFolder,
    refine: Annotated[bool, Option(help="Outline each object close up with SAM 2.")] = True,
    overlay: Annotated[bool, Option("--overlay", help="Write a video with the masks drawn on, too.")] = False,
    seed: Annotated[int, Option(help="For clustering, mining and fine-tuning.")] = 0,
    adjacent: Annotated[bool, Option("--adjacent", help="Ignore the picks, for a control.")] = False,
    sequence: Sequences = None,
    skip_unfinished: SkipUnfinished = False,
    device: Device = "auto",
) -> None:
    """Find the moving objects and outline each on every frame, by the LIMS scheme and SAM 2."""
    options = api.SegmentOptions(
        seed=seed,
        refine=refine,
        overlay=overlay,
        adjacent=adjacent,
        sequences=tuple(sequence or ()),
        skip_unfinished=skip_unfinished,
    )
    with progress_bar() as report:
        result = api.segment(project, folder, options, device=device, report=report)
    for name, shots in result.sequences.items():
        frames, keys = sum(len(shot.frames) for shot in shots), sum(len(shot.key_frames) for shot in shots)
        count = len(result.objects[name])
        out.print(f"{name}: {frames} frames, {keys} key frame{'s' * (keys != 1)}, {count} object{'s' * (count != 1)}")
    for notice in result.notices:
        out.print(notice)
    out.print(
        review_notice(result.to_review, sum(len(shot.frames) for own in result.sequences.values() for shot in own))
    )
    out.print(result.outcome)
