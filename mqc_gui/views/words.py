"""What the window's words mean, for tooltips."""

from mqc.diagnosis.causes import Cause
from mqc.project.review_list import State

S_M_HELP = (
    "S-M (S-measure) says how well a flow's motion map matches the reference, from 0 to 1. "
    "A blank map scores about 0.5."
)
QUALITY_HELP = (
    "Quality is what a model expects the exported motion map's S-M to be against the true mask, or a final mask's J."
)
AVG_SM_HELP = (
    "avgSM is the shot's mean S-M over its adjacent flows. A frame at or under it is flagged. "
    "Drag the dashed line to use another threshold."
)
PLOT_CAPTION = (
    "S-M is how well a flow's motion map matches the reference, from 0 to 1. "
    "avgSM is the shot's mean. Frames under it are flagged."
)
STATE_HELP: dict[str, str] = {
    State.TO_REVIEW: "Its exported flow or its mask is expected to be bad. Fix it, accept it or exclude it.",
    State.FLAGGED: "The flow to the next frame scores at or under the threshold, or under 0.7.",
    State.PROPOSED: "The program would use another candidate here. It isn't exported until you apply or accept it.",
    State.REPLACED: "Another candidate is in use, in place of the flow to the next frame.",
    State.HAND_PICKED: "You chose this frame's flow. No automatic step changes it.",
    State.EXCLUDED: "You left this frame out of training.",
    State.REPAIR_OFF: "You turned repair off on this frame.",
    "key frames": "The frames whose final masks are the most reliable, and serve to fine-tune on.",
    "marks": "You marked an object on this frame.",
    "locked": "You locked this frame's masks.",
}
CAUSE_HELP: dict[str, str] = {
    Cause.AT_REST: "The object doesn't move against its surroundings, so the flow can't show it.",
    Cause.REPEATED: "The next frame is the same picture.",
    Cause.TOO_SMALL: "The object is too small for the flow model.",
    Cause.TOO_FAST: "The object or the camera jumps too far between frames to be matched.",
    Cause.FAINT: "A part moves too little against the rest to stand out in the flow.",
    Cause.BLUR: "The frame is far softer than those round it, so little can be matched.",
    Cause.SPILL: "The object's flow reaches past its edge, onto its shadow or what it uncovers.",
    Cause.MOVING_BACKGROUND: "Water, leaves or the like move, and look like objects.",
    Cause.OVERLAY: "A watermark or a clock stays put while the camera moves.",
    Cause.OCCLUSION: "Something hides part of the object.",
    Cause.PARALLAX: "Near things shift as the camera passes them, and look like moving objects.",
    Cause.TEXTURELESS: "Sky or a plain wall has nothing to match, so its flow is noise.",
    Cause.DOUBTFUL: "The reference seems to show the wrong thing. The flow may be fine.",
    Cause.CUT: "The next frame belongs to another scene.",
    Cause.MASK_INCOMPLETE: "The final mask seems to leave out an object, or a part of one.",
    Cause.MASK_TOO_LARGE: "The final mask seems to take in what is no object.",
    Cause.MASK_UNSURE: "A marked object is lost here, or its mask may be wrong.",
    Cause.UNCLEAR: "The measurements point to no one cause.",
}
COMMAND_HELP = {
    "accept": "The frame then uses that flow, as your hand pick, and leaves the review list.",
    "remedy": "It does what the sentence beside it advises.",
    "keep_adjacent": "The frame then uses the flow to the next frame, whatever is proposed.",
    "apply": "Each frame of the sequence then uses its proposal, unless you picked its flow by hand.",
    "repair": "Repair estimates the object and its background apart, which sharpens the flow's edges.",
    "masks": "Point at the right object where the reference shows the wrong one, or paint on its mask.",
    "only_here": "Otherwise a correction is carried on to the frames around, for as long as it makes a difference.",
    "lock": "The masks of this frame, or of the selected ones, then stay as you see them.",
    "update_export": "It writes only the files that have changed.",
    "without_camera": "When the camera pans, its motion can wash out the object's. Exports keep it.",
    "wipe": "Drag the divider to compare the flow on show with the adjacent flow as it was estimated.",
    "flicker": "The frame alternates with the one that its flow leads to.",
    "warp_error": "It is bright where the flow fails to explain the other frame.",
    "segment": "It makes a final mask of the salient object for every frame.",
    "analyze": "It computes and scores the flows that are still missing.",
}
