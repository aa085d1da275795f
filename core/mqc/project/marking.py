"""What a click or a box does to a frame's marks, in the window and on the command line alike."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from mqc.errors import ProjectError
from mqc.imaging.geometry import Box, Size
from mqc.imaging.picture_files import decode_image
from mqc.marks.masks import polygons_of, traced
from mqc.marks.records import MOST_OBJECTS, Mark, Marks, Point, Polygon, mark_of, with_mark
from mqc.project.edits import Change
from mqc.project.segments import shown_map
from mqc.project.sequence import OpenSequence
from mqc.reference.base import Reference
from mqc.reference.kinds import REFERENCES

# Of the mask's longer side. A click farther off means another object, and not a part that is missing.
_FARTHEST_PART = 0.5
_LEAST_BOX = 3


def marking(sequence: OpenSequence, marks: dict[int, Marks]) -> Change:
    """Gives these frames these marks. Marks count from then on, and with the last of them color saliency is back."""
    before, reference = sequence.edits.marks(), sequence.edits.reference()
    for mark in (mark for frame, own in marks.items() for mark in own if mark not in before.get(frame, ())):
        _check_places(sequence, mark)
    if any(marks.values()) and not REFERENCES[reference].follows_marks:
        return Change(marks=marks, reference=Reference.MARKED)
    none_left = reference == Reference.MARKED and not any((before | marks).values())
    return Change(marks=marks, reference=Reference.COLOR if none_left else None)


def add_marks(
    sequence: OpenSequence,
    frame: int,
    number: int,
    *,
    box: Box | None = None,
    points: Sequence[Point] = (),
    not_points: Sequence[Point] = (),
    gone: bool = False,
    afresh: bool = False,
) -> Marks:
    """The frame's marks with these added for the object with this `number`, or `afresh`. It saves nothing."""
    sequence.check_frame(frame)
    if not 1 <= number <= MOST_OBJECTS:
        raise ProjectError(f"There is no object {number}: objects are numbered from 1 to {MOST_OBJECTS}.")
    _check_places(sequence, Mark(box=box, points=tuple(points), not_points=tuple(not_points)))
    marks = sequence.edits.marks().get(frame, ())
    if gone:
        tracks = sequence.references.tracks_at(frame)
        if not any(track.object == number and (track.origin or track.start).frame != frame for track in tracks):
            raise ProjectError(f"Object {number} isn't marked on another frame of this shot, so it can't be gone here.")
        return with_mark(marks, Mark(object=number, gone=True))
    mark = replace(mark_of(() if afresh else marks, number), gone=False)
    if box:
        mark = mark.with_box(box)
    elif mark.is_empty and not afresh:
        mark = replace(mark, corrects=_contour_to_correct(sequence, frame, number, points))
    mark = replace(mark, points=(*mark.points, *points), not_points=(*mark.not_points, *not_points))
    if not mark.shows_object:
        raise ProjectError(
            f"Object {number} has no mask on frame {frame} of {sequence.name} to take anything from. "
            "Mark a point on it, or a box round it, first."
        )
    return with_mark(marks, mark)


def cleared(sequence: OpenSequence, frame: int | None, number: int | None) -> dict[int, Marks]:
    """The marks that are left on the frames that lose any. None stands for every frame, or every object."""
    if frame is not None:
        sequence.check_frame(frame)
    return {
        each: left
        for each, marks in sequence.edits.marks().items()
        if frame in (None, each)
        and (left := tuple(mark for mark in marks if number not in (None, mark.object))) != marks
    }


def _check_places(sequence: OpenSequence, mark: Mark) -> None:
    survey = sequence.clip.survey
    places = {f"The point {x},{y}": Box(x, y, 1, 1) for x, y in (*mark.points, *mark.not_points)}
    if box := mark.box:
        name = f"The box {box.left},{box.top},{box.left + box.width},{box.top + box.height}"
        if min(box.size) < 1:
            raise ProjectError(f"{name} is empty. Give its top left corner first, and then its bottom right.")
        if max(box.size) < _LEAST_BOX:
            raise ProjectError(f"{name} is too small to hold an object. Give it in source pixels.")
        places[name] = box
    picture = survey.with_bars(np.ones(survey.crop.size.shape, bool))
    for name, place in places.items():
        if not Box(0, 0, *survey.size).holds(place):
            raise ProjectError(f"{name} lies outside the frames of {sequence.name}, which are {survey.size}.")
        if not picture[place.slices].any():
            raise ProjectError(f"{name} lies in the black round the picture of {sequence.name}.")


def _contour_to_correct(
    sequence: OpenSequence, frame: int, number: int, points: Sequence[Point]
) -> tuple[Polygon, ...]:
    """The object as it was followed to this frame. Before anything is marked, the final mask or the reference."""
    crop, tracks = sequence.clip.survey.crop, sequence.references.tracks_at(frame)
    if tracks or number != 1:
        followed = (track.logits(frame) for track in tracks if track.object == number)
        contour = next((traced(logits, crop) for logits in followed if logits is not None), ())
    elif png := shown_map(sequence.results.store, frame):
        final = decode_image(png)
        contour = polygons_of(final > 127, Box(0, 0, *Size.of(final)))
    else:
        # A click on the object says that the model has the wrong one, so only a click beside it starts from its map.
        saliency = None if points else sequence.references.of(frame).map(frame)
        contour = () if saliency is None else polygons_of(saliency > 127, crop)
    return contour if contour and all(_is_near(point, contour) for point in points[:1]) else ()


def _is_near(point: Point, contour: Sequence[Polygon]) -> bool:
    pieces = [np.array(each, np.int32) for each in contour]
    reach = _FARTHEST_PART * max(max(cv2.boundingRect(piece)[2:]) for piece in pieces)
    return max(cv2.pointPolygonTest(piece, point, measureDist=True) for piece in pieces) >= -reach
