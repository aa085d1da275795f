"""What a sequence's marks give: its exported motion maps, and its final masks."""

from collections.abc import Sequence

from mqc.evaluate.protocol import against
from mqc.evaluate.records import MARKED_FINAL, MARKED_MOTION
from mqc.imaging.render import source_motion_map
from mqc.progress import Job, Progress
from mqc.project.sequence import OpenSequence
from mqc.reference.base import Reference
from mqc.reference.plan import group_of
from mqc.score.metrics import Metrics


def measure_marked(sequence: OpenSequence, scored: Sequence[int]) -> Job[dict[str, Metrics]]:
    """By row, over the scored frames of the shots that have marks. Nothing, if an edit awaits a run."""
    clip, groups, frames = sequence.clip, sequence.reference_groups(), sequence.finished_review().frames
    marked = [frames[number] for number in scored if frames[number].reference == Reference.MARKED]
    motion, final = [], []
    for done, frame in enumerate(marked):
        yield Progress(f"Evaluating {sequence.name}", done, len(marked))
        number, offset = frame.frame, frame.preferred_offset
        repair = sequence.stored_repair(frame, offset) if frame.repairs(offset) else None
        motion_map = repair.motion_map() if repair else sequence.results.motion_map(number, offset)
        objects = group.map_of(number, clip.survey.crop.size) if (group := group_of(number, groups)) else None
        if motion_map is None or objects is None or (frame.repairs(offset) and not repair):
            return {}
        truth = clip.annotation(number)
        motion.append(against(source_motion_map(sequence.exported_motion(frame, motion_map), clip.survey), truth))
        final.append(against(clip.survey.with_bars(objects), truth))
    return {MARKED_MOTION: Metrics.mean(motion), MARKED_FINAL: Metrics.mean(final)} if marked else {}
