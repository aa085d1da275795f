"""Flows and their motion maps. They are computed together, and scored against color saliency on the way."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from mqc.cache.series import Place, Stored
from mqc.imaging.arrays import Flow, Map
from mqc.imaging.geometry import Size
from mqc.imaging.picture_files import decode_image, encode_image
from mqc.inference.records import FlowResult
from mqc.models.identity import Identity
from mqc.pick.records import FlowKind
from mqc.settings import MAX_N
from mqc.stages.codec import pack_flow, unpack_flow
from mqc.stages.deviations import Deviations
from mqc.stages.maps import ColorMaps, Grays
from mqc.stages.scores import Scores
from mqc.stages.stage import Made, Stage, Tools

VIEWED_FLOWS = 128
_UNPACKED_FLOWS = 12


class Flows(Stage):
    """Raw displacement, on the estimator's grid over the picture without its bars. Its facts are its peak."""

    name = "flow"
    changed_in = (5, 6, 7)

    def __init__(
        self, color: ColorMaps, size: Size, models: Identity, imported: str | None, deviations: Deviations | None
    ) -> None:
        """`imported` is the stamp of the user's own adjacent flows. With `deviations`, stored flows are denoised."""
        used = {role: model for role, model in models.items() if role != "engine"}
        super().__init__(color.store, *filter(None, (color, deviations)), size=size, models=used, imported=imported)
        self.color, self.deviations, self.motion = color, deviations, MotionMaps(self)
        self.color_scores, self.grays = Scores(self.motion, color), Grays(color.store, size=size)
        self.viewed = self.part("viewed")
        """The latest flows that were only looked at. `facts` and `lacking` leave them out."""
        self._unpacked = lru_cache(_UNPACKED_FLOWS)(unpack_flow)

    def get(self, place: Place) -> Stored | None:
        return super().get(place) or self.viewed.get(place)

    def flow(self, frame: int, offset: int) -> Flow | None:
        stored = self.get((frame, offset))
        return unpack_flow(*stored) if stored else None

    def compute(self, tools: Tools, places: Sequence[Place], *, keeps_flows: bool = True) -> Iterator[Made]:
        maps, new_maps = self.color.stored_or_made(tools, (frame for frame, _ in places))
        yield from new_maps
        results = self.estimate(tools, places, maps)
        yield from self.made(tools, results, kept=results if keeps_flows else ())
        yield from self.grays.compute(tools, self.grays.lacking({(frame, 0) for frame, _ in places}))

    def estimate(self, tools: Tools, places: Sequence[Place], color_maps: Mapping[int, Map]) -> list[FlowResult]:
        return [self._confirmed(tools, result) for result in tools.scorer.flows(places, color_maps)]

    def made(self, tools: Tools, results: Iterable[FlowResult], *, kept: Sequence[FlowResult]) -> Iterator[Made]:
        """The motion maps and scores of all the `results`, and the flows of those that are `kept`."""
        for result in results:
            yield Made(self.motion, result.place, partial(_packed_map, result))
            yield self.color_scores.made(result.frame, result.candidate)
        flows = [result.flow for result in kept]
        if self.deviations:
            deviations, new_maps = self.deviations.stored_or_made(tools, (result.frame for result in kept))
            yield from new_maps
            flows = tools.scorer.denoised(kept, deviations)
        for result, flow in zip(kept, flows, strict=True):
            yield Made(self, result.place, partial(pack_flow, flow))

    def _confirmed(self, tools: Tools, result: FlowResult) -> FlowResult:
        """Where an object turns or changes shape, no flow explains its pixels. The adjacent flows can confirm one."""
        from mqc.flow.matching import agrees_with_chain  # Late, as it imports torch.

        frame, offset, motion_map = result.frame, result.candidate.offset, result.motion_map
        if result.candidate.kind != FlowKind.MISMATCHED or abs(offset) > MAX_N:
            return result
        between = range(frame + min(offset, 0), frame + max(offset, 0))
        chain = (self._unpacked(*self.require(tools, (each, 1))[0]) for each in between)
        if offset == 1 or agrees_with_chain(result.flow, offset, motion_map > motion_map.max() // 2, chain):
            return replace(result, candidate=replace(result.candidate, kind=FlowKind.MOVING))
        return result


def _packed_map(result: FlowResult) -> Stored:
    return Stored(result.candidate.kind, encode_image(result.motion_map, ".png"))


class MotionMaps(Stage):
    """The object as found in each flow: an unstretched PNG, with the flow's kind. Unlike flows, all are kept."""

    name = "motion"

    def __init__(self, flows: Flows) -> None:
        super().__init__(flows.store, flows)
        self._flows = flows

    def map(self, frame: int, offset: int) -> Map | None:
        stored = self.get((frame, offset))
        return decode_image(stored.data) if stored else None

    def compute(self, tools: Tools, places: Sequence[Place]) -> Iterable[Made]:
        return self._flows.compute(tools, places)
