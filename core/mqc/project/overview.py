"""A sequence in brief, for the overview of a data set and its list of frames to review."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from mqc.diagnosis.causes import Diagnosis
from mqc.pick.records import FrameReview
from mqc.pick.review import Review, Summary
from mqc.project.diagnoses import diagnoses_of
from mqc.project.export_inputs import export_inputs
from mqc.project.review_list import ListedFrame, causes_of, listed_frames, main_cause
from mqc.project.sequence import OpenSequence

_CURVE_POINTS = 100
_EDITED_COUNTS = ("replaced", "unresolved", "unapplied", "repaired", "to_review", "excluded")


@dataclass(frozen=True, kw_only=True)
class Overview:
    summary: Summary
    gain: float
    """The mean over all frames, with every proposal applied."""
    quality: float | None
    """The mean that is expected of the flows that aren't excluded, as `mask_quality` is of their masks."""
    mask_quality: float | None
    main_cause: str
    split: str | None
    has_true_masks: bool
    export_inputs: str
    reviewed: bool
    curve: Sequence[float | None]
    """The adjacent flows' scores. In a long sequence each stands for the lowest of several."""
    thumbnail: bytes
    """A JPEG."""
    listed: Sequence[ListedFrame]
    """The frames that are in any state."""


def overview_of(sequence: OpenSequence, review: Review, diagnoses: Mapping[int, Diagnosis | None]) -> Overview:
    frames = review.frames
    step = math.ceil(len(frames) / _CURVE_POINTS)
    groups = ([frame.adjacent_score for frame in frames[start : start + step]] for start in range(0, len(frames), step))
    listed = listed_frames(sequence.name, frames, diagnoses)
    return Overview(
        summary=review.summary(),
        gain=fmean(map(_gain, frames)),
        quality=_mean(each.quality for each in frames if not each.excluded),
        mask_quality=_mean(each.mask_quality.together for each in frames if each.mask_quality and not each.excluded),
        main_cause=main_cause(causes_of(listed)),
        split=sequence.edits.split(),
        has_true_masks=bool(sequence.references.true_masks),
        export_inputs=export_inputs(sequence),
        reviewed=sequence.edits.reviewed(),
        curve=[min((score for score in group if score is not None), default=None) for group in groups],
        thumbnail=sequence.clip.thumbnail,
        listed=listed,
    )


def current_overview(sequence: OpenSequence) -> Overview:
    review = sequence.review()
    return overview_of(sequence, review, diagnoses_of(sequence.references, review.frames))


def overview_with(
    overview: Overview,
    name: str,
    before: Sequence[FrameReview],
    after: Sequence[FrameReview],
    frames: range,
    diagnoses: Mapping[int, Diagnosis | None],
) -> Overview:
    """Once these `frames` are reviewed again. Their adjacent scores are the same."""
    old, new = (each[frames.start : frames.stop] for each in (before, after))
    counts = [vars(Review(each, [], {}).summary()) for each in (old, new)]
    changed = {key: getattr(overview.summary, key) - counts[0][key] + counts[1][key] for key in _EDITED_COUNTS}
    summary = replace(overview.summary, complete=overview.summary.complete and counts[1]["complete"], **changed)
    first, stop = (
        bisect_left(overview.listed, end, key=lambda each: each.frame) for end in (frames.start, frames.stop)
    )
    listed = [*overview.listed[:first], *listed_frames(name, new, diagnoses), *overview.listed[stop:]]
    return replace(
        overview,
        summary=summary,
        gain=overview.gain + (sum(map(_gain, new)) - sum(map(_gain, old))) / len(after),
        main_cause=main_cause(causes_of(listed)),
        export_inputs="",  # It takes all the edits. Until the next whole overview, any export is out of date.
        listed=listed,
    )


def _mean(values: Iterable[float | None]) -> float | None:
    return fmean(known) if (known := [each for each in values if each is not None]) else None


def _gain(frame: FrameReview) -> float:
    after, before = frame.score_of(frame.preferred_offset), frame.adjacent_score
    return after - before if after is not None and before is not None else 0
