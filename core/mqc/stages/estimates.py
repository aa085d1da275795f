"""The quality that a motion map is expected to have against the true mask, with the mask that is expected."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from mqc.cache.series import Place, Stored
from mqc.imaging.arrays import Map
from mqc.imaging.geometry import Size, resize
from mqc.imaging.picture_files import decode_image, encode_image
from mqc.marks.masks import own_motion
from mqc.models.identity import quality_weights
from mqc.pick.paper import adjacent_offset
from mqc.pick.records import FlowKind
from mqc.quality.evidence import Evidence, Judged, Sight, frame_evidence, grid_of, with_judged
from mqc.reference.kinds import REFERENCES
from mqc.stages.codec import unpack_flow
from mqc.stages.flows import Flows
from mqc.stages.maps import Maps
from mqc.stages.repairs import Repairs, split
from mqc.stages.stage import Made, Stage, Tools


class Estimates(Stage):
    """Of one shot's flows, as estimated or as repaired. A reference that a person gave is taken as true."""

    name = "estimate"
    reads_frames = False

    def __init__(self, flows: Flows, repairs: Repairs | None, reference: Maps, shot: range) -> None:
        numbers = flows.store.clip.numbers[shot.start : shot.stop]
        super().__init__(flows.store, repairs or flows, reference, shot=numbers, weights=quality_weights())
        self.reach += 2
        self.flows, self.reference, self.shot = flows, reference, shot
        self._repairs, self.of_repairs, self._kind = repairs, repairs is not None, REFERENCES[reference.kind]

    def motion_map(self, tools: Tools, place: Place, *, whole: bool = False) -> Map:
        """The one that is judged, as it would be exported. The `whole` one isn't cut to the marked objects."""
        (stored,) = (self._repairs or self.flows.motion).require(tools, place)
        motion_map = decode_image(split(stored)[1] if self._repairs else stored.data)
        if self._kind.selects_motion and not whole:
            return own_motion(motion_map, self.reference.required(tools, place[0]))
        return motion_map

    def compute(self, tools: Tools, places: Sequence[Place]) -> Iterator[Made]:
        if self._kind.by_person:
            judged = [self._against_reference(tools, place) for place in places]
        else:
            judged = tools.scorer.flow_qualities(self.evidence(tools, places))
        for place, result in zip(places, judged, strict=True):
            yield Made(self, place, partial(_packed, *result))

    def evidence(self, tools: Tools, places: Sequence[Place]) -> list[Evidence]:
        frames = sorted({frame for frame, _ in places})
        sights = self.sights(tools, sorted({each for frame in frames for each in (frame, *self.neighbors(frame))}))

        @cache
        def shared(frame: int) -> Evidence:
            deviation = self.flows.deviations.required(tools, frame) if self.flows.deviations else None
            before, after = self.neighbors(frame)
            return frame_evidence(sights[frame], sights[before], sights[after], deviation)

        flows = (self._repairs or self.flows).require(tools, *places)
        partners = self.flows.grays.require(tools, *((frame + offset, 0) for frame, offset in places))
        maps = [self.motion_map(tools, place) for place in places]

        def gathered(frame: int, common: Evidence, motion_map: Map, flow: Stored, partner: Stored) -> Evidence:
            vectors = unpack_flow(*(split(flow)[0] if self.of_repairs else flow))
            judged = Judged(motion_map, vectors, decode_image(partner.data), self.of_repairs)
            return with_judged(common, sights[frame].gray, judged)

        own = [frame for frame, _ in places]
        return list(tools.threads.map(gathered, own, map(shared, own), maps, flows, partners))

    def neighbors(self, frame: int) -> tuple[int, int]:
        """At a shot's end, the frame stands in for the one that it lacks."""
        return max(frame - 1, self.shot[0]), min(frame + 1, self.shot[-1])

    def sights(self, tools: Tools, frames: Sequence[int]) -> dict[int, Sight]:
        places = [(frame, adjacent_offset(frame, self.shot)) for frame in frames]
        own = [(frame, 0) for frame in frames]
        references, grays = (stage.require(tools, *own) for stage in (self.reference, self.flows.grays))
        motion, flows = (stage.require(tools, *places) for stage in (self.flows.motion, self.flows))
        return dict(zip(frames, tools.threads.map(_sight, places, references, motion, flows, grays), strict=True))

    def _against_reference(self, tools: Tools, place: Place) -> tuple[float, Map]:
        reference = self.reference.required(tools, place[0])
        (scored,) = tools.scorer.rescore([(place[1], FlowKind.MOVING, self.motion_map(tools, place))], reference)
        return scored.score, resize(reference, grid_of(Size.of(reference)))


def _sight(place: Place, reference: Stored, motion: Stored, flow: Stored, gray: Stored) -> Sight:
    maps = decode_image(reference.data), decode_image(motion.data)
    return Sight.of(*maps, unpack_flow(*flow), decode_image(gray.data), place[1])


def _packed(quality: float, expected: Map) -> Stored:
    return Stored(round(quality, 4), encode_image(expected, ".png"))
