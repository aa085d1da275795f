"""What the scheme is told about a shot, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from mqc.imaging.arrays import Map, Mask


@dataclass(frozen=True)
class Cues:
    """What the scheme knows of one frame. Both maps have the same size, and cover the picture without its bars."""

    color: Map
    motion: Map
    marked: bool = False
    """Whether `motion` is the object as a person marked it."""
    mask: Mask | None = None
    """A person's, at the picture's size. It is the frame's label as it stands."""


@dataclass(frozen=True, kw_only=True)
class ShotInputs:
    frames: range
    training_frames: Sequence[int]
    """The frames that may be learned from, in order."""
    cues: Callable[[int], Cues]


class Outcome(StrEnum):
    TUNED = "tuned"
    NOTHING_SALIENT = "nothing salient"
    STILL_SUBJECT = "still subject"
    """Nothing moves, but the color model sees a clear subject."""
    UNTUNED = "untuned"
    MARKED = "marked"
    """The maps are the objects that a person marked or edited."""


class ShotSummary(NamedTuple):
    outcome: Outcome
    seconds: float
    color_seconds: float = 0
    """What reading the frames and DINOv2 took, which is nearly all of the color model's time."""
    objects: int = 1
    """How many were found."""


@dataclass(frozen=True)
class KeyFrame:
    frame: int
    score: float
    """The S-measure of its map against its motion map, or for a marked object, how sure its mask is."""
