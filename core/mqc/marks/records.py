"""A person's marks, in source pixels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from mqc.errors import MqcError
from mqc.imaging.geometry import Box, Size

MOST_OBJECTS = 9999


class Point(NamedTuple):
    x: int
    y: int


Polygon = tuple[Point, ...]


@dataclass(frozen=True, kw_only=True)
class Mark:
    """All that a person said about one object on one frame. Its fields are part of the keys of results."""

    object: int = 1
    box: Box | None = None
    points: tuple[Point, ...] = ()
    not_points: tuple[Point, ...] = ()
    corrects: tuple[Polygon, ...] = ()
    """The mask that the frame had when it was first clicked on. The clicks add to it and take from it."""
    mask: tuple[Polygon, ...] = ()
    """The object's mask, as a person gave it or saw it."""
    gone: bool = False
    """The object isn't in this frame."""
    only_here: bool = False
    """It isn't carried on to other frames. On its own, it hides any mark that is."""

    @property
    def is_empty(self) -> bool:
        return not (self.box or self.points or self.not_points or self.mask or self.gone)

    @property
    def shows_object(self) -> bool:
        """Clicks on what isn't the object need something to take from."""
        return bool(self.box or self.points or self.corrects or self.mask)

    def with_box(self, box: Box) -> "Mark":
        """A box says afresh where the object is."""
        return replace(self, box=box, corrects=(), mask=())

    def scaled(self, frame: Size, to: Size) -> "Mark":
        """On the same picture at another size."""

        def moved(points: Polygon) -> Polygon:
            return tuple(Point(*Box(x, y, 1, 1).scaled(frame, to)[:2]) for x, y in points)

        return replace(
            self,
            box=self.box and self.box.scaled(frame, to),
            points=moved(self.points),
            not_points=moved(self.not_points),
            corrects=tuple(map(moved, self.corrects)),
            mask=tuple(map(moved, self.mask)),
        )

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Mark":
        """It raises ValueError or TypeError on anything else."""
        box = stored.get("box")
        return cls(
            **{
                **stored,
                "box": None if box is None else Box(*map(int, box)),
                "points": _points(stored.get("points", ())),
                "not_points": _points(stored.get("not_points", ())),
                "corrects": tuple(map(_points, stored.get("corrects", ()))),
                "mask": tuple(map(_points, stored.get("mask", ()))),
            }
        )


Marks = tuple[Mark, ...]
"""One frame's, in the order of their objects."""


def pixels(numbers: Any, form: str) -> list[int]:
    """A caller's point or box, which has a `form` such as `X,Y`."""
    try:
        values = np.array(numbers, float).reshape(len(form.split(",")))
    except (ValueError, TypeError):
        raise MqcError(f"{numbers!r} isn't of the form {form}.") from None
    given = ",".join(f"{value:g}" for value in values)
    if not np.isfinite(values).all():
        raise MqcError(f"{given} isn't a place. Give {form} in source pixels.")
    if values.min() >= 0 and values.max() <= 1 and (values % 1).any():
        raise MqcError(f"{given} looks like shares of the picture's size. Give {form} in source pixels.")
    return [round(value) for value in values.tolist()]


def mark_of(marks: Marks, number: int) -> Mark:
    """The one that counts on its frame, or an empty one if the object has none."""
    own = (mark for mark in marks if mark.object == number)
    return max(own, key=lambda mark: mark.only_here, default=Mark(object=number))


def with_mark(marks: Marks, mark: Mark) -> Marks:
    """In place of its object's earlier one. A mark that says nothing any more goes."""
    kept = [each for each in marks if each.object != mark.object or each.only_here < mark.only_here]
    kept += [mark] if mark.gone or (mark.shows_object and not mark.is_empty) else []
    return tuple(sorted(kept, key=lambda each: each.object))


def _points(stored: Sequence[Sequence[int]]) -> Polygon:
    return tuple(Point(*map(int, each)) for each in stored)
