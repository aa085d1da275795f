"""The objects on one frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from mqc.imaging.arrays import Labels, Map
from mqc.imaging.geometry import Box, Size
from mqc.imaging.regions import renumbered
from mqc.marks.records import Mark, Point, Polygon, mark_of
from mqc.project.objects import Objects
from mqc.project.references import References

_LEAST_SHARE = 0.25


@dataclass(frozen=True)
class ObjectView:
    number: int
    mark: Mark
    """Empty on a frame that the object was only found on, or followed to."""
    contour: tuple[Polygon, ...] | None
    """None until it is computed."""


class Landmark(NamedTuple):
    """Something that a zoom can follow."""

    object: int
    """0 for what the models take for an object, in a shot that has no masks."""
    box: Box


@dataclass(frozen=True, kw_only=True)
class ObjectsView:
    shown: Sequence[ObjectView] = ()
    labels: Labels | None = None
    """Each pixel's number, over the picture without its bars. None if the shot has no masks."""
    are_edited: bool = False
    is_locked: bool = False
    new_number: int = 1
    ignored: Sequence[Box] = ()

    def landmarks(self) -> list[Landmark]:
        seen = ((each.number, np.concatenate(each.contour, dtype=np.int32)) for each in self.shown if each.contour)
        return [Landmark(number, Box(*cv2.boundingRect(corners))) for number, corners in seen]

    def number_at(self, point: Point, crop: Box) -> int:
        """0 on no object."""
        if self.labels is None or not crop.holds(pixel := Box(*point, 1, 1)):
            return 0
        cell = pixel.shifted(-crop.left, -crop.top).scaled(crop.size, Size.of(self.labels))
        return int(self.labels[cell.top, cell.left])


def load_objects(references: References, objects: Objects, frame: int) -> ObjectsView:
    marks, owners = references.marks.get(frame, ()), objects.owners(frame, objects.shown_size)
    contours = {} if owners is None else objects.contours(frame, owners)
    numbers = {first: objects.number(first, frame) for first in sorted({*contours, *(mark.object for mark in marks)})}
    return ObjectsView(
        shown=[ObjectView(own, mark_of(marks, first), contours.get(first)) for first, own in numbers.items() if own],
        labels=None if owners is None else renumbered(owners, numbers),
        are_edited=references.edited_at(frame) is not None,
        is_locked=frame in references.locks,
        new_number=objects.new_number,
        ignored=references.results.store.ignored,
    )


def landmarks_in(saliency: Map, crop: Box) -> list[Landmark]:
    """Its largest pieces."""
    _, _, pieces, _ = cv2.connectedComponentsWithStats((saliency > saliency.max() // 2).view(np.uint8))
    large = [Box(*box) for *box, area in pieces[1:].tolist() if area >= _LEAST_SHARE * pieces[1:, -1].max()]
    return [Landmark(0, each.scaled(Size.of(saliency), crop.size).shifted(*crop[:2])) for each in large]
