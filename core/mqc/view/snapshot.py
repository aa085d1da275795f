"""A sequence's state at one moment, in the forms that a timeline and a list draw quickly."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mqc.diagnosis.causes import Cause, Diagnosis
from mqc.imaging.arrays import Floats
from mqc.imaging.geometry import Size
from mqc.marks.records import Marks
from mqc.pick.records import Candidate, FrameReview
from mqc.pick.review import Review, Summary
from mqc.project.diagnoses import diagnoses_of
from mqc.project.notices import notices_of
from mqc.project.object_listing import ListedObject, listed_objects
from mqc.project.overview import Overview, overview_of, overview_with
from mqc.project.review_inputs import review_inputs
from mqc.project.review_list import IS_IN_STATE, Entry, State, entries_of, to_review
from mqc.project.segment_plan import plan_shots
from mqc.project.segments import SegmentedShot, shown
from mqc.project.sequence import OpenSequence
from mqc.reference.base import Reference
from mqc.reference.kinds import CHOICES, REFERENCES
from mqc.segment.cues import Outcome
from mqc.settings import Settings

_LISTED_LANES = ("key frames", "marks", "locked")
_STATE_LANES = (State.FLAGGED, State.REPLACED, State.HAND_PICKED, State.TO_REVIEW, State.EXCLUDED, State.REPAIR_OFF)
LANES = (*_STATE_LANES, *_LISTED_LANES)
# One wild frame shouldn't wash out the colors of all the others.
_CLIP_SCALE_PERCENTILE = 90


@dataclass(frozen=True, kw_only=True)
class Curves:
    """The plot's values by frame, with NaN where one isn't known."""

    adjacent: Floats
    picked: Floats
    proposed: Floats
    """Only where a proposal isn't applied."""
    true_adjacent: Floats
    """Against the true mask, as is `true_picked`."""
    true_picked: Floats
    unmarked: Floats
    """Where marks are the reference, the adjacent flows' scores without them."""
    marked_output: Floats
    """There, the exported motion maps' scores against them."""
    mask_quality: Floats
    compared: Floats
    """The compared flow model's adjacent flows."""
    flow_names: Sequence[str]
    """The project's flow model, and the compared one if there is one."""
    threshold: Floats
    doubtful: NDArray[np.bool_]
    lanes: NDArray[np.bool_]
    """(len(LANES), frames)."""
    offsets: Sequence[int]
    heat: Floats
    """(len(offsets), frames)."""


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    name: str
    numbering: str
    """Differs when a frame's number means another frame."""
    numbers: range
    """Each frame's number in the source."""
    review: Review
    overview: Overview
    curves: Curves
    true_scores: Mapping[int, Mapping[int, Candidate]]
    """By frame and offset, against the true masks."""
    flagged: Sequence[int]
    diagnoses: Mapping[int, Diagnosis | None]
    key_frames: Mapping[int, float]
    """With the S-M that chose each."""
    segmented: Sequence[SegmentedShot]
    outdated: Collection[range]
    """The segmented shots whose picks, references or frames have changed since."""
    settings: Settings
    reference: Reference
    marks: Mapping[int, Marks]
    locked: Collection[int]
    objects: Sequence[ListedObject]
    has_object_edits: bool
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
    def summary(self) -> Summary:
        return self.overview.summary

    @property
    def has_masks(self) -> bool:
        return Reference.MASK in self.available_references

    @cached_property
    def entries(self) -> Mapping[int, Entry]:
        """The review list's, by each of their frames. The worst come first."""
        return {frame: entry for entry in entries_of(to_review(self.overview.listed)) for frame in entry.frames}

    def segmented_at(self, frame: int) -> SegmentedShot | None:
        return next((shot for shot in self.segmented if frame in shot.frames), None)


def take_snapshot(sequence: OpenSequence) -> Snapshot:
    references, review = sequence.references, sequence.review()
    diagnoses, truth = diagnoses_of(references, review.frames), _true_scores(sequence)
    chosen, available = references.chosen, {name for name in CHOICES if REFERENCES[name].is_available(references)}
    segmented = shown(sequence.results.store)
    current = {plan.inputs for plan in plan_shots(sequence, review)} if segmented else set()
    as_found = [each.shot for each in references.edited if each.is_as_found]
    current |= {shot.inputs for shot in segmented if shot.frames in as_found and shot.outcome != Outcome.MARKED}
    key_frames = {frame: score for shot in segmented for frame, score in shot.key_frames.items()}
    marks = references.marks
    peaks = [peak for (_, offset), peak in sequence.results.flows.facts().items() if offset == 1]
    return Snapshot(
        name=sequence.name,
        numbering=sequence.numbering,
        numbers=sequence.clip.numbers,
        review=review,
        overview=overview_of(sequence, review, diagnoses),
        curves=_curves(sequence, review.frames, truth, diagnoses, (key_frames, marks, references.locks)),
        true_scores=truth,
        flagged=[frame.frame for frame in review.frames if frame.flagged],
        diagnoses=diagnoses,
        key_frames=key_frames,
        segmented=segmented,
        outdated={shot.frames for shot in segmented if shot.inputs not in current},
        settings=sequence.settings,
        reference=chosen if chosen in available else Reference.COLOR,
        marks=marks,
        locked=references.locks.keys(),
        objects=listed_objects(references, review.frames),
        has_object_edits=bool(marks or references.pins or references.locks or references.numbering.used),
        available_references=available,
        size=sequence.clip.survey.size,
        rate=sequence.clip.rate,
        clip_peak=float(np.percentile(peaks or [0], _CLIP_SCALE_PERCENTILE)),
        notices=notices_of(sequence, review),
    )


def amended(snapshot: Snapshot, sequence: OpenSequence, frames: range) -> Snapshot:
    """After these frames' picks or switches were edited, or their other candidates scored. It is quick on any clip."""
    review, span = sequence.review_again(snapshot.review, frames), slice(frames.start, frames.stop)
    truth = {**snapshot.true_scores, **_true_scores(sequence, frames)}
    diagnoses = {frame: each for frame, each in snapshot.diagnoses.items() if frame not in frames}
    diagnoses |= diagnoses_of(sequence.references, review.frames[span])
    listed = snapshot.key_frames, snapshot.marks, snapshot.locked
    own, changes = _curves(sequence, review.frames[span], truth, diagnoses, listed), {}
    for name, values in vars(snapshot.curves).items():
        if isinstance(values, np.ndarray):
            changes[name] = values.copy()
            changes[name][..., span] = getattr(own, name)
    overview = overview_with(snapshot.overview, snapshot.name, snapshot.frames, review.frames, frames, diagnoses)
    curves = replace(snapshot.curves, **changes)  # type: ignore[arg-type]
    return replace(snapshot, review=review, overview=overview, curves=curves, true_scores=truth, diagnoses=diagnoses)


def _true_scores(sequence: OpenSequence, frames: range | None = None) -> dict[int, dict[int, Candidate]]:
    masks = sequence.references.true_masks
    return sequence.results.scores(masks[0]).candidates(frames) if masks else {}


def _heat(frame: FrameReview, offsets: Sequence[int]) -> list[float | None]:
    return [frame.score_of(offset) if offset in frame.offsets else None for offset in offsets]


def _curves(
    sequence: OpenSequence,
    frames: Sequence[FrameReview],
    truth: Mapping[int, Mapping[int, Candidate]],
    diagnoses: Mapping[int, Diagnosis | None],
    listed: Sequence[Collection[int]],
) -> Curves:
    """`listed` holds the frames of each lane that the review doesn't tell."""

    def curve(value: Callable[[FrameReview], float | None]) -> Floats:
        return np.array([value(frame) for frame in frames], np.float32)

    def score_in(scores: Mapping[int, Mapping[int, Candidate]], frame: FrameReview, offset: int) -> float | None:
        return known.score if offset and (known := scores.get(frame.frame, {}).get(offset)) else None

    def among(numbers: Iterable[int]) -> NDArray[np.bool_]:
        return np.isin(span, list(numbers))

    other, span = sequence.compared(), range(frames[0].frame, frames[-1].frame + 1)
    others = review_inputs(other.references, span).candidates if other else {}
    by_color = sequence.results.flows.color_scores.candidates(span) if sequence.references.edited else {}
    by_color = {each.frame: by_color.get(each.frame, {}) for each in frames if each.reference == Reference.MARKED}
    reach = max(sequence.settings.n, 1)
    offsets = [offset for offset in range(-reach, reach + 1) if offset]
    lanes = [[*map(IS_IN_STATE[state], frames)] for state in _STATE_LANES]
    return Curves(
        adjacent=curve(lambda frame: frame.adjacent_score),
        picked=curve(lambda frame: frame.score),
        proposed=curve(lambda frame: frame.score_of(frame.proposal or 0) if frame.unapplied else None),
        true_adjacent=curve(lambda frame: score_in(truth, frame, frame.adjacent_offset)),
        true_picked=curve(lambda frame: score_in(truth, frame, frame.pick.offset)),
        unmarked=curve(lambda frame: score_in(by_color, frame, frame.adjacent_offset)),
        marked_output=curve(lambda frame: frame.quality if frame.reference == Reference.MARKED else None),
        mask_quality=curve(lambda frame: frame.mask_quality.together if frame.mask_quality else None),
        compared=curve(lambda frame: score_in(others, frame, frame.adjacent_offset)),
        flow_names=[each.results.flow_name for each in (sequence, other) if each],
        threshold=curve(lambda frame: frame.threshold),
        doubtful=among(frame for frame in span if (found := diagnoses.get(frame)) and found.cause == Cause.DOUBTFUL),
        lanes=np.array([*lanes, *map(among, listed)]),
        offsets=offsets,
        heat=np.array([_heat(frame, offsets) for frame in frames], np.float32).T,
    )
