"""The objects on one frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mqc.imaging.geometry import Box
from mqc.marks.records import Mark, Polygon, mark_of
from mqc.project.objects import Objects
from mqc.project.references import References


@dataclass(frozen=True)
class ObjectView:
    number: int
    mark: Mark
    """Empty on a frame that the object was only found on, or followed to."""
    contour: tuple[Polygon, ...] | None
    """None until it is computed."""


@dataclass(frozen=True)
class ObjectsView:
    shown: Sequence[ObjectView] = ()
    names: Mapping[int, str] = field(default_factory=dict)
    """Of all objects of the frame's shot, by number. The last is one that no object has yet."""
    ignored: Sequence[Box] = ()


def load_objects(references: References, objects: Objects, frame: int, *, found_too: bool) -> ObjectsView:
    marks = references.marks.get(frame, ())
    contours = objects.contours(frame) if found_too or references.edited_at(frame) else {}
    numbers = {first: objects.number(first, frame) for first in sorted({*contours, *(mark.object for mark in marks)})}
    return ObjectsView(
        [ObjectView(number, mark_of(marks, first), contours.get(first)) for first, number in numbers.items() if number],
        {each: objects.name(each) for each in (*sorted(objects.first_numbers(frame).values()), objects.new_number)},
        references.results.store.ignored,
    )
