"""Motion maps against masks, by the DAVSOD toolbox's protocol."""

from collections.abc import Mapping
from dataclasses import dataclass

from mqc.errors import MqcError, ProjectError
from mqc.export.render import source_motion_map
from mqc.footage.discover import SEGTRACK
from mqc.geometry import Size, resize
from mqc.progress import Report, tracked
from mqc.project.project import Project
from mqc.project.sequence import OpenSequence
from mqc.score.metrics import Metrics, measure

ADJACENT, AUTOMATIC, AIDED = "adjacent", "automatic", "with your edits"
# The published SegTrack-v2 figures are over 13 of the download's 14 sequences.
_NOT_IN_BENCHMARK = (SEGTRACK, "penguin")


@dataclass(frozen=True)
class SequenceResult:
    name: str
    frames: int
    metrics: Mapping[str, Metrics]
    aided: bool
    """Whether hand picks, another reference or a moved threshold changed any flow."""


@dataclass(frozen=True)
class Evaluation:
    sequences: list[SequenceResult]
    left_out: list[str]
    """Why each sequence that isn't scored isn't."""

    @property
    def variants(self) -> list[str]:
        helped = any(sequence.aided for sequence in self.sequences)
        return [ADJACENT, AUTOMATIC, *([AIDED] if helped else [])]

    def overall(self, variant: str = AUTOMATIC) -> Metrics:
        """Over frames, then over sequences."""
        return Metrics.mean([sequence.metrics[variant] for sequence in self.sequences])


def evaluate_project(project: Project, report: Report) -> Evaluation:
    evaluation = Evaluation([], [])
    for name in project.names:
        try:
            with project.sequence(name, report) as sequence:
                evaluation.sequences.append(_evaluate_sequence(sequence, report))
        except MqcError as error:
            evaluation.left_out.append(str(error))
    if not evaluation.sequences:
        raise ProjectError(" ".join([f"Nothing in {project.folder} can be evaluated.", *evaluation.left_out[:3]]))
    return evaluation


def _evaluate_sequence(sequence: OpenSequence, report: Report) -> SequenceResult:
    clip = sequence.clip
    if (clip.source.dataset, sequence.name) == _NOT_IN_BENCHMARK:
        raise ProjectError(f"{sequence.name} isn't part of the benchmark.")
    scored = clip.masked_frames()[1:-1]
    if not scored:
        raise ProjectError(
            f"{sequence.name} has {len(clip.masked_frames())} masks, and the protocol drops the first and the last. "
            "Give masks with `mqc run --masks`."
        )
    unaided, aided = sequence.finished_review(unaided=True).frames, sequence.finished_review().frames
    offsets = {
        ADJACENT: [frame.adjacent_offset for frame in unaided],
        AUTOMATIC: [frame.automatic_offset for frame in unaided],
        AIDED: [frame.preferred_offset for frame in aided],
    }
    measured = {
        frame: _measure(sequence, frame, {used[frame] for used in offsets.values()})
        for frame in tracked(scored, f"Evaluating {sequence.name}", report)
    }
    metrics = {
        variant: Metrics.mean([measured[frame][used[frame]] for frame in scored]) for variant, used in offsets.items()
    }
    return SequenceResult(sequence.name, len(scored), metrics, offsets[AIDED] != offsets[AUTOMATIC])


def _measure(sequence: OpenSequence, frame: int, offsets: set[int]) -> dict[int, Metrics]:
    mask, measured = sequence.clip.mask(frame), {}
    for offset in offsets:
        motion_map = sequence.results.motion_map(frame, offset)
        if motion_map is None or mask is None:
            raise ProjectError(f"Frame {frame} of {sequence.name} lacks its pick's motion map. Run it again.")
        measured[offset] = measure(resize(source_motion_map(motion_map, sequence.clip.survey), Size.of(mask)), mask)
    return measured
