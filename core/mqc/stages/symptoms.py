"""The measurements behind the cause of a bad flow."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial

import numpy as np

from mqc.cache.series import Place, Stored
from mqc.diagnosis.symptoms import Observation, Symptoms, measure_symptoms
from mqc.stages.flows import Flows
from mqc.stages.maps import Maps
from mqc.stages.stage import Made, Stage, Tools

_NEIGHBORHOOD = 12


class FlowSymptoms(Stage):
    name = "symptoms"

    def __init__(self, flows: Flows, reference: Maps, reference_of: Callable[[int], Maps]) -> None:
        """`reference_of` gives any frame's, as a flow's partner may have another."""
        super().__init__(flows.store, flows, reference)
        self._reference, self._reference_of = reference, reference_of

    def measured(self) -> dict[Place, Symptoms]:
        return {place: Symptoms(**facts) for place, facts in self.facts().items()}

    def compute(self, tools: Tools, places: Sequence[Place]) -> Iterator[Made]:
        for frame, step in places:
            partner, scorer = frame + step, tools.scorer
            own, partners = self._reference.map(frame), self._reference_of(partner).map(partner)
            if own is None or partners is None:
                continue
            pictures = {number: scorer.picture(number) for number in sorted((frame, partner))}
            around = range(len(self.store.clip))[max(frame - _NEIGHBORHOOD, 0) : frame + _NEIGHBORHOOD + 1]
            # The stored flow is denoised, and no longer shows what its score is about.
            forward, backward = scorer.flows([(frame, step), (partner, -step)], {frame: own, partner: partners})
            seen = Observation(
                pictures=(pictures[frame], pictures[partner]),
                forward=forward.flow,
                backward=backward.flow,
                references=(own, partners),
                motion_map=forward.motion_map,
                usual_area=float(np.percentile(list(self._reference.areas(around).values()), 80)),
            )
            yield Made(self, (frame, step), partial(_measured, seen))


def _measured(seen: Observation) -> Stored:
    return Stored(asdict(measure_symptoms(seen)))
