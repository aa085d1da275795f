"""The final masks as a trainer's labels, on the frames for which no true mask is exported."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from mqc.analysis.engine import Engine
from mqc.imaging.arrays import Map
from mqc.imaging.picture_files import decode_image
from mqc.marks.masks import object_numbers
from mqc.marks.tracks import tracks_at
from mqc.pick.review import Review
from mqc.progress import Job
from mqc.project.segment_plan import ShotPlan, plan_shots
from mqc.project.segments import SegmentedShot
from mqc.project.sequence import OpenSequence


class FinalLabels:
    def __init__(self, sequence: OpenSequence, shots: Sequence[SegmentedShot]) -> None:
        """`shots` are all that have no marks."""
        self._sequence, self._tracks, self.shots = sequence, sequence.tracks(), shots
        self._runs = {frame: shot.run for shot in shots for frame in shot.frames}

    def reader(self, frame: int) -> Callable[[], Map]:
        """Any thread may call the result. It gives each pixel's object number, or 0, at the source's size."""
        sequence, survey = self._sequence, self._sequence.clip.survey
        if frame in self._runs:
            png = sequence.segments.final_map(self._runs[frame], frame)
            return lambda: (decode_image(png) > 127).astype(np.uint8)
        tracks = tracks_at(frame, self._tracks)
        outlines = {track.object: logits for track in tracks if (logits := sequence.outline(track, frame)) is not None}
        return lambda: survey.with_bars(object_numbers(outlines, survey.crop.size))


def shown_and_lacking(sequence: OpenSequence, review: Review) -> tuple[list[SegmentedShot], list[ShotPlan]]:
    """The final masks on show that are up to date, and plans for the rest. Those keep their seed and refinement."""
    shown = sequence.segments.shown()
    by_inputs = {shot.inputs: shot for shot in shown}
    current, lacking = [], []
    for plan in plan_shots(sequence, review):
        if plan.is_marked:
            continue
        if shot := by_inputs.get(plan.inputs):
            current.append(shot)
        elif nearest := min(shown, key=lambda shot: abs(shot.frames.start - plan.shot.start), default=None):
            lacking.append(replace(plan, seed=nearest.seed, refined=nearest.refined))
        else:
            lacking.append(plan)
    return current, lacking


def final_labels(sequence: OpenSequence, review: Review, engine: Engine) -> Job[FinalLabels]:
    """It writes to the project only if something must be segmented."""
    shots, lacking = shown_and_lacking(sequence, review)
    if lacking:
        shots += yield from engine.segment(sequence, lacking, show=True)
    return FinalLabels(sequence, sorted(shots, key=lambda shot: shot.frames.start))
