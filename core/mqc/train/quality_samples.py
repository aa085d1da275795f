"""The quality model's samples: training clips as the analysis leaves them, measured against their masks."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mqc.analysis.engine import Engine
from mqc.footage.discover import discover
from mqc.imaging.arrays import Floats, Map
from mqc.imaging.geometry import Size, resize
from mqc.imaging.picture_files import write_image
from mqc.imaging.regions import resize_labels
from mqc.project.edits import Change
from mqc.project.project import Project
from mqc.project.segment_plan import SegmentChoice, plan_shots
from mqc.project.sequence import OpenSequence
from mqc.quality.evidence import Evidence
from mqc.quality.mask_features import surroundings
from mqc.quality.network import QualityModel
from mqc.score.davis import region_similarity
from mqc.score.metrics import measure
from mqc.settings import Settings
from mqc.stages.final import FinalMaps, segmenting_steps
from mqc.stages.mask_estimates import MaskEstimating
from mqc.stages.stage import Tools
from mqc.train.clips import JUDGED, training_clip
from mqc.train.data import TrainingData

SEGMENTED_EVERY = 8
"""Final masks take four times as long as all the rest, so few clips get them."""


class FlowSample(NamedTuple):
    evidence: Evidence
    truth: Map
    s_measure: float


def analyze_clip(data: TrainingData, seed: tuple[int, int], folder: Path, engine: Engine, *, overlaid: bool) -> None:
    """No estimate is made, so that harmful picks and repairs stay in. A finished `folder` is kept."""
    if (folder / "done").exists():
        return
    for frame, (picture, mask) in enumerate(training_clip(data, np.random.default_rng(seed), overlaid=overlaid)):
        write_image(folder / f"frames/{frame:02d}.png", picture)
        write_image(folder / f"masks/{frame:02d}.png", mask * np.uint8(255))
    with Project.open_or_create(folder / "project") as project:
        project.configure(engine.prepare(Settings(scene_cuts=False)))
        with project.sequence(project.add(discover(folder / "frames", masks=folder / "masks"))[0]) as sequence:
            sequence.apply(Change(cuts={JUDGED.start: True, JUDGED.stop: True}))
            analysis = engine.analysis(sequence)
            list(analysis.adjacent_steps(JUDGED))
            for steps in (analysis.candidate_steps, analysis.picked_steps):
                list(steps(sequence.review().frames[JUDGED.start : JUDGED.stop]))
            if seed[1] % SEGMENTED_EVERY == 0:
                list(segmenting_steps([_final_run(sequence)], engine.tools(sequence)))
    (folder / "done").touch()


def flow_samples(sequence: OpenSequence, tools: Tools) -> Iterator[FlowSample]:
    """Each frame's adjacent flow, its pick, and that pick's repair."""
    for frame in sequence.review().frames[JUDGED.start : JUDGED.stop]:
        mask, picked = sequence.clip.fitted_mask(frame.frame), frame.automatic_offset
        for offset, repaired in sorted(
            {(frame.adjacent_offset, False), (picked, False), (picked, frame.repairs(picked))}
        ):
            estimates, place = sequence.references.estimates(frame.frame, repaired=repaired), (frame.frame, offset)
            (evidence,), motion_map = estimates.evidence(tools, [place]), estimates.motion_map(tools, place)
            truth = resize(mask * np.uint8(255), Size.of(evidence[0]))
            yield FlowSample(evidence, truth, measure(resize(motion_map, Size.of(mask)), mask).s_measure)


def mask_samples(sequence: OpenSequence, tools: Tools, model: QualityModel) -> Iterator[tuple[Floats, float]]:
    """The features and the true J of each frame's objects, and of them all together."""
    run, tools.scorer.quality = _final_run(sequence), model
    described = MaskEstimating(run).features(tools, [(frame, 0) for frame in JUDGED])
    for frame, (labels, _, features) in zip(JUDGED, described, strict=True):
        truth, found = sequence.clip.fitted_mask(frame), run.composite(frame).labels() > 0
        for number, part in surroundings(labels).items():
            inside = resize_labels(part.astype(np.uint16), Size.of(truth)) > 0
            yield features[number], region_similarity(found & inside, truth & inside)


def _final_run(sequence: OpenSequence) -> FinalMaps:
    return SegmentChoice().runs(
        sequence, [each for each in plan_shots(sequence, sequence.review()) if each.shot == JUDGED]
    )[0]
