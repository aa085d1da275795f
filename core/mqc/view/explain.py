"""The sentence that stands under a frame."""

from mqc.pick.records import FrameReview
from mqc.view.snapshot import Snapshot


def explain(frame: FrameReview, snapshot: Snapshot) -> str:
    prefix = "Excluded from training. " if frame.excluded else ""
    return prefix + _state(frame, snapshot)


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
