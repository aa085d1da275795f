"""The measurements behind the cause of a bad flow."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cache, partial

import numpy as np

from mqc.cache.series import Place, Stored
from mqc.diagnosis.symptoms import CONTEXT, Measurer, Observation, Symptoms
from mqc.imaging.picture_files import decode_image
from mqc.pick.paper import adjacent_offset
from mqc.stages.codec import unpack_flow
from mqc.stages.estimates import Estimates
from mqc.stages.stage import Made, Stage, Tools


class FlowSymptoms(Stage):
    """Of the flows that these estimates are of."""

    name = "symptoms"
    reads_frames = False

    def __init__(self, estimates: Estimates) -> None:
        super().__init__(estimates.store, estimates)
        self._estimates, self.reach = estimates, max(self.reach, CONTEXT)

    def measured(self, frames: range) -> dict[Place, Symptoms]:
        return {place: Symptoms.from_json(facts) for place, facts in self.facts(frames).items()}

    def compute(self, tools: Tools, places: Sequence[Place]) -> Iterator[Made]:
        estimates, shot = self._estimates, self._estimates.shot
        gray = cache(partial(estimates.flows.grays.required, tools))
        agreed_area = cache(self._agreed_area)
        for frame, offset in places:
            place, partner, neighbor = (frame, offset), frame + offset, frame + adjacent_offset(frame, shot)
            around = range(max(frame - CONTEXT, shot.start), min(frame + CONTEXT + 1, shot.stop))
            own, partners = estimates.reference.required(tools, frame), estimates.reference.map(partner)
            seen = Observation(
                frame=frame,
                partner=partner,
                neighbor=neighbor,
                grays={each: gray(each) for each in sorted({*around, partner})},
                flow=unpack_flow(*estimates.flows.require(tools, place)[0]),
                motion_map=estimates.motion_map(tools, place, whole=not estimates.of_repairs),
                adjacent_map=decode_image(estimates.flows.motion.require(tools, (frame, neighbor - frame))[0].data),
                expected=decode_image(estimates.require(tools, place)[0].data),
                references=(own, own if partners is None else partners),
                agreed_areas={each: area for each in around if (area := agreed_area(each)) is not None},
            )
            yield Made(self, place, partial(_measured, seen))

    def _agreed_area(self, frame: int) -> float | None:
        estimates = self._estimates
        reference = estimates.reference.map(frame)
        motion = estimates.flows.motion.map(frame, adjacent_offset(frame, estimates.shot))
        return None if reference is None or motion is None else float((np.minimum(reference, motion) > 127).mean())


def _measured(seen: Observation) -> Stored:
    return Stored(asdict(Measurer(seen).symptoms()))
