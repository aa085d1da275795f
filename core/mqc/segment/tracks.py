"""What outlining is told about one object, and what it gives back."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mqc.imaging.arrays import Map
from mqc.imaging.geometry import Box
from mqc.objects.masks import BoxedMask


@dataclass(frozen=True, kw_only=True)
class RoughTrack:
    """An object as it was found, or followed from a mark on the whole picture."""

    frames: Sequence[int]
    """Those to outline, in order."""
    mask: Callable[[int], BoxedMask]
    boxes: Mapping[int, Box]
    """Where it is seen."""
    ratings: Mapping[int, float]
    """How good each frame is to follow from."""
    marked: int | None = None
    """The frame of its mark, on which following has no say."""
    is_minor: bool = False
    """One of many. It is outlined on a coarser grid, in a sixth of the time."""
    touching: Collection[int] = ()
    """The frames on which it touches another."""
    motion: Callable[[int], Map] | None = None
    """Unless the motion maps say nothing of it."""


class Outlined(NamedTuple):
    frame: int
    mask: BoxedMask
    sureness: float
