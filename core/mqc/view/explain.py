"""The sentence that stands under a frame, and the caption of its final mask."""

from mqc.pick.paper import best_candidate
from mqc.pick.records import FrameReview
from mqc.segment.cues import Outcome
from mqc.view.snapshot import Snapshot

_WORTH_TELLING = 0.005


def explain(frame: FrameReview, snapshot: Snapshot) -> str:
    prefix = "Excluded from training. " if frame.excluded else ""
    return prefix + _state(frame, snapshot) + _passed_over(frame)


def _passed_over(frame: FrameReview) -> str:
    """A tile that scores higher than the proposal needs explaining."""
    if len(frame.contenders) < 2 or frame.missing or frame.doubt:
        return ""
    chosen = frame.candidates[frame.automatic_offset]
    best = best_candidate(chosen, (frame.candidates[each] for each in frame.offsets if each in frame.candidates))
    if best.score <= chosen.score + _WORTH_TELLING or best.offset == frame.pick.offset:
        return ""
    reason = "its map is less decided" if best.offset in frame.contenders else "screening passed it over"
    return f" Offset {best.offset:+d} scores {best.score:.3f}, but {reason}.".replace("-", "−")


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
        return f"This frame isn't flagged, but its reference is doubtful: {frame.doubt}."
    better = f", and offset {frame.proposal:+d} scores higher still".replace("-", "−") if frame.proposal else ""
    return f"This frame isn't flagged: its adjacent flow scores {frame.adjacent_score:.3f}{better}."


def describe_final(frame: int, snapshot: Snapshot) -> str:
    """The caption of the final mask."""
    if (shot := snapshot.segmented_at(frame)) is None:
        return "not segmented yet"
    parts = ["final mask"]
    if shot.frames in snapshot.outdated:
        parts.append("outdated: segment again")
    elif shot.outcome != Outcome.TUNED:
        parts.append(shot.outcome)
    elif frame in shot.key_frames:
        parts.append("key frame")
    return " · ".join(parts)
