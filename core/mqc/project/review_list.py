"""The frames that need a person, and those in any other state, as a list shows them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from mqc.diagnosis.causes import Diagnosis
from mqc.pick.records import FrameReview
from mqc.progress import listed

SEVERAL_CAUSES = "several"
_LONGEST_GAP = 2
_MOST_NAMED = 5


class State(StrEnum):
    TO_REVIEW = "to review"
    FLAGGED = "flagged"
    PROPOSED = "proposed"
    REPLACED = "replaced"
    HAND_PICKED = "hand-picked"
    EXCLUDED = "excluded"
    REPAIR_OFF = "repair off"


IS_IN_STATE: Mapping[State, Callable[[FrameReview], bool]] = {
    State.TO_REVIEW: lambda frame: frame.needs_review,
    State.FLAGGED: lambda frame: frame.flagged,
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
    quality: float | None
    """Its mask's, if that alone needs review, or else its flow's."""
    states: Sequence[str]
    cause: str


@dataclass(frozen=True, slots=True)
class Entry:
    """A run of like frames."""

    frames: Sequence[int]
    worst: ListedFrame

    @property
    def span(self) -> str:
        return str(self.frames[0]) + f"–{self.frames[-1]}" * (len(self.frames) > 1)


def listed_frames(
    name: str, frames: Iterable[FrameReview], diagnoses: Mapping[int, Diagnosis | None]
) -> list[ListedFrame]:
    return [
        ListedFrame(
            name, frame.frame, _quality(frame), states, found.cause if (found := diagnoses.get(frame.frame)) else ""
        )
        for frame in frames
        if (states := tuple(state for state, holds in IS_IN_STATE.items() if holds(frame)))
    ]


def to_review(frames: Iterable[ListedFrame]) -> list[ListedFrame]:
    return [each for each in frames if State.TO_REVIEW in each.states]


def entries_of(frames: Iterable[ListedFrame]) -> list[Entry]:
    """Worst first. `frames` are one sequence's, in order. A run has one cause, and may skip a frame or two."""
    runs: list[list[ListedFrame]] = []
    latest: dict[str, list[ListedFrame]] = {}
    for each in frames:
        if (run := latest.get(each.cause)) is None or each.frame - run[-1].frame > _LONGEST_GAP + 1:
            runs.append(run := [])
        run.append(each)
        latest[each.cause] = run
    entries = (Entry([each.frame for each in run], min(run, key=quality_of)) for run in runs)
    return sorted(entries, key=lambda entry: quality_of(entry.worst))


def quality_of(frame: ListedFrame) -> float:
    return frame.quality or 0


def causes_of(frames: Iterable[ListedFrame]) -> Counter[str]:
    """How many of the frames to review have each."""
    return Counter(str(each.cause) for each in to_review(frames))


def main_cause(causes: Counter[str]) -> str:
    """The one that most of the frames to review have, if there is one."""
    if not (known := [(count, cause) for cause, count in causes.items() if cause]):
        return ""
    return max(known)[1] if 2 * max(known)[0] > causes.total() else SEVERAL_CAUSES


def entry_notices(name: str, frames: Sequence[ListedFrame]) -> list[str]:
    entries = [each.span + f" ({each.worst.cause})" * bool(each.worst.cause) for each in entries_of(to_review(frames))]
    return [f"{name}: to review, worst first: {listed(entries, _MOST_NAMED)}."] if entries else []


def review_notice(causes: Counter[str], frames: int) -> str:
    if not (count := causes.total()):
        return "No frame needs review."
    reasons = ", ".join(f"{cause} ({own:,})" for cause, own in causes.most_common() if cause)
    return f"{count:,} of {frames:,} frames need{'s' * (count == 1)} review" + (f": {reasons}." if reasons else ".")


def _quality(frame: FrameReview) -> float | None:
    return frame.mask_quality.together if frame.mask_quality and frame.only_mask_needs_review else frame.quality
