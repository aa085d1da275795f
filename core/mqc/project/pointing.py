"""Which object a person's click or box means. Objects go by the numbers that they began with."""

import math
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from mqc.errors import ProjectError
from mqc.imaging.geometry import Box
from mqc.marks.records import Mark, Point, Polygon
from mqc.objects.numbering import REMOVED
from mqc.project.objects import Objects
from mqc.project.references import References

Contours = Mapping[int, Sequence[Polygon] | None]

# Of the mask's longer side. A click farther off means another object, and not a part that is missing.
_FARTHEST_PART = 0.5
_SAME_BOX = 0.3
_LONGEST_LOSS = 15
"""Frames."""


def meant_object(
    references: References, objects: Objects, frame: int, mark: Mark, number: int | None, contours: Contours
) -> int:
    """The one with this `number`, or without one, the one that the mark points at. It may be a new one."""
    if number is not None:
        return first_number(objects, frame, number, _pointed_at(mark, contours))
    if not objects.are_found(frame):
        taken_from = None if mark.box or mark.points else _pointed_at(mark, contours)
        return taken_from or _only_marked(references, objects, frame) or objects.new_number
    if not mark.gone:
        return _pointed_at(mark, contours) or _lost_near(objects, frame, mark, contours) or objects.new_number
    if len(firsts := list(objects.first_numbers(frame))) != 1:
        raise ProjectError(f"The shot of frame {frame} has {len(firsts)} objects. Say which one is gone.")
    return firsts[0]


def _pointed_at(mark: Mark, contours: Contours) -> int | None:
    """The object that fills the mark's box, or else lies under its first point."""
    seen = {first: contour for first, contour in contours.items() if contour}
    if box := mark.box:
        fits = {first: _overlap(box, _box_round(contour)) - _SAME_BOX for first, contour in seen.items()}
    else:
        point = next(iter((*mark.points, *mark.not_points)), None)
        fits = {first: _depth(point, contour) + 1 if point else -1 for first, contour in seen.items()}
    return max((first for first in fits if fits[first] >= 0), key=fits.__getitem__, default=None)


def _lost_near(objects: Objects, frame: int, mark: Mark, here: Contours) -> int | None:
    """An object of this shot that isn't seen on this frame, but was about there a moment before or after."""
    box = mark.box or (Box(*mark.points[0], 1, 1) if mark.points else None)
    lost = {first for first, contour in here.items() if not contour}
    for other in sorted(range(frame - _LONGEST_LOSS, frame + _LONGEST_LOSS + 1), key=lambda each: abs(each - frame)):
        if not (box and lost) or other not in objects.frames:
            continue
        for first, contour in objects.contours(other).items():
            if first in lost and contour:
                if _box_round(contour).grown(1).overlaps(box):
                    return first
                lost.remove(first)
    return None


def _only_marked(references: References, objects: Objects, frame: int) -> int | None:
    """In a shot without found objects, marks are for object 1, unless that is another shot's."""
    shot, firsts = next(each for each in references.shots if frame in each), objects.first_numbers(frame)
    own = {mark.object for each in shot for mark in references.marks.get(each, ())}
    if (1 in own and objects.number(1, frame) != REMOVED) or not objects.is_taken(1):
        return 1
    return min(firsts, default=None)


def first_number(objects: Objects, frame: int, number: int, pointed: int | None) -> int:
    """Of the object that has this number on this frame. A merged one has several, so the `pointed` one is taken."""
    firsts = [first for first, own in objects.first_numbers(frame).items() if own == number]
    if firsts:
        return pointed if pointed in firsts else firsts[0]
    if (now := objects.number(number, frame)) != number:
        state = "is removed" if now == REMOVED else f"has become object {now}"
        raise ProjectError(f"Object {number} {state} on frame {frame}. The next new number is {objects.new_number}.")
    return number


def is_near(point: Point, contour: Sequence[Polygon]) -> bool:
    reach = _FARTHEST_PART * max((max(_box_round([each]).size) for each in contour), default=0)
    return _depth(point, contour) >= -reach


def _depth(point: Point, contour: Sequence[Polygon]) -> float:
    """Negative outside."""
    depths = (cv2.pointPolygonTest(np.array(each, np.int32), point, measureDist=True) for each in contour)
    return max(depths, default=-math.inf)


def _box_round(contour: Sequence[Polygon]) -> Box:
    return Box(*cv2.boundingRect(np.concatenate(contour).astype(np.int32)))


def _overlap(first: Box, second: Box) -> float:
    both = first.joined(second)
    shared = max(first.width + second.width - both.width, 0) * max(first.height + second.height - both.height, 0)
    return shared / (first.size.area + second.size.area - shared)
