"""Which flows, references and frames the LIMS scheme is given for each shot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from mqc.pick.records import FrameReview
from mqc.pick.review import Review
from mqc.project.keys import run_key, shot_key
from mqc.project.sequence import OpenSequence
from mqc.reference.base import Reference
from mqc.reference.kinds import REFERENCES
from mqc.reference.plan import group_of


class Flows(StrEnum):
    IMPROVED = "improved"
    """Each frame's hand pick, or else its proposal."""
    ADJACENT = "adjacent"
    NONE = "none"
    """The control: the color model's close-ups, with no flow and no fine-tuning."""


@dataclass(frozen=True, kw_only=True)
class ShotPlan:
    frames: Sequence[FrameReview]
    offsets: Mapping[int, int]
    """By frame. An excluded frame has none."""
    references: Mapping[int, str]
    """By frame, the key of each reference but the color map."""
    training_frames: Sequence[int]
    seed: int
    inputs: str
    """A digest of all that the result depends on, but for the color model's weights and the seed."""

    @property
    def shot(self) -> range:
        return self.frames[0].shot

    @property
    def is_marked(self) -> bool:
        return REFERENCES[self.frames[0].reference].selects_motion

    def run(self, model: str) -> str:
        return run_key(self.inputs, model, self.seed if self.training_frames else None)


def plan_shots(sequence: OpenSequence, review: Review, flows: Flows = Flows.IMPROVED, seed: int = 0) -> list[ShotPlan]:
    groups = sequence.reference_groups()
    plans = []
    for shot in review.shots:
        frames = review.frames[shot.start : shot.stop]
        used = [frame for frame in frames if not frame.excluded and flows != Flows.NONE]
        offsets = {
            frame.frame: frame.adjacent_offset if flows == Flows.ADJACENT else frame.preferred_offset for frame in used
        }
        aided = [
            (frame.frame, group)
            for frame in frames
            if frame.reference != Reference.COLOR
            and (frame.frame in offsets or REFERENCES[frame.reference].selects_motion)
            and (group := group_of(frame.frame, groups))
        ]
        references = {frame: group.key for frame, group in aided}
        keys = {group.kind: " ".join(dict.fromkeys(references.values())) for _, group in aided[:1]}
        inputs = shot_key(sequence.clip, shot, sequence.results.analysis, offsets, keys)
        training = _training_frames(used, offsets)
        plans.append(
            ShotPlan(
                frames=frames,
                offsets=offsets,
                references=references,
                training_frames=training,
                seed=seed,
                inputs=inputs,
            )
        )
    return plans


def _training_frames(frames: Sequence[FrameReview], offsets: Mapping[int, int]) -> list[int]:
    """Where a person marked the object, other frames could only contradict them."""
    if marked := [frame.frame for frame in frames if REFERENCES[frame.reference].by_person]:
        return marked
    flowing = [frame for frame in frames if offsets[frame.frame]]
    moving = [
        frame
        for frame in flowing
        if (candidate := frame.candidates.get(offsets[frame.frame])) is None or candidate.moves
    ]
    # A shot in which nothing moves keeps one frame, which shows that nothing is salient.
    return [frame.frame for frame in moving or flowing[:1]]
