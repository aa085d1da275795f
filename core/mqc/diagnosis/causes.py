"""One cause and one plain sentence for a flagged frame."""

from dataclasses import dataclass
from enum import StrEnum

from mqc.diagnosis.symptoms import Symptoms
from mqc.footage.cuts import CUT_MISMATCH
from mqc.pick.records import Candidate, FlowKind, FrameReview, Unresolved

# Lengths are in pixels at the reference area.
_IDENTICAL = 0.3
_AT_REST = 0.35
_SMALL = 22
_FAST = 28
_INCONSISTENT = 0.15
# Where the object's outline is broken or has shrunk as well, less inconsistency is proof enough.
_INCONSISTENT_IF_HIDDEN = 0.03
_WHOLE = 0.85
_WORTH_TELLING = 0.005


class Cause(StrEnum):
    AT_REST = "object at rest"
    REPEATED = "repeated frame"
    TOO_SMALL = "object too small"
    TOO_FAST = "object too fast"
    OCCLUSION = "occlusion"
    DOUBTFUL = "reference doubtful"
    CUT = "scene cut"
    UNKNOWN = "cause unknown"


@dataclass(frozen=True, slots=True)
class Diagnosis:
    cause: Cause
    evidence: str

    def sentence(self, frame: FrameReview) -> str:
        return f"{self.cause.capitalize()}: {self.evidence}{_remedy(frame) if self.cause != Cause.DOUBTFUL else ''}."


def diagnose(frame: FrameReview, seen: Symptoms) -> Diagnosis:
    """The first cause that fits. Those that need no reference come first, as the rest are measured on it."""
    if seen.mismatch > CUT_MISMATCH:
        return Diagnosis(Cause.CUT, "the neighboring frame shows another picture altogether")
    still = frame.candidates[frame.adjacent_offset].kind == FlowKind.STILL
    if still and seen.difference < _IDENTICAL:
        return Diagnosis(Cause.REPEATED, "the neighboring frame is the same picture, so there is no flow")
    if still:
        return Diagnosis(Cause.AT_REST, "nothing moves by more than the noise")
    whole = seen.visible > _WHOLE and seen.pieces == 1
    occluded = seen.relative_speed > _AT_REST and seen.inconsistent > (
        _INCONSISTENT if whole else _INCONSISTENT_IF_HIDDEN
    )
    too_fast = whole and seen.travel > _FAST
    # No candidate overlaps a half-hidden object either, but then the flow on it is in disorder, not at rest.
    if frame.doubt and not (frame.doubt == Unresolved.REFERENCE_UNMATCHED and (occluded or too_fast)):
        return Diagnosis(Cause.DOUBTFUL, f"{frame.doubt}, so the flow may be better than its score")
    if seen.area == 0:
        return Diagnosis(Cause.UNKNOWN, str(Unresolved.NO_OBJECT))
    if too_fast:
        return Diagnosis(Cause.TOO_FAST, f"it jumps {seen.travel / seen.diameter:.0%} of its own size in one frame")
    if seen.relative_speed < _AT_REST:
        return Diagnosis(Cause.AT_REST, f"it moves {seen.relative_speed:.1f} px against its surroundings")
    if seen.diameter < _SMALL:
        return Diagnosis(Cause.TOO_SMALL, f"it covers {seen.area:.2%} of the picture")
    if occluded:
        return Diagnosis(
            Cause.OCCLUSION, f"forward and backward flow disagree on {seen.inconsistent:.0%} of the object"
        )
    return Diagnosis(Cause.UNKNOWN, "no measurement stands out")


def passed_over(frame: FrameReview) -> list[Candidate]:
    """The candidates that score visibly higher than the proposal, or else the adjacent flow. The best is first."""
    if (chosen := frame.score_of(frame.automatic_offset)) is None:
        return []
    scored = (frame.candidates[offset] for offset in frame.offsets if offset in frame.candidates)
    return sorted((each for each in scored if each.score > chosen + _WORTH_TELLING), key=lambda each: -each.score)


def _remedy(frame: FrameReview) -> str:
    if frame.proposal:
        gain = frame.candidates[frame.proposal].score - frame.candidates[frame.adjacent_offset].score
        helps = f"; offset {frame.proposal:+d} scores {gain:.{2 if gain >= 0.005 else 3}f} higher".replace("-", "−")
        return helps + (", too little to resolve it" if frame.unresolved else "")
    if len(frame.offsets) < 2:
        return ""
    return "; nothing is proposed" if passed_over(frame) else "; no candidate helps"
