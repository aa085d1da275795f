"""One cause and one plain sentence for a flagged frame."""

from dataclasses import dataclass
from enum import StrEnum

from mqc.diagnosis.symptoms import Symptoms
from mqc.footage.cuts import CUT_MISMATCH
from mqc.pick.records import FlowKind, FrameReview, Unresolved
from mqc.reference.kinds import REFERENCES

# Lengths are in pixels at the reference area.
_IDENTICAL = 0.3
_AT_REST = 0.35
_MOVING = 0.7
_SMALL = 22
_FAST = 28
_INCONSISTENT = 0.1
_PARTLY_HIDDEN = 0.7
_WHOLE = 0.85
_SHARP = 0.8
_MOSTLY_AT_REST = 0.5
_MOSTLY = 0.6
_NOTABLY = 0.25


class Cause(StrEnum):
    AT_REST = "object at rest"
    REPEATED = "repeated frame"
    TOO_SMALL = "object too small"
    TOO_FAST = "object too fast"
    OCCLUSION = "occlusion"
    PARALLAX = "parallax"
    TEXTURELESS = "textureless background"
    DOUBTFUL = "reference doubtful"
    CUT = "scene cut"
    UNCLEAR = "unclear"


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
        return Diagnosis(Cause.AT_REST, "nothing moves against the background by more than the noise")
    return _of_background(frame, seen) or _of_object(seen) or Diagnosis(Cause.UNCLEAR, _what_is_seen(frame, seen))


def _of_background(frame: FrameReview, seen: Symptoms) -> Diagnosis | None:
    """Where the object's own flow may be good, and something else lowers the score."""
    clearly_moves = seen.motion_sharpness > _SHARP and seen.motion_speed > _MOVING
    by_model = not REFERENCES[frame.reference].by_person
    if by_model and clearly_moves and (seen.area == 0 or seen.missed_at_rest > _MOSTLY_AT_REST):
        shown = f"{seen.missed_at_rest:.0%} of it stands still" if seen.area else "it shows no object"
        return Diagnosis(
            Cause.DOUBTFUL, f"{shown} while something else moves, so the flow may be better than its score"
        )
    if seen.plain > _MOSTLY and ((seen.stray > _NOTABLY and seen.stray_plain > _MOSTLY) or not clearly_moves):
        return Diagnosis(Cause.TEXTURELESS, f"{seen.plain:.0%} of it is too plain to be matched, so its flow is noise")
    if seen.stray > _NOTABLY and seen.stray_parallax > _MOSTLY:
        return Diagnosis(Cause.PARALLAX, f"{seen.stray:.0%} of the motion map is near things that the camera passes")
    return None


def _of_object(seen: Symptoms) -> Diagnosis | None:
    if seen.area == 0:
        return None
    whole = seen.visible > _WHOLE and seen.pieces == 1
    if whole and seen.travel > _FAST:
        return Diagnosis(Cause.TOO_FAST, f"it jumps {seen.travel / seen.diameter:.0%} of its own size in one frame")
    # If something else moves, that may be the object, and the reference wrong.
    if seen.relative_speed < _AT_REST and seen.motion_speed < _MOVING:
        return Diagnosis(Cause.AT_REST, f"it moves {seen.relative_speed:.1f} px against its surroundings")
    if seen.diameter < _SMALL:
        return Diagnosis(Cause.TOO_SMALL, f"it covers {seen.area:.2%} of the picture")
    # Fast limbs make the flows disagree too, and an object that moves away shrinks, but neither breaks it up.
    is_broken = seen.pieces > 1 and seen.visible < _PARTLY_HIDDEN
    if is_broken and seen.inconsistent > _INCONSISTENT and seen.missed_at_rest < _NOTABLY:
        disagree = f"forward and backward flow disagree on {seen.inconsistent:.0%} of it"
        return Diagnosis(Cause.OCCLUSION, f"the object's contour is broken and has shrunk, and {disagree}")
    return None


def _what_is_seen(frame: FrameReview, seen: Symptoms) -> str:
    if seen.area == 0:
        return str(Unresolved.NO_OBJECT)
    if seen.missed_at_rest > _NOTABLY:
        return f"{seen.missed_at_rest:.0%} of the reference stands still, which may be part of the object or not"
    if max(seen.stray, seen.missed) < _NOTABLY:
        return (
            "no measurement stands out"
            if frame.weak
            else "no fault stands out, and it only scores under the shot's threshold"
        )
    if seen.stray > seen.missed:
        return f"{seen.stray:.0%} of the motion map lies away from the object"
    return f"the motion map misses {seen.missed:.0%} of the object"


def _remedy(frame: FrameReview) -> str:
    if frame.proposal:
        gain = frame.candidates[frame.proposal].score - frame.candidates[frame.adjacent_offset].score
        helps = f"; offset {frame.proposal:+d} scores {gain:.{2 if gain >= 0.005 else 3}f} higher".replace("-", "−")
        return helps + (", too little to resolve it" if frame.unresolved else "")
    if len(frame.offsets) < 2:
        return ""
    return "; nothing is proposed" if frame.refusals else "; no candidate helps"
