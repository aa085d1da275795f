"""What a person can do about a frame's fault."""

from enum import StrEnum

from mqc.diagnosis.causes import Cause
from mqc.pick.records import FrameReview
from mqc.reference.kinds import REFERENCES


class Remedy(StrEnum):
    """Each value is the advice."""

    APPLY = "Apply the proposal"
    MARK = "Mark the object"
    CORRECT = "Click on the mask to correct it"
    IGNORE = "Ignore that region"
    CUT = "Add a cut"
    EXCLUDE = "Exclude it from training"


_BY_CAUSE = {
    **dict.fromkeys((Cause.DOUBTFUL, Cause.TOO_SMALL, Cause.SPILL, Cause.TEXTURELESS, Cause.UNCLEAR), Remedy.MARK),
    **dict.fromkeys((Cause.PARALLAX, Cause.MOVING_BACKGROUND, Cause.OCCLUSION), Remedy.MARK),
    **dict.fromkeys((Cause.MASK_INCOMPLETE, Cause.MASK_TOO_LARGE, Cause.MASK_UNSURE), Remedy.CORRECT),
    Cause.OVERLAY: Remedy.IGNORE,
    Cause.CUT: Remedy.CUT,
}


def remedy_for(cause: Cause, frame: FrameReview) -> Remedy | None:
    """None where nothing needs doing. A flow that can't be had from the footage is best left out."""
    remedy = _BY_CAUSE.get(cause, Remedy.EXCLUDE)
    if frame.excluded or not (frame.needs_review or cause == Cause.DOUBTFUL):
        return Remedy.APPLY if frame.unapplied and frame.proposal else None
    is_tried = (remedy == Remedy.MARK and REFERENCES[frame.reference].by_person) or not frame.adjacent_offset
    return Remedy.EXCLUDE if is_tried and remedy != Remedy.CORRECT else remedy
