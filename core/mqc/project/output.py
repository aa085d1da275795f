"""What a frame exports. The export, the window, the evaluation, the videos and the final masks all ask here."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

from mqc.cache.series import Stored
from mqc.imaging.arrays import Flow, Map
from mqc.imaging.picture_files import decode_image
from mqc.keys import digest
from mqc.marks.masks import own_motion
from mqc.pick.records import FrameReview, Pick, PickedBy
from mqc.project.references import References
from mqc.reference.base import Reference
from mqc.reference.kinds import REFERENCES
from mqc.stages import repairs
from mqc.stages.codec import unpack_flow
from mqc.stages.estimates import Estimates
from mqc.stages.stage import Stage, Tools


class Variant(Enum):
    """Which of a frame's outputs is meant. For one without people's help, ask a sequence's `unaided` view."""

    REVIEWED = auto()
    """The pick as it stands."""
    PROPOSED = auto()
    """With every proposal applied."""
    UNREPAIRED = auto()
    ADJACENT = auto()
    """The adjacent flow, unrepaired, whatever was picked or marked."""

    def pick(self, frame: FrameReview) -> Pick:
        if self == Variant.ADJACENT:
            return Pick(frame.adjacent_offset, PickedBy.ADJACENT, frame.reference)
        if self == Variant.PROPOSED and frame.pick.offset != frame.preferred_offset:
            return Pick(frame.preferred_offset, PickedBy.AUTO if frame.proposal else PickedBy.ADJACENT, frame.reference)
        return frame.pick


class FlowData(NamedTuple):
    flow: Callable[[], Flow]
    """Unpacking is slow, so it waits to be asked. Any thread may."""
    motion_map: Map


@dataclass(frozen=True)
class Output:
    """One of a frame's flows, as a variant has it."""

    references: References
    frame: FrameReview
    variant: Variant
    offset: int

    @classmethod
    def of(cls, references: References, frame: FrameReview, variant: Variant = Variant.REVIEWED) -> "Output":
        return cls(references, frame, variant, variant.pick(frame).offset)

    @property
    def outline(self) -> Reference | None:
        """What guided its repair, or None if it isn't repaired."""
        may_repair = self.variant in (Variant.REVIEWED, Variant.PROPOSED)
        return self.frame.outline if may_repair and self.frame.repairs(self.offset) else None

    @property
    def selects_motion(self) -> bool:
        """Whether its motion map holds only the marked objects."""
        return self.variant != Variant.ADJACENT and REFERENCES[self.frame.reference].selects_motion

    @property
    def stage(self) -> Stage:
        """The one that makes its flow."""
        results = self.references.results
        return results.repairs(self.references.outline_of(self.frame)) if self.outline else results.flows

    @property
    def estimates(self) -> Estimates:
        return self.references.estimates(self.frame.frame, repaired=self.outline is not None)

    @property
    def place(self) -> tuple[int, int]:
        return self.frame.frame, self.offset

    @property
    def key(self) -> object:
        """Changes when its flow or motion map does."""
        return self.stage.address(self.place), self.selects_motion and self.references.of(self.frame.frame).key

    @property
    def short_key(self) -> str:
        """An export lists one for each frame, so that the window can tell which flows it holds."""
        return digest(self.key)[:8]

    def stored(self) -> FlowData | None:
        if (flow := self.stage.get(self.place)) is None:
            return None
        motion = None if self.outline else self.references.results.motion.get(self.place)
        return self._data(flow, motion) if self.outline or motion else None

    def required(self, tools: Tools) -> FlowData:
        """What isn't stored is computed, and isn't saved."""
        (flow,) = self.stage.require(tools, self.place)
        return self._data(flow, None if self.outline else self.references.results.motion.require(tools, self.place)[0])

    def score(self, tools: Tools) -> float | None:
        """Before repair: a repaired flow has seen the reference, so its own score would mean nothing."""
        if self.offset in self.frame.candidates or not self.offset:
            return self.frame.score_of(self.offset)
        return self.references.results.scores(self.references.of(self.frame.frame)).required(tools, *self.place).score

    def quality(self, tools: Tools) -> float | None:
        """The S-measure that its motion map is expected to have. An earlier version's results have none."""
        if self.references.results.is_archived:
            return None
        if REFERENCES[self.frame.reference].selects_motion and not self.selects_motion:
            return self.score(tools)  # The estimates are of the marked objects' motion alone.
        if (known := self.frame.quality_of(self.offset, repaired=self.outline is not None)) is not None:
            return known
        quality: float = self.estimates.require(tools, self.place)[0].facts
        return quality

    def _data(self, flow: Stored, motion: Stored | None) -> FlowData:
        """A repair holds its own motion map."""
        flow, png = (flow, motion.data) if motion else repairs.split(flow)
        motion_map = decode_image(png)
        if self.selects_motion and (marked := self.references.of(self.frame.frame).map(self.frame.frame)) is not None:
            motion_map = own_motion(motion_map, marked)
        return FlowData(partial(unpack_flow, *flow), motion_map)
