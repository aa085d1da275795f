"""Which flows, references and frames the LIMS scheme is given for each shot, and how the user wants it run."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from mqc.errors import ProjectError
from mqc.files import write_whole
from mqc.pick.records import FrameReview
from mqc.pick.review import Review
from mqc.project.identity import scheme_model
from mqc.project.output import Variant
from mqc.project.paths import SequenceFiles
from mqc.project.sequence import OpenSequence
from mqc.reference.base import Reference
from mqc.reference.kinds import REFERENCES
from mqc.stages.final import FinalMaps
from mqc.stages.scheme import ShotPlan


class SegmentChoice(NamedTuple):
    seed: int = 0
    refine: bool = True

    @classmethod
    def of(cls, files: SequenceFiles) -> "SegmentChoice":
        """What the user last segmented with."""
        try:
            stored = json.loads(files.segment_choice.read_bytes())
            return cls(int(stored["seed"]), bool(stored["refine"]))
        except FileNotFoundError:
            return cls()
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ProjectError(
                f"Can't read {files.segment_choice}. Segment again, with the seed that you want."
            ) from error

    def save(self, files: SequenceFiles) -> None:
        write_whole(files.segment_choice, json.dumps(self._asdict()).encode())

    def runs(self, sequence: OpenSequence, plans: Sequence[ShotPlan]) -> list[FinalMaps]:
        model = scheme_model(sequence.settings)
        return [FinalMaps(plan, model, self.seed, refine=self.refine) for plan in plans]


def plan_shots(sequence: OpenSequence, review: Review, flows: Variant | None = Variant.PROPOSED) -> list[ShotPlan]:
    """No `flows` is the control: the color model's close-ups, without fine-tuning."""
    references, all_frames = sequence.references, frames_for_scheme(sequence, review)
    plans = []
    for shot in review.shots:
        frames = all_frames[shot.start : shot.stop]
        # An earlier version's followed boxes aren't objects.
        edited = None if frames[0].reference == Reference.BOX else references.edited_at(shot.start)
        offsets = {frame.frame: flows.pick(frame).offset for frame in frames if flows and not frame.excluded}
        aided = (frame.frame for frame in frames if frame.reference != Reference.COLOR)
        plans.append(
            ShotPlan(
                shot=shot,
                flows=sequence.results.flows,
                offsets=offsets,
                references={
                    frame: maps for frame in aided if (edited or frame in offsets) and (maps := references.aided(frame))
                },
                training_frames=_training_frames([frame for frame in frames if frame.frame in offsets], offsets),
                edited=edited,
            )
        )
    return plans


def frames_for_scheme(sequence: OpenSequence, review: Review) -> Sequence[FrameReview]:
    """Final masks aren't made from the picks that they led to. Hand picks and exclusions count as ever."""
    if all(review.frames[shot.start].reference != Reference.FINAL for shot in review.shots):
        return review.frames
    return [
        replace(first, pick=second.pick, excluded=second.excluded) if second.reference == Reference.FINAL else second
        for first, second in zip(sequence.unaided().review().frames, review.frames, strict=True)
    ]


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
