"""Which split a sequence is exported in, and which of its frames a loader may be given."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from mqc.footage.source import TEST, TRAIN, VAL

UNLABELED = "unlabeled"


def is_test_split(split: str) -> bool:
    return split.lower().startswith((VAL, TEST))


@dataclass(frozen=True, kw_only=True)
class SequenceFrames:
    count: int
    masked: frozenset[int]
    model_made: frozenset[int]
    """Those of `masked` whose mask is a final mask, and not a true one."""
    excluded: frozenset[int]
    split: str | None
    """The one that a person chose, or that the sequence was run with."""

    @property
    def in_test_split(self) -> bool:
        return is_test_split(self.split or "")


FrameChoice = Callable[[SequenceFrames], Collection[int]]


def every_frame(frames: SequenceFrames) -> Collection[int]:
    return range(frames.count)


def not_excluded(frames: SequenceFrames) -> Collection[int]:
    return set(range(frames.count)) - frames.excluded


def training_frames(frames: SequenceFrames) -> Collection[int]:
    """A frame without a mask would shift every later pair in a loader that pairs by position."""
    return frames.masked - frames.excluded


def frames_by_split(frames: SequenceFrames) -> Collection[int]:
    """For folders that training and testing share. A test split keeps its excluded frames, to keep its score fair."""
    if not frames.masked:
        return every_frame(frames)
    return frames.masked if frames.in_test_split else training_frames(frames)


def assign_splits(sequences: Mapping[str, SequenceFrames], *, needs_masks: bool) -> dict[str, str]:
    """Where the trainer needs masks, sequences without any stay out of every split that is trained on or scored."""
    any_masks = any(frames.masked for frames in sequences.values())

    def split(frames: SequenceFrames) -> str:
        if frames.masked or not needs_masks:
            return frames.split or TRAIN
        if not any_masks and (frames.in_test_split or not frames.split):
            return frames.split or VAL  # Where the trainers' inference scripts look.
        return f"{frames.split}-{UNLABELED}" if frames.split else UNLABELED

    return {name: split(frames) for name, frames in sequences.items()}
