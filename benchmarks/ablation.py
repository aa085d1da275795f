"""What each part of the default set-up is worth, in S-M against the masks."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import fmean

import numpy as np
import typer

from mqc.evaluate.protocol import against, scored_frames
from mqc.flow.dis import OpenCvDis
from mqc.flow.raft import Raft
from mqc.flow.sharpen import Sharpened
from mqc.footage.discover import discover
from mqc.imaging.geometry import Size
from mqc.imaging.render import source_motion_map
from mqc.inference.records import map_size
from mqc.inference.scorer import Scorer
from mqc.models.batches import BatchRunner
from mqc.models.model_set import Models, load_models
from mqc.pick.guards import Guards
from mqc.pick.policies import GuardedPolicy
from mqc.pick.review import review
from mqc.project.project import Project
from mqc.project.review_inputs import review_inputs
from mqc.project.sequence import OpenSequence
from mqc.settings import Settings
from mqc.train.data import MaskedFrames
from mqc.train.job import hold_out

app = typer.Typer()
_FRAMES = 16
_GUARDS = {
    "all rules": Guards(),
    "without the vagueness rule": Guards(confidence_slack=1),
    "without the overlap rule": Guards(trusted_overlap=-1),
    "without the area rule": Guards(largest_area_ratio=np.inf),
}


def _adjacent_quality(clip: MaskedFrames, models: Models) -> float:
    scorer, measured = Scorer(models, lambda frame: clip.read(frame)[0][0], reach=1), []
    for frame in np.linspace(4, len(clip.frames) - 5, _FRAMES).astype(int).tolist():
        mask = clip.read(frame)[1][0]
        (result,) = scorer.flows([(frame, 1)], {frame: np.zeros(map_size(Size.of(mask)).shape, np.uint8)})
        measured.append(against(result.motion_map, mask).s_measure)
    return fmean(measured)


@app.command()
def flows(davis: Path, raft_small: Path | None = None) -> None:
    """Adjacent flows of the four train sequences that the motion network was kept from. RAFT needs its weights."""
    clips = [MaskedFrames.of(source) for source in hold_out(discover(davis, split="train"), 4)[1]]
    default = load_models(Settings(), "cpu")
    variants = {
        "default": default,
        "without sharpening": replace(default, flow=OpenCvDis()),
        "with brightness equalization": replace(default, equalizes=True),
        "DIS at 640×360": replace(default, flow_grid=lambda size: size.with_area(640 * 360)),
    }
    if raft_small:
        raft = Raft("raft-small", raft_small, default.device)
        for name, model in (("RAFT-small", raft), ("RAFT-small, sharpened", Sharpened(raft))):
            variants[name] = replace(
                default, flow=model, flow_grid=lambda size: size, runner=BatchRunner(default.device, light=False)
            )
    for name, models in variants.items():
        print(f"{name}: {fmean(_adjacent_quality(clip, models) for clip in clips):.4f}", flush=True)


def _gains(sequence: OpenSequence) -> list[float]:
    clip, inputs = sequence.clip, replace(review_inputs(sequence.unaided().references), screening=False)
    scored = scored_frames(clip.source, clip.masked_frames())

    @cache
    def quality(frame: int, offset: int) -> float:
        motion_map = source_motion_map(np.asarray(sequence.results.motion.map(frame, offset)), clip.survey)
        return against(motion_map, np.asarray(clip.mask(frame))).s_measure

    gains = []
    for variant in _GUARDS.values():
        frames = review(inputs, sequence.settings.n, GuardedPolicy(guards=variant)).frames
        gains.append(
            fmean(
                quality(each, frames[each].automatic_offset) - quality(each, frames[each].adjacent_offset)
                for each in scored
            )
        )
    return gains


@app.command()
def guards(project: Path) -> None:
    """The guarded policy without screening, less one rule at a time. Run `mqc evaluate` on the project first."""
    by_sequence = []
    with Project(project) as opened:
        for name in opened.names:
            with opened.sequence(name) as sequence:
                by_sequence.append(_gains(sequence))
    for name, gains in zip(_GUARDS, zip(*by_sequence, strict=True), strict=True):
        print(f"{name}: gain {fmean(gains):+.4f}, worst {min(gains):+.4f}")


if __name__ == "__main__":
    app()
