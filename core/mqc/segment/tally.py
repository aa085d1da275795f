"""Whether a fragment, or a group of them, is an object. Lengths are in pixels of the maps."""

import math
from dataclasses import dataclass, field
from operator import add
from typing import NamedTuple

import numpy as np

_LEAST_FRAMES, _LEAST_STEADY_FRAMES = 3, 5
_MOVES = 0.5
_LEAST_DENSITY = 0.7
_LEAST_TRAVEL = 0.25
"""Of its size."""
_LEAST_TINY_FRAMES, _LEAST_SHIFT, _LEAST_STRAIGHTNESS = 12, 4, 0.75


class Sums(NamedTuple):
    """Over its pixels on one frame."""

    area: int
    salient: float
    """How many the scheme marks."""
    motion: float
    place: complex
    velocity: complex
    """Against the background."""


@dataclass
class Tally:
    sums: dict[int, Sums] = field(default_factory=dict)
    """By frame."""

    def add(self, other: "Tally") -> None:
        for frame, sums in other.sums.items():
            self.sums[frame] = Sums._make(map(add, sums, self.sums[frame])) if frame in self.sums else sums

    @property
    def areas(self) -> dict[int, int]:
        return {frame: each.area for frame, each in self.sums.items()}

    @property
    def mass(self) -> int:
        return sum(self.areas.values())

    def is_subject(self, length: int) -> bool:
        """Whether the scheme marks it, and not just for a moment of a shot of this `length`."""
        salient = sum(each.salient for each in self.sums.values())
        return salient > self.mass / 4 and len(self.sums) >= min(_LEAST_FRAMES, length / 2)

    def is_object(self, length: int) -> bool:
        """What the scheme marks must move at times. The rest must last, and travel."""
        seen = [self.sums[frame] for frame in sorted(self.sums)]
        moving = sum(each.motion > _MOVES * each.area for each in seen)
        if self.is_subject(length):
            return moving >= min(_LEAST_FRAMES, length / 10)
        steady = max(min(_LEAST_STEADY_FRAMES, 0.75 * length), _LEAST_DENSITY * (max(self.sums) - min(self.sums) + 1))
        if moving >= steady:
            travel = abs(sum(each.velocity / each.area for each in seen))
            return travel > _LEAST_TRAVEL * math.sqrt(self.mass / len(seen))
        # It is too small for the flow, so its own course must show that it is no leaf or ripple.
        places = np.array([each.place / each.area for each in seen[::2]])
        least = max(_LEAST_SHIFT, _LEAST_STRAIGHTNESS * np.abs(np.diff(places)).sum())
        return len(seen) >= max(steady, _LEAST_TINY_FRAMES) and bool(abs(places[-1] - places[0]) > least)
