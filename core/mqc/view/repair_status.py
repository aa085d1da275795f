"""Whether the flow on show is exported repaired, and why not."""

from dataclasses import dataclass

from mqc.pick.records import FrameReview, Unresolved
from mqc.reference.kinds import REFERENCES
from mqc.settings import Policy, Settings
from mqc.view.snapshot import Snapshot


@dataclass(frozen=True, kw_only=True)
class RepairStatus:
    repairs: bool
    exported: bool
    """The flow on show is the pick, and it is known whether that is repaired."""
    why_not: str
    """A sentence, for the place of the repaired flow while there is none."""
    summary: str
    """What the frame exports, in one short line."""


def repair_status(frame: FrameReview, offset: int, snapshot: Snapshot) -> RepairStatus:
    repairs, never = frame.repairs(offset), _why_never(snapshot.settings)
    known = bool(never) or frame.repair_off or frame.decided
    return RepairStatus(
        repairs=repairs,
        exported=known and offset == frame.pick.offset and not frame.excluded,
        why_not="Not computed yet" if repairs else f"Not repaired: {never or _why_not(frame, offset, known)}.",
        summary=_summary(frame, offset, never) if known else "",
    )


def _summary(frame: FrameReview, offset: int, never: str) -> str:
    flow = f"flow {frame.pick.offset:+d}" + ("" if never else ", repaired" if frame.repaired else ", unrepaired")
    if frame.excluded:
        text = f"Excluded. Test splits get {flow}."
    elif offset != frame.pick.offset:
        text = f"{offset:+d} is a preview. Exported: {flow}."
    else:
        text = f"Exported: {flow}" + (f", until {frame.preferred_offset:+d} is applied." if frame.unapplied else ".")
    text += " Its map holds only the marked objects." * REFERENCES[frame.reference].selects_motion
    return text.replace("-", "−") + (f" No repair: {never}." if never else "")


def _why_never(settings: Settings) -> str:
    if settings.policy == Policy.PAPER:
        return "the paper's policy is a baseline"
    if settings.n == 0:
        return "n = 0 is a baseline"
    return "" if settings.repair else "it is off in the settings"


def _why_not(frame: FrameReview, offset: int, decided: bool) -> str:
    if frame.repair_off:
        return "you turned it off on this frame"
    if frame.adjacent_offset == 0:
        return "a shot of one frame has no flow"
    if frame.repair_harms and offset == frame.automatic_offset:
        return "the repair is expected to make it worse"
    if frame.outline is not None:
        still = offset in frame.candidates and not frame.candidates[offset].moves
        return "this flow shows no motion" if still else "what moves in this flow hardly overlaps the outline"
    if not decided:
        return "the analysis hasn't decided this frame yet"
    if not (reference := REFERENCES[frame.reference]).outlines_repair:
        return f"color saliency gives the outline in place of the {reference.label}, and can't be trusted here"
    return str(frame.doubt or Unresolved.NO_OBJECT)
