"""What a sequence's marks give: its exported motion maps, and its final masks."""

from dataclasses import replace

from mqc.evaluate.objects import measure_each, measure_together
from mqc.evaluate.protocol import against
from mqc.evaluate.records import MARKED_FINAL, MARKED_MOTION, SequenceResult
from mqc.imaging.render import source_motion_map
from mqc.progress import Job, Progress
from mqc.project.output import Output, Variant
from mqc.project.segment_plan import SegmentChoice, plan_shots
from mqc.project.segments import finished
from mqc.project.sequence import OpenSequence
from mqc.reference.base import Reference
from mqc.score.metrics import Metrics
from mqc.stages.final import FinalMaps


def marked_runs(sequence: OpenSequence) -> list[FinalMaps]:
    plans = [plan for plan in plan_shots(sequence, sequence.finished_review()) if plan.edited]
    return SegmentChoice.of(sequence.files).runs(sequence, plans) if plans else []


def with_marked(result: SequenceResult, sequence: OpenSequence) -> Job[SequenceResult]:
    """Adds rows for the scored frames of the edited shots, as far as the project holds their results."""
    clip, references, frames = sequence.clip, sequence.references, sequence.finished_review().frames
    marked = [frames[number] for number in result.frames if frames[number].reference == Reference.MARKED]
    motion = []
    for done, frame in enumerate(marked):
        yield Progress(f"Evaluating {sequence.name}", done, len(marked))
        if exported := Output.of(references, frame, Variant.PROPOSED).stored():
            motion.append(against(source_motion_map(exported.motion_map, clip.survey), clip.annotation(frame.frame)))
    rows = {MARKED_MOTION: Metrics.mean(motion)} if marked and len(motion) == len(marked) else {}
    shots = [shot for run in marked_runs(sequence) if (shot := finished(run))]
    if scored := [frame for frame in result.frames if any(frame in shot.frames for shot in shots)]:
        rows[MARKED_FINAL] = Metrics.mean((yield from measure_together(sequence, shots, scored)))
        result = replace(result, objects={**result.objects, MARKED_FINAL: measure_each(sequence, shots)})
    return replace(result, marked=rows)
