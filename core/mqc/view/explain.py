"""The sentence that stands under a frame, and the caption of its final mask."""

from mqc.diagnosis.causes import mask_diagnosis
from mqc.diagnosis.remedies import Remedy, remedy_for
from mqc.pick.records import FrameReview
from mqc.reference.base import Reference
from mqc.reference.kinds import REFERENCES
from mqc.segment.cues import Outcome
from mqc.view.snapshot import Snapshot


def explain(frame: FrameReview, snapshot: Snapshot) -> str:
    """The cause comes first, then the verdict, and then what to do."""
    parts = ["Excluded from training."] * frame.excluded + [_state(frame, snapshot), _verdict(frame)]
    if remedy := remedy_at(frame, snapshot):
        parts.append(f"{remedy}, or press Enter to accept it." if frame.needs_review else f"{remedy}.")
    return " ".join(filter(None, parts)) + ("" if frame.only_mask_needs_review else _best_refused(frame))


def explain_mask(frame: FrameReview, snapshot: Snapshot) -> str:
    """What to say of a frame while its masks are being corrected."""
    if frame.frame in snapshot.locked:
        return "This frame is locked. Nothing changes its masks until you unlock it."
    if frame.frame in snapshot.marks and not frame.mask_needs_review:
        return "You marked this frame."
    if mask := frame.mask_quality:
        fault = mask_diagnosis(mask.fault)
        return f"{fault.cause.capitalize()}: {fault.evidence}. " * frame.mask_needs_review + (
            f"Expect J {mask.together:.2f}, where 1 is a perfect overlap with the truth."
        )
    if REFERENCES[frame.reference].selects_motion:
        return "The objects are being followed to this frame."
    return "" if snapshot.segmented_at(frame.frame) else "Choose Segment to find the objects, or click on one."


def remedy_at(frame: FrameReview, snapshot: Snapshot) -> Remedy | None:
    return remedy_for(diagnosis.cause, frame) if (diagnosis := snapshot.diagnoses.get(frame.frame)) else None


def _verdict(frame: FrameReview) -> str:
    figures = [f"S-M {frame.quality:.2f} for its exported flow"] if frame.quality is not None else []
    figures += [f"J {frame.mask_quality.together:.2f} for its mask"] if frame.mask_quality else []
    return f"Expect {' and '.join(figures)}." if figures else ""


def _best_refused(frame: FrameReview) -> str:
    """A tile that scores higher than the proposal needs explaining."""
    for offset, reason in frame.refusals.items():
        return f" Offset {offset:+d}".replace("-", "−") + f" scores {frame.candidates[offset].score:.3f}, but {reason}."
    return ""


def _state(frame: FrameReview, snapshot: Snapshot) -> str:
    if diagnosis := snapshot.diagnoses.get(frame.frame):
        advice = "" if frame.only_mask_needs_review else _proposal(frame) or _no_proposal(frame)
        return f"{diagnosis.cause.capitalize()}: {diagnosis.evidence}{advice}."
    if frame.adjacent_score is None:
        return "This frame isn't scored yet."
    if frame.flagged and frame.frame in snapshot.diagnoses:
        return f"This frame is flagged at S-M {frame.adjacent_score:.3f}, but no fault stands out{_proposal(frame)}."
    if frame.flagged or frame.needs_review:
        return f"This frame's adjacent flow scores {frame.adjacent_score:.3f}; the cause isn't measured yet."
    if frame.doubt:
        return f"This frame isn't flagged, but nothing is proposed or repaired, as {frame.doubt}."
    return f"This frame isn't flagged: its adjacent flow scores {frame.adjacent_score:.3f}{_proposal(frame)}."


def _no_proposal(frame: FrameReview) -> str:
    if not frame.has_poor_flow or len(frame.offsets) < 2:
        return ""
    return "; nothing is proposed" if frame.refusals else "; no candidate helps"


def _proposal(frame: FrameReview) -> str:
    if not frame.proposal:
        return ""
    gain = frame.candidates[frame.proposal].score - frame.candidates[frame.adjacent_offset].score
    return f"; offset {frame.proposal:+d} scores {gain:.{2 if gain >= 0.005 else 3}f} higher".replace("-", "−")


def describe_final(frame: int, snapshot: Snapshot) -> str:
    """The caption of the final mask."""
    if frame in snapshot.locked:
        return "locked"
    if (shot := snapshot.segmented_at(frame)) is None:
        return "marked objects" if snapshot.frames[frame].reference == Reference.MARKED else "not segmented yet"
    parts = ["final mask"]
    if shot.frames in snapshot.outdated:
        is_edited = snapshot.frames[frame].reference == Reference.MARKED
        parts = ["as edited", "Segment refines the outlines"] if is_edited else [*parts, "outdated: segment again"]
    elif shot.outcome == Outcome.MARKED:
        parts.append("the edited objects")
    elif shot.outcome != Outcome.TUNED:
        parts.append(shot.outcome)
    elif frame in shot.key_frames:
        parts.append("key frame")
    return " · ".join(parts)
