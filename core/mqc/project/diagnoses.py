"""Which flow of a frame is looked into, and what was found."""

from collections.abc import Sequence

from mqc.diagnosis.causes import Cause, Diagnosis, diagnose, mask_diagnosis
from mqc.pick.records import FrameReview, MaskFault, is_poor
from mqc.project.output import Output, Variant
from mqc.project.references import References
from mqc.stages.estimates import Estimates
from mqc.stages.symptoms import FlowSymptoms

_LONE = Diagnosis(Cause.CUT, "this shot has a single frame, so it has no flow")


def diagnosed_output(references: References, frame: FrameReview) -> Output | None:
    """The flow that would be exported, if that is poor, or else the adjacent flow of a flagged frame."""
    if frame.quality is None or not frame.adjacent_offset:
        return None
    if frame.has_poor_flow:
        return Output.of(references, frame, Variant.PROPOSED)
    return Output(references, frame, Variant.UNREPAIRED, frame.adjacent_offset) if frame.flagged else None


def diagnoses_of(references: References, frames: Sequence[FrameReview]) -> dict[int, Diagnosis | None]:
    """Of the frames that were looked into. Where nothing stands out, it is None."""
    outputs: dict[Estimates, list[Output]] = {}
    for output in filter(None, (diagnosed_output(references, frame) for frame in frames)):
        outputs.setdefault(output.estimates, []).append(output)
    found: dict[int, Diagnosis | None] = {frame.frame: _LONE for frame in frames if not frame.adjacent_offset}
    for estimates, own in outputs.items():
        symptoms = FlowSymptoms(estimates).measured(range(own[0].frame.frame, own[-1].frame.frame + 1))
        for output in (each for each in own if each.place in symptoms):
            frame, offset = output.frame, output.offset
            found[frame.frame] = diagnose(
                symptoms[output.place],
                is_still=not frame.candidates[frame.adjacent_offset].moves,
                is_poor=is_poor(frame.quality_of(offset, repaired=estimates.of_repairs)),
            )
    for frame in frames:
        if frame.mask_quality and frame.only_mask_needs_review:
            of_flow, fault = found.get(frame.frame), frame.mask_quality.fault
            # What such a mask seems to lack is the scenery.
            if not (of_flow and of_flow.cause == Cause.PARALLAX and fault == MaskFault.INCOMPLETE):
                found[frame.frame] = mask_diagnosis(fault)
    return found
