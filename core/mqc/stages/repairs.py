"""Flows that are repaired by one outline, with their new motion maps."""

from collections.abc import Iterator, Sequence
from functools import partial

from mqc.cache.series import Place, Stored
from mqc.imaging.arrays import Flow, Labels, Map
from mqc.imaging.picture_files import decode_image, encode_image
from mqc.inference.records import RepairInputs
from mqc.stages.codec import pack_flow, unpack_flow
from mqc.stages.flows import Flows
from mqc.stages.maps import Maps
from mqc.stages.stage import Made, Stage, Tools


class Repairs(Stage):
    name = "repair"
    changed_in = (6, 7)

    def __init__(self, flows: Flows, outline: Maps) -> None:
        super().__init__(flows.store, flows, outline)
        self._flows, self._outline = flows, outline

    def compute(self, tools: Tools, places: Sequence[Place]) -> Iterator[Made]:
        """From the flows as they are stored, so that a repair is the same whenever it is made."""

        def unpacked(
            place: Place, flow: Stored, motion: Stored, outline: Stored, objects: Labels | None
        ) -> RepairInputs:
            return RepairInputs(
                *place, unpack_flow(*flow), decode_image(motion.data), decode_image(outline.data), objects
            )

        flows, motion = (stage.require(tools, *places) for stage in (self._flows, self._flows.motion))
        outlines = self._outline.require(tools, *((frame, 0) for frame, _ in places))
        objects = [self._outline.objects(frame) for frame, _ in places]
        inputs = list(tools.threads.map(unpacked, places, flows, motion, outlines, objects))
        deviations = None
        if self._flows.deviations:
            deviations, new_maps = self._flows.deviations.stored_or_made(tools, (frame for frame, _ in places))
            yield from new_maps
        for place, repaired in zip(places, tools.scorer.repair(inputs, deviations), strict=True):
            yield Made(self, place, partial(_packed, *repaired))


def joined(flow: Stored, motion_png: bytes) -> Stored:
    """A repair as it is stored."""
    return Stored((flow.facts, len(flow.data)), flow.data + motion_png)


def split(repair: Stored) -> tuple[Stored, bytes]:
    (peak, length), data = repair
    return Stored(peak, data[:length]), data[length:]


def _packed(flow: Flow, motion_map: Map) -> Stored:
    return joined(pack_flow(flow), encode_image(motion_map, ".png"))
