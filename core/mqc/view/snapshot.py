"""A sequence's state at one moment, in the forms that a timeline and a list draw quickly."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mqc.diagnosis.causes import Diagnosis, diagnose
from mqc.imaging.arrays import Floats
from mqc.imaging.geometry import Size
from mqc.marks.records import Marks
from mqc.pick.records import FrameReview
from mqc.pick.review import Review, Summary
from mqc.project.segment_plan import plan_shots
from mqc.project.segments import SegmentedShot
from mqc.project.sequence import OpenSequence
from mqc.reference.base import Reference
from mqc.reference.kinds import CHOICES, REFERENCES
from mqc.reference.mask import mask_group
from mqc.settings import Settings

_REVIEW_LANES: Mapping[str, Callable[[FrameReview], bool]] = {
    "low quality": lambda frame: frame.flagged,
    "replaced": lambda frame: frame.replaced,
    "hand-picked": lambda frame: frame.by_hand,
    "unresolved": lambda frame: frame.needs_person,
    "excluded": lambda frame: frame.excluded,
    "repair off": lambda frame: frame.repair_off,
}
LANES = (*_REVIEW_LANES, "key frames", "marks", "unsure")
# One wild frame shouldn't wash out the colors of all the others.
_CLIP_SCALE_PERCENTILE = 90


@dataclass(frozen=True, kw_only=True)
class Curves:
    """By frame, with NaN where a value isn't known."""

    adjacent: Floats
    picked: Floats
    proposed: Floats
    """Only where a proposal isn't applied."""
    true: Floats
    """The picked flow against the mask."""
    compared: Floats
    """The compared flow model's adjacent flows."""
    flow_names: Sequence[str]
    """The project's flow model, and the compared one if there is one."""
    threshold: Floats
    doubtful: NDArray[np.bool_]
    lanes: NDArray[np.bool_]
    """A row for each of LANES, but for the last two only if there are marks."""
    offsets: Sequence[int]
    heat: Floats
    """(len(offsets), frames)."""


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    name: str
    numbering: str
    """Differs when a frame's number means another frame."""
    review: Review
    summary: Summary
    curves: Curves
    flagged: Sequence[int]
    diagnoses: Mapping[int, Diagnosis]
    key_frames: Mapping[int, float]
    """With the S-M that chose each."""
    segmented: Sequence[SegmentedShot]
    outdated: Collection[range]
    """The segmented shots whose picks, references or frames have changed since."""
    settings: Settings
    reference: Reference
    marks: Mapping[int, Marks]
    unsure: Sequence[int]
    """The frames on which a followed object's outline may be wrong."""
    cut_edits: Mapping[int, bool]
    available_references: Collection[Reference]
    size: Size
    rate: float
    clip_peak: float
    """A typical large speed, in pixels of the stored flows."""
    notices: Sequence[str]

    @property
    def frames(self) -> Sequence[FrameReview]:
        return self.review.frames

    @property
    def has_masks(self) -> bool:
        return Reference.MASK in self.available_references

    def is_decided(self, frame: FrameReview) -> bool:
        """Nothing is proposed or repaired until the shot has all its adjacent flows."""
        return not frame.missing and bool(np.isfinite(self.curves.adjacent[frame.shot.start : frame.shot[-1]]).all())

    def segmented_at(self, frame: int) -> SegmentedShot | None:
        return next((shot for shot in self.segmented if frame in shot.frames), None)


def take_snapshot(sequence: OpenSequence) -> Snapshot:
    review, symptoms = sequence.review(), sequence.symptoms()
    masks = mask_group(sequence.clip)
    flagged = [frame for frame in review.frames if frame.flagged]
    chosen, available = (
        sequence.edits.reference(),
        {name for name in CHOICES if REFERENCES[name].is_available(sequence)},
    )
    segmented = sequence.segments.shown()
    current = {plan.inputs for plan in plan_shots(sequence, review)} if segmented else set()
    key_frames = {frame: score for shot in segmented for frame, score in shot.key_frames.items()}
    marks, unsure = sequence.marks(), sequence.unsure_frames()
    listed: list[Collection[int]] = [key_frames, marks, unsure] if marks else [key_frames]
    return Snapshot(
        name=sequence.name,
        numbering=sequence.numbering,
        review=review,
        summary=review.summary(),
        curves=_curves(sequence, review.frames, masks[0].key if masks else None, listed),
        flagged=[frame.frame for frame in flagged],
        diagnoses={
            frame.frame: diagnose(frame, seen)
            for frame in flagged
            if not frame.missing and (seen := symptoms.get((frame.frame, frame.adjacent_offset)))
        },
        key_frames=key_frames,
        segmented=segmented,
        outdated={shot.frames for shot in segmented if shot.inputs not in current},
        settings=sequence.settings,
        reference=chosen if chosen in available else Reference.COLOR,
        marks=marks,
        unsure=unsure,
        cut_edits=sequence.edits.cuts(),
        available_references=available,
        size=sequence.clip.survey.size,
        rate=sequence.clip.rate,
        clip_peak=float(np.percentile(sequence.results.adjacent_peaks() or [0], _CLIP_SCALE_PERCENTILE)),
        notices=sequence.notices(review),
    )


def _curves(
    sequence: OpenSequence, frames: Sequence[FrameReview], mask_key: str | None, listed: Sequence[Collection[int]]
) -> Curves:
    """`listed` holds the frames of each lane that the review doesn't tell."""

    def curve(value: Callable[[FrameReview], float | None]) -> Floats:
        return np.array([value(frame) for frame in frames], np.float32)

    truth = sequence.results.candidates(mask_key) if mask_key else {}
    other = sequence.compared()
    others = other.review_inputs().candidates if other else {}
    reach = max(sequence.settings.n, 1)
    offsets = [offset for offset in range(-reach, reach + 1) if offset]
    lanes = [[applies(frame) for frame in frames] for applies in _REVIEW_LANES.values()]
    return Curves(
        adjacent=curve(lambda frame: frame.adjacent_score),
        picked=curve(lambda frame: frame.score),
        proposed=curve(lambda frame: frame.score_of(frame.proposal or 0) if frame.unapplied else None),
        true=curve(lambda frame: known.score if (known := truth.get(frame.frame, {}).get(frame.pick.offset)) else None),
        compared=curve(
            lambda frame: (
                known.score
                if (known := others.get(frame.frame, {}).get(frame.adjacent_offset)) and known.offset
                else None
            )
        ),
        flow_names=[each.flow_name for each in (sequence, other) if each],
        threshold=curve(lambda frame: frame.threshold),
        doubtful=np.array([frame.doubt is not None for frame in frames]),
        lanes=np.array([*lanes, *(np.isin(range(len(frames)), list(each)) for each in listed)]),
        offsets=offsets,
        heat=np.array(
            [[frame.score_of(offset) if offset in frame.offsets else None for frame in frames] for offset in offsets],
            np.float32,
        ),
    )
