"""The final masks as a trainer's labels, on the frames for which no true mask is exported."""

from collections.abc import Callable, Sequence

import numpy as np

from mqc.analysis.segmenting import segment
from mqc.imaging.arrays import Map
from mqc.imaging.picture_files import decode_image
from mqc.marks.masks import object_numbers
from mqc.pick.review import Review
from mqc.progress import Job
from mqc.project.segment_plan import plan_shots
from mqc.project.segments import SegmentChoice, SegmentedShot, show, shown
from mqc.project.sequence import OpenSequence
from mqc.stages.final import Run, ShotPlan
from mqc.stages.stage import Tools


class FinalLabels:
    def __init__(self, sequence: OpenSequence, shots: Sequence[SegmentedShot]) -> None:
        """`shots` are all that have no marks."""
        self._references, self._survey, self.shots = sequence.references, sequence.clip.survey, shots
        self._runs = {frame: Run(sequence.results.store, shot.run) for shot in shots for frame in shot.frames}

    def key(self, frame: int) -> str:
        return (self._runs.get(frame) or self._references.of(frame)).key

    def reader(self, frame: int) -> Callable[[], Map]:
        """Any thread may call the result. It gives each pixel's object number, or 0, at the source's size."""
        if frame in self._runs:
            png = self._runs[frame].png(frame)
            return lambda: (decode_image(png) > 127).astype(np.uint8)
        tracks = self._references.tracks_at(frame)
        masks = {track.object: logits for track in tracks if (logits := track.logits(frame)) is not None}
        return lambda: self._survey.with_bars(object_numbers(masks, self._survey.crop.size))


def shown_and_lacking(sequence: OpenSequence, review: Review) -> tuple[list[SegmentedShot], list[ShotPlan]]:
    """Of the shots without marks: the final masks on show that are up to date, and plans for the rest."""
    on_show = {shot.inputs: shot for shot in shown(sequence.results.store)}
    plans = {plan.inputs: plan for plan in plan_shots(sequence, review) if not plan.is_marked}
    return [on_show[key] for key in plans if key in on_show], [plans[key] for key in plans if key not in on_show]


def final_labels(sequence: OpenSequence, review: Review, tools: Tools) -> Job[FinalLabels]:
    """It writes to the project only if something must be segmented, which it does as the user last did."""
    shots, lacking = shown_and_lacking(sequence, review)
    if lacking:
        made = yield from segment(SegmentChoice.of(sequence.files).runs(sequence, lacking), tools)
        show(sequence.results.store, made)
        shots += made
    return FinalLabels(sequence, sorted(shots, key=lambda shot: shot.frames.start))
