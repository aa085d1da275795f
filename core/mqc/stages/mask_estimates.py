"""The J that a shot's found objects are expected to have against their true masks."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from operator import call
from typing import NamedTuple

import numpy as np

from mqc.cache.series import Place, Store, Stored
from mqc.imaging.arrays import Floats, Labels, Map
from mqc.imaging.flow_field import warp
from mqc.imaging.geometry import Size, resize
from mqc.imaging.picture_files import decode_image
from mqc.imaging.regions import resize_labels
from mqc.models.identity import quality_weights
from mqc.pick.paper import adjacent_offset
from mqc.quality.evidence import NO_OBJECT
from mqc.quality.mask_features import PRECISION, RECALL, TOGETHER, mask_features
from mqc.stages.estimates import Estimates
from mqc.stages.final import FinalMaps
from mqc.stages.stage import Made, Stage, Tools


class ExpectedJ(NamedTuple):
    together: float
    lacks: bool
    """Whether the mask seems to leave out more than it wrongly takes in."""
    objects: Sequence[tuple[int, int, float]]
    """Each one's number in its run, its area on the quality model's grid, and its own J."""


class MaskEstimates(Stage):
    """Of the run with this key. Their data is the mask that was expected."""

    name = "mask estimate"
    reads_frames = False

    def __init__(self, store: Store, run: str) -> None:
        super().__init__(store, run=run, weights=quality_weights())

    def by_frame(self, frames: range) -> dict[int, ExpectedJ]:
        return {frame: ExpectedJ(*facts) for (frame, _), facts in self.facts(frames).items()}

    def expected_mask(self, frame: int) -> Map | None:
        stored = self.get((frame, 0))
        return decode_image(stored.data) if stored else None


class MaskEstimating(MaskEstimates):
    """Reading them takes only a run's key. Computing them takes its plan too."""

    def __init__(self, run: FinalMaps) -> None:
        super().__init__(run.store, run.key)
        self._run, self._plan = run, run.plan

    def compute(self, tools: Tools, places: Sequence[Place]) -> Iterator[Made]:
        for (frame, _), (labels, expected, features) in zip(places, self.features(tools, places), strict=True):
            estimates = dict(zip(features, tools.scorer.mask_qualities(list(features.values())), strict=True))
            areas, together = np.bincount(labels.ravel()).tolist(), estimates.pop(TOGETHER)
            if not labels.any() and decode_image(expected.data).max() < NO_OBJECT:
                together = 1.0
            objects = [(number, areas[number], each) for number, each in estimates.items()]
            facts = ExpectedJ(together, bool(features[TOGETHER][RECALL] < features[TOGETHER][PRECISION]), objects)
            yield Made(self, (frame, 0), partial(Stored, facts, expected.data))

    def features(self, tools: Tools, places: Sequence[Place]) -> Iterator[tuple[Labels, Stored, dict[int, Floats]]]:
        """With each frame's labels on the grid, and its picked flow's estimate."""
        plan, run, frames = self._plan, self._run, [frame for frame, _ in places]
        around = {frame + step for frame in frames for step in (-1, 0, 1) if frame + step in plan.shot}
        readers = {frame: run.reader(frame) for frame in around}
        labels = cache(lambda frame, grid: resize_labels(readers[frame]().labels(), grid))

        def gathered(frame: int) -> Callable[[], tuple[Labels, Stored, dict[int, Floats]]]:
            estimates = Estimates(plan.flows, None, plan.references.get(frame, plan.flows.color), plan.shot)
            place = frame, plan.offsets.get(frame, adjacent_offset(frame, plan.shot))
            (estimate,), sight = estimates.require(tools, place), estimates.sights(tools, [frame])[frame]
            motion_map, others = estimates.motion_map(tools, place), set(estimates.neighbors(frame)) - {frame}
            sureness = {owner: own[frame].sureness for owner, own in run.presences(range(frame, frame + 1)).items()}

            def work() -> tuple[Labels, Stored, dict[int, Floats]]:
                expected = decode_image(estimate.data)
                own = labels(frame, grid := Size.of(expected))
                moved = [warp(labels(each, grid), sight.velocity * np.float32(each - frame)) > 0 for each in others]
                cues = sight.reference > 127, resize(motion_map, grid) > 127
                return own, estimate, mask_features(own, expected, cues, moved, sureness)

            return work

        return tools.threads.map(call, map(gathered, frames))
