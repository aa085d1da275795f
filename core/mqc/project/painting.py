"""What a stroke of the brush or the eraser does to a frame's marks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from mqc.errors import ProjectError
from mqc.imaging.arrays import Labels, Mask
from mqc.imaging.geometry import Box
from mqc.imaging.regions import numbers_in
from mqc.marks.masks import polygons_of
from mqc.marks.records import Mark, Marks, Point, mark_of, with_mark
from mqc.project.marking import check_number, is_seen_elsewhere
from mqc.project.objects import Objects
from mqc.project.pointing import first_number, meant_object
from mqc.project.sequence import OpenSequence


class Stroke(NamedTuple):
    """In source pixels."""

    points: Sequence[Point]
    width: int
    erases: bool = False

    def pixels(self, place: Box) -> Mask:
        line = np.array([self.points[0], *self.points], np.int32) - place[:2]
        return np.asarray(cv2.polylines(np.zeros(place.size.shape, np.uint8), [line], False, (1,), self.width), bool)


def add_stroke(sequence: OpenSequence, frame: int, number: int | None, stroke: Stroke, *, only_here: bool) -> Marks:
    """The frame's marks after it. Each object that it changes gets its whole mask as a mark. It saves nothing.

    The eraser takes from every object. Without a `number`, the brush adds to the one that it touches most.
    """
    objects, crop = Objects(sequence.references), sequence.clip.survey.crop
    marks, covered = sequence.references.marks.get(frame, ()), stroke.pixels(crop)
    if objects.unfollowed(frame):
        raise ProjectError(f"The objects aren't followed as far as frame {frame} yet. Paint once their masks show.")
    if (owners := objects.owners(frame, crop.size)) is None:
        owners = np.zeros(crop.size.shape, np.uint16)
    changed, owner = numbers_in(owners[covered]), 0
    if not stroke.erases and covered.any():
        owner = _painted_object(sequence, objects, frame, number, stroke, owners[covered])
        # The others give way by their rank, unless they were drawn too.
        changed = [owner, *(each for each in changed if each != owner and mark_of(marks, each).mask)]
    owners = np.where(covered, owner, owners)
    for first in changed:
        mark = Mark(object=first, mask=polygons_of(owners == first, crop, tolerance=0), only_here=only_here)
        gone = not mark.mask and (only_here or is_seen_elsewhere(sequence, objects, frame, first))
        marks = with_mark(marks, replace(mark, gone=gone))
    return marks


def _painted_object(
    sequence: OpenSequence, objects: Objects, frame: int, number: int | None, stroke: Stroke, under: Labels
) -> int:
    touched = int(np.bincount(under[under > 0], minlength=1).argmax())
    if number is not None:
        check_number(number)
        return first_number(objects, frame, number, touched)
    start = Mark(points=tuple(stroke.points[:1]))
    return touched or meant_object(sequence.references, objects, frame, start, None, objects.contours(frame))
