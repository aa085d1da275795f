"""What is known and decided about a frame."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from mqc.reference.base import Reference

POOR_QUALITY = 0.75
POOR_J = 0.7
"""A flow or a final mask that is expected to be worse than this needs review."""
_ACCEPTED_SLACK = 0.1


class FlowKind(StrEnum):
    MOVING = "moving"
    MISMATCHED = "mismatched"
    """It moves, but on its object it neither explains the pixels nor agrees with the adjacent flows."""
    STILL = "still"
    """Nothing moves against the camera, so its map is empty. Where the camera is still too, the flow is zero."""
    INVALID = "invalid"
    """The estimator gave NaN or absurd values. It is treated as still, and scores 0."""


class PickedBy(StrEnum):
    ADJACENT = "adjacent"
    AUTO = "auto"
    USER = "user"


class Unresolved(StrEnum):
    """Why the guarded policy leaves a bad frame to a person."""

    NO_OBJECT = "the reference shows no object"
    NO_MOTION = "no candidate shows any motion"
    REFERENCE_TOO_LARGE = "the reference is far larger than elsewhere in the shot"
    REFERENCE_UNMATCHED = "no candidate overlaps the reference"
    NOTHING_BETTER = "no candidate is clearly better"


class Refusal(StrEnum):
    """Why a candidate isn't proposed. Each can follow "but"."""

    NO_MOTION = "it shows no motion"
    MISMATCHED = "it is a failed match"
    SMALL_GAIN = "the gain is too small to matter"
    VAGUE = "its motion map is blurrier than the adjacent flow's"
    HARMFUL = "it is expected to be truly worse than the adjacent flow"
    UNDECIDED = "the analysis hasn't decided this frame yet"
    NOT_EXAMINED = "the paper's policy replaces only flows at or under the threshold"
    GOOD_ENOUGH = "no candidate competes where the adjacent flow is this good"
    ONLY_NEAREST = "only −1 and +1 compete where the adjacent flow is this good"
    NOT_REACHED = "a nearer offset scored low, so the search stopped short of it"
    EARLIER_VERSION = "the version that analyzed this sequence passed it over"


class MaskFault(StrEnum):
    INCOMPLETE = "mask incomplete"
    TOO_LARGE = "mask too large"
    UNSURE = "mask unsure"


class MaskQuality(NamedTuple):
    """The J that a frame's final mask is expected to have against the true one."""

    together: float
    objects: Mapping[int, float]
    """By number."""
    fault: MaskFault
    """What is likeliest to be wrong with it, if it is poor."""


Qualities = Mapping[tuple[int, bool], float]
"""The S-measure that a frame's flows are expected to have against the true mask, by offset and whether repaired."""


@dataclass(frozen=True, slots=True)
class Candidate:
    """The flow from a frame to the one `offset` frames away."""

    offset: int
    score: float
    overlap: float
    kind: FlowKind = FlowKind.MOVING
    confidence: float = 1.0
    """How decided its motion map is, whatever the reference."""

    @property
    def moves(self) -> bool:
        return self.kind in (FlowKind.MOVING, FlowKind.MISMATCHED)


@dataclass(frozen=True, slots=True)
class Pick:
    offset: int
    by: PickedBy
    reference: Reference = Reference.COLOR


@dataclass(frozen=True, slots=True, kw_only=True)
class FrameReview:
    frame: int
    shot: range
    reference: Reference
    adjacent_offset: int
    """+1, or −1 on a shot's last frame, or 0 in a shot of one frame."""
    offsets: tuple[int, ...]
    """The candidates that the settings allow, in order."""
    candidates: Mapping[int, Candidate]
    """Those scored so far."""
    contenders: tuple[int, ...]
    """Those among which the policy chooses."""
    screened: bool
    """Whether the contenders' scores decide if farther offsets join them."""
    avg_sm: float | None
    threshold: float | None
    """avgSM, unless a person moved it."""
    low_quality: bool
    weak: bool
    doubt: Unresolved | None
    """Why a model's map can't be trusted here, under either policy."""
    missing: tuple[int, ...]
    """The candidates that must be scored before the frame is decided."""
    decided: bool
    """Nothing is proposed or repaired until the shot has all its adjacent flows, and the frame its contenders."""
    proposal: int | None
    refusals: Mapping[int, str]
    """Why each candidate that scores visibly higher than the proposal isn't it. The best is first."""
    unresolved: Unresolved | None
    pick: Pick
    excluded: bool
    outline: Reference | None = None
    """What would outline the object for repair. None where repair is off in the settings, or it is distrusted."""
    unrepairable: tuple[int, ...] = ()
    """The scored candidates that don't move, or that hardly overlap the outline."""
    repair_off: bool = False
    """A person turned it off here."""
    repair_harms: bool = False
    """The repair of the policy's own pick is expected to, and is left out."""
    estimates: Qualities | None = None
    """None in a project that an earlier version analyzed."""
    mask_quality: MaskQuality | None = None
    accepted: float | None = None
    """If a person took the frame off the review list, its mask's quality then."""

    def can_repair(self, offset: int) -> bool:
        return self.outline is not None and offset not in self.unrepairable

    def repairs(self, offset: int) -> bool:
        """Whether this candidate is exported repaired, if it is the pick."""
        return self.can_repair(offset) and not self.repair_off

    @property
    def repaired(self) -> bool:
        return self.repairs(self.pick.offset)

    def score_of(self, offset: int) -> float | None:
        candidate = self.candidates.get(offset)
        return candidate.score if candidate and offset else None

    @property
    def adjacent_score(self) -> float | None:
        return self.score_of(self.adjacent_offset)

    @property
    def score(self) -> float | None:
        return self.score_of(self.pick.offset)

    @property
    def offsets_on_offer(self) -> list[int]:
        """The candidates, and the pick even if it lies beyond n."""
        return sorted({*self.offsets, self.pick.offset})

    @property
    def flagged(self) -> bool:
        return self.low_quality or self.weak

    @property
    def by_hand(self) -> bool:
        return self.pick.by == PickedBy.USER

    @property
    def replaced(self) -> bool:
        return self.pick.offset != self.adjacent_offset

    @property
    def left_unresolved(self) -> bool:
        return self.unresolved is not None and not self.by_hand and not self.excluded

    def quality_of(self, offset: int, *, repaired: bool) -> float | None:
        return self.estimates.get((offset, repaired)) if self.estimates else None

    @property
    def quality(self) -> float | None:
        """Of the flow that it exports, once every proposal is applied."""
        offset = self.preferred_offset
        return self.quality_of(offset, repaired=self.repairs(offset))

    @property
    def has_poor_flow(self) -> bool:
        return self.unresolved is not None if self.estimates is None else is_poor(self.quality)

    @property
    def mask_needs_review(self) -> bool:
        """An accepted mask comes back if it is made anew, and worse."""
        if self.excluded or self.mask_quality is None or self.mask_quality.together >= POOR_J:
            return False
        return self.accepted is None or self.mask_quality.together < self.accepted - _ACCEPTED_SLACK

    @property
    def flow_is_settled(self) -> bool:
        """Whether a person has had their say on it."""
        return self.excluded or self.by_hand or self.accepted is not None

    @property
    def flow_needs_review(self) -> bool:
        return self.has_poor_flow and not self.flow_is_settled

    @property
    def only_mask_needs_review(self) -> bool:
        return self.mask_needs_review and not self.flow_needs_review

    @property
    def needs_review(self) -> bool:
        return self.flow_needs_review or self.mask_needs_review

    @property
    def is_finished(self) -> bool:
        return not self.missing and (self.estimates is None or self.by_hand or self.quality is not None)

    @property
    def automatic_offset(self) -> int:
        return self.proposal or self.adjacent_offset

    @property
    def preferred_offset(self) -> int:
        """What the frame would use if every proposal were applied."""
        return self.pick.offset if self.by_hand else self.automatic_offset

    @property
    def unapplied(self) -> bool:
        return not self.missing and self.pick.offset != self.preferred_offset


def is_poor(quality: float | None) -> bool:
    return quality is not None and quality < POOR_QUALITY
