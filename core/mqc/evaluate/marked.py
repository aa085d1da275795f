"""What a sequence's marks give: its exported motion maps, and its final masks."""

from collections.abc import Sequence

from mqc.evaluate.protocol import against
from mqc.evaluate.records import MARKED_FINAL, MARKED_MOTION
from mqc.imaging.render import source_motion_map
from mqc.progress import Job, Progress
from mqc.project.output import Output, Variant
from mqc.project.sequence import OpenSequence
from mqc.reference.base import Reference
from mqc.score.metrics import Metrics


def measure_marked(sequence: OpenSequence, scored: Sequence[int]) -> Job[dict[str, Metrics]]:
    """By row, over the scored frames of the shots that have marks. Nothing, if an edit awaits a run."""
    clip, references, frames = sequence.clip, sequence.references, sequence.finished_review().frames
    marked = [frames[number] for number in scored if frames[number].reference == Reference.MARKED]
    motion, final = [], []
    for done, frame in enumerate(marked):
        yield Progress(f"Evaluating {sequence.name}", done, len(marked))
        exported, maps = Output.of(references, frame, Variant.PROPOSED).stored(), references.aided(frame.frame)
        objects = maps.group.map_of(frame.frame, clip.survey.crop.size) if maps else None
        if exported is None or objects is None:
            return {}
        truth = clip.annotation(frame.frame)
        motion.append(against(source_motion_map(exported.motion_map, clip.survey), truth))
        final.append(against(clip.survey.with_bars(objects), truth))
    return {MARKED_MOTION: Metrics.mean(motion), MARKED_FINAL: Metrics.mean(final)} if marked else {}
