"""A sequence in brief, for the overview of a data set and its list of frames to review."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from statistics import fmean

from mqc.diagnosis.causes import Cause, Diagnosis, diagnose
from mqc.pick.records import FrameReview
from mqc.pick.review import Review, Summary
from mqc.project.sequence import OpenSequence

_CURVE_POINTS = 100
_EDITED_COUNTS = ("replaced", "unresolved", "unapplied", "repaired")


class State(StrEnum):
    FLAGGED = "flagged"
    UNRESOLVED = "unresolved"
    PROPOSED = "proposed"
    REPLACED = "replaced"
    HAND_PICKED = "hand-picked"
    EXCLUDED = "excluded"
    REPAIR_OFF = "repair off"


IS_IN_STATE: Mapping[State, Callable[[FrameReview], bool]] = {
    State.FLAGGED: lambda frame: frame.flagged,
    State.UNRESOLVED: lambda frame: frame.needs_person,
    State.PROPOSED: lambda frame: frame.unapplied,
    State.REPLACED: lambda frame: frame.replaced,
    State.HAND_PICKED: lambda frame: frame.by_hand,
    State.EXCLUDED: lambda frame: frame.excluded,
    State.REPAIR_OFF: lambda frame: frame.repair_off,
}


@dataclass(frozen=True, slots=True)
class ListedFrame:
    sequence: str
    frame: int
    score: float | None
    """The adjacent flow's."""
    gain: float
    offset: int
    """The hand pick, or else the proposal. The gain is this one's."""
    states: Sequence[str]
    cause: str


@dataclass(frozen=True, kw_only=True)
class Overview:
    summary: Summary
    gain: float
    """The mean over all frames, with every proposal applied."""
    main_cause: str
    reviewed: bool
    curve: Sequence[float | None]
    """The adjacent flows' scores. In a long sequence each stands for the lowest of several."""
    thumbnail: bytes
    """A JPEG."""
    listed: Sequence[ListedFrame]
    """The frames that are in any state."""


def diagnoses_of(sequence: OpenSequence, review: Review) -> dict[int, Diagnosis]:
    """Of the flagged frames whose symptoms are measured."""
    symptoms = sequence.references.symptoms()
    return {
        frame.frame: diagnose(frame, seen)
        for frame in review.frames
        if frame.flagged and not frame.missing and (seen := symptoms.get((frame.frame, frame.adjacent_offset)))
    }


def overview_of(sequence: OpenSequence, review: Review, diagnoses: Mapping[int, Diagnosis]) -> Overview:
    frames = review.frames
    step = math.ceil(len(frames) / _CURVE_POINTS)
    groups = ([frame.adjacent_score for frame in frames[start : start + step]] for start in range(0, len(frames), step))
    # Most of a good clip's flagged frames are unclear, and they would outvote the few that are really bad.
    causes = Counter(
        each.cause for frame, each in diagnoses.items() if each.cause != Cause.UNCLEAR or frames[frame].weak
    )
    return Overview(
        summary=review.summary(),
        gain=fmean(map(_gain, frames)),
        main_cause=max(causes, key=causes.__getitem__, default=Cause.UNCLEAR if diagnoses else ""),
        reviewed=sequence.edits.reviewed(),
        curve=[min((score for score in group if score is not None), default=None) for group in groups],
        thumbnail=sequence.clip.thumbnail,
        listed=listed_frames(sequence.name, frames, diagnoses),
    )


def overview_with(
    overview: Overview,
    name: str,
    before: Sequence[FrameReview],
    after: Sequence[FrameReview],
    frames: range,
    diagnoses: Mapping[int, Diagnosis],
) -> Overview:
    """Once these `frames` are reviewed again. Their adjacent scores are the same."""
    old, new = (each[frames.start : frames.stop] for each in (before, after))
    counts = [vars(Review(each, [], {}).summary()) for each in (old, new)]
    changed = {key: getattr(overview.summary, key) - counts[0][key] + counts[1][key] for key in _EDITED_COUNTS}
    summary = replace(overview.summary, complete=overview.summary.complete and counts[1]["complete"], **changed)
    first, stop = (
        bisect_left(overview.listed, end, key=lambda each: each.frame) for end in (frames.start, frames.stop)
    )
    return replace(
        overview,
        summary=summary,
        gain=overview.gain + (sum(map(_gain, new)) - sum(map(_gain, old))) / len(after),
        listed=[*overview.listed[:first], *listed_frames(name, new, diagnoses), *overview.listed[stop:]],
    )


def listed_frames(name: str, frames: Sequence[FrameReview], diagnoses: Mapping[int, Diagnosis]) -> list[ListedFrame]:
    return [
        ListedFrame(
            name,
            frame.frame,
            frame.adjacent_score,
            _gain(frame),
            frame.preferred_offset,
            states,
            diagnosis.cause if (diagnosis := diagnoses.get(frame.frame)) else "",
        )
        for frame in frames
        if (states := tuple(state for state, holds in IS_IN_STATE.items() if holds(frame)))
    ]


def _gain(frame: FrameReview) -> float:
    after, before = frame.score_of(frame.preferred_offset), frame.adjacent_score
    return after - before if after is not None and before is not None else 0
