"""A sequence's results, found by their key and their frames."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mqc.cache.database import Address, Cache
from mqc.footage.clip import Clip
from mqc.imaging.arrays import Mask
from mqc.imaging.geometry import Box
from mqc.keys import digest

Place = tuple[int, int]
"""A frame of the clip, and the offset of the farthest other frame that the result was made from."""


class Stored(NamedTuple):
    facts: Any
    """Small JSON values, which are read for a whole clip at once."""
    data: bytes = b""


@dataclass
class Store:
    """The cache, as one clip sees it."""

    cache: Cache
    clip: Clip
    engine: int
    """The version of the program that the project's results are from."""
    ignored: Sequence[Box] = ()
    """The regions that a person told the models to pass over, in source pixels."""
    reached: set[str] = field(default_factory=set)
    """The series that were read."""
    unsaved: dict[tuple[str, Place], Stored] = field(default_factory=dict)
    """The latest results that were computed for a reader, which writes nothing."""
    finished: dict[object, Any] = field(default_factory=dict)
    """What was read of results that are whole, and so can't change."""

    @cached_property
    def scene(self) -> Mask | None:
        """The part of the picture without its bars that counts. None if all of it does."""
        survey = self.clip.survey
        if not self.ignored:
            return survey.scene
        counts = survey.with_bars(np.ones(survey.crop.size.shape, bool))
        for box in self.ignored:
            counts[box.slices] = False
        return counts[survey.crop.slices].copy()


class Series:
    """The results under one key. Nothing is ever invalidated: a changed frame has another address."""

    reach = 0
    """How many frames before and after its own a result was made from too."""

    def __init__(self, store: Store, key: str, reach: int = 0) -> None:
        self.store, self.key, self.reach = store, key, reach

    def part(self, name: str) -> "Series":
        """Another series that is made along with this one."""
        return Series(self.store, f"{name}:{digest(self.key)}", self.reach)

    def address(self, place: Place) -> Address:
        (frame, offset), clip = place, self.store.clip
        return (
            self.key,
            clip.numbers[frame],
            clip.numbers[frame + offset],
            clip.contents(frame, frame + offset, self.reach),
        )

    def get(self, place: Place) -> Stored | None:
        self.store.reached.add(self.key)
        found = self.store.cache.get(self.address(place))
        return found and Stored(*found)

    def facts(self, frames: range | None = None) -> dict[Place, Any]:
        """Of every result that the clip's present pictures have, or only these frames'."""
        self.store.reached.add(self.key)
        clip, found = self.store.clip, {}
        numbers = clip.numbers
        first, last = (0, -1) if frames is None else (frames[0], frames[-1])
        for number, partner, pictures, facts in self.store.cache.facts(self.key, numbers[first], numbers[last]):
            if number in numbers and partner in numbers:
                frame, other = numbers.index(number), numbers.index(partner)
                if pictures == clip.contents(frame, other, self.reach):
                    found[frame, other - frame] = facts
        return found

    def lacking(self, places: Iterable[Place]) -> list[Place]:
        if not (wanted := sorted(places)):
            return []
        stored = self.facts(range(wanted[0][0], wanted[-1][0] + 1))
        return [place for place in wanted if place not in stored]

    def put(self, place: Place, result: Stored) -> None:
        self.store.cache.put([(self.address(place), *result)])
