"""Whether the flow on show is exported repaired, and why not."""

from mqc.pick.records import FrameReview, Unresolved
from mqc.reference.kinds import REFERENCES
from mqc.settings import Policy, Settings


def what_is_exported(frame: FrameReview, offset: int, settings: Settings) -> str:
    """In one line. `offset` is the candidate on show."""
    never = _why_never(settings)
    if not (never or frame.repair_off or frame.decided):
        return ""
    flow = f"flow {frame.pick.offset:+d}" + ("" if never else ", repaired" if frame.repaired else ", unrepaired")
    if frame.excluded:
        text = f"Excluded. Test splits get {flow}."
    elif offset != frame.pick.offset:
        text = f"{offset:+d} is a preview. An export gets {flow}."
    else:
        text = f"An export gets {flow}" + f", until {frame.preferred_offset:+d} is applied" * frame.unapplied + "."
    text += " Its map holds only the marked objects." * REFERENCES[frame.reference].selects_motion
    why_not = "" if frame.repairs(offset) else f" No repair: {never or _why_not(frame, offset)}."
    return text.replace("-", "−") + why_not


def _why_never(settings: Settings) -> str:
    if settings.policy == Policy.PAPER:
        return "the paper's policy is a baseline"
    if settings.n == 0:
        return "n = 0 is a baseline"
    return "" if settings.repair else "it is off in the settings"


def _why_not(frame: FrameReview, offset: int) -> str:
    if frame.repair_off:
        return "you turned it off on this frame"
    if frame.adjacent_offset == 0:
        return "a shot of one frame has no flow"
    if frame.repair_harms and offset == frame.automatic_offset:
        return "the repair is expected to make it worse"
    if frame.outline is not None:
        still = offset in frame.candidates and not frame.candidates[offset].moves
        return "this flow shows no motion" if still else "what moves in this flow hardly overlaps the outline"
    if not (reference := REFERENCES[frame.reference]).outlines_repair:
        return f"color saliency gives the outline in place of the {reference.label}, and can't be trusted here"
    return str(frame.doubt or Unresolved.NO_OBJECT)
