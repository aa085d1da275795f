"""The sentence that stands under a frame, and the caption of its final mask."""

from mqc.pick.records import FrameReview
from mqc.segment.cues import Outcome
from mqc.view.snapshot import Snapshot


def explain(frame: FrameReview, snapshot: Snapshot) -> str:
    prefix = "Excluded from training. " if frame.excluded else ""
    prefix += "The mask is unsure here: if it is wrong, press B and click. " * (frame.frame in snapshot.unsure)
    return prefix + _state(frame, snapshot) + _best_refused(frame)


def _best_refused(frame: FrameReview) -> str:
    """A tile that scores higher than the proposal needs explaining."""
    for offset, reason in frame.refusals.items():
        return f" Offset {offset:+d}".replace("-", "−") + f" scores {frame.candidates[offset].score:.3f}, but {reason}."
    return ""


def _state(frame: FrameReview, snapshot: Snapshot) -> str:
    if frame.adjacent_offset == 0:
        return "Scene cut: this shot has a single frame, so it has no flow and no score."
    if frame.adjacent_score is None:
        return "This frame isn't scored yet."
    if diagnosis := snapshot.diagnoses.get(frame.frame):
        return diagnosis.sentence(frame)
    if frame.flagged:
        return f"This frame is flagged at S-M {frame.adjacent_score:.3f}; its cause isn't measured yet."
    if frame.doubt:
        return f"This frame isn't flagged, but nothing is proposed or repaired, as {frame.doubt}."
    better = f", and offset {frame.proposal:+d} scores higher still".replace("-", "−") if frame.proposal else ""
    return f"This frame isn't flagged: its adjacent flow scores {frame.adjacent_score:.3f}{better}."


def describe_final(frame: int, snapshot: Snapshot) -> str:
    """The caption of the final mask."""
    if (shot := snapshot.segmented_at(frame)) is None:
        return "not segmented yet"
    parts = ["final mask"]
    if shot.frames in snapshot.outdated:
        parts.append("outdated: segment again")
    elif shot.outcome == Outcome.MARKED:
        parts.append("the edited objects")
    elif shot.outcome != Outcome.TUNED:
        parts.append(shot.outcome)
    elif frame in shot.key_frames:
        parts.append("key frame")
    return " · ".join(parts)
