"""Which flows, references and frames the LIMS scheme is given for each shot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from mqc.pick.records import FrameReview
from mqc.pick.review import Review
from mqc.project.keys import refined_key, run_key, shot_key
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
    refined: bool
    """Whether SAM 2 refines the scheme's maps."""
    inputs: str
    """A digest of all that the result depends on, but for the color model's weights, the seed and the refinement."""

    @property
    def shot(self) -> range:
        return self.frames[0].shot

    @property
    def is_marked(self) -> bool:
        return REFERENCES[self.frames[0].reference].selects_motion

    @property
    def plain(self) -> "ShotPlan":
        return replace(self, refined=False)

    def run(self, model: str) -> str:
        plain = run_key(self.inputs, model, self.seed if self.training_frames else None)
        return refined_key(plain) if self.refined else plain


def plan_shots(
    sequence: OpenSequence, review: Review, flows: Flows = Flows.IMPROVED, seed: int = 0, *, refine: bool = True
) -> list[ShotPlan]:
    if any(review.frames[shot.start].reference == Reference.FINAL for shot in review.shots):
        review = _before_second_round(sequence, review)
    groups = sequence.reference_groups()
    plans = []
    for shot in review.shots:
        frames = review.frames[shot.start : shot.stop]
        used = [frame for frame in frames if not frame.excluded and flows != Flows.NONE]
        offsets = {
            frame.frame: frame.adjacent_offset if flows == Flows.ADJACENT else frame.preferred_offset for frame in used
        }
        references = {
            frame.frame: group.key
            for frame in frames
            if frame.reference != Reference.COLOR
            and (frame.frame in offsets or REFERENCES[frame.reference].selects_motion)
            and (group := group_of(frame.frame, groups))
        }
        kinds = [frame.reference for frame in frames if frame.frame in references]
        keys = {kinds[0]: " ".join(dict.fromkeys(references.values()))} if kinds else {}
        inputs = shot_key(sequence.clip, shot, sequence.results.analysis, offsets, keys)
        training = _training_frames(used, offsets)
        plans.append(
            ShotPlan(
                frames=frames,
                offsets=offsets,
                references=references,
                training_frames=training,
                seed=seed,
                refined=refine and not REFERENCES[frames[0].reference].selects_motion,
                inputs=inputs,
            )
        )
    return plans


def _before_second_round(sequence: OpenSequence, review: Review) -> Review:
    """Final masks aren't made from the picks that they led to. Hand picks and exclusions count as ever."""
    pairs = zip(sequence.review(unaided=True).frames, review.frames, strict=True)
    frames = [
        replace(first, pick=second.pick, excluded=second.excluded) if second.reference == Reference.FINAL else second
        for first, second in pairs
    ]
    return replace(review, frames=frames)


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
