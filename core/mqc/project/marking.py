"""What a click or a box does to a frame's marks, in the window and on the command line alike."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from mqc.errors import ProjectError
from mqc.imaging.arrays import Mask
from mqc.imaging.geometry import Box, box_round
from mqc.marks.masks import polygons_of
from mqc.marks.records import MOST_OBJECTS, Mark, Marks, Point, Polygon, mark_of, with_mark
from mqc.objects.locks import Lock
from mqc.objects.numbering import REMOVED, Numbering
from mqc.project.edits import Change
from mqc.project.objects import Objects
from mqc.project.pointing import is_near, meant_object
from mqc.project.sequence import OpenSequence
from mqc.reference.base import Reference
from mqc.reference.kinds import REFERENCES

_LEAST_BOX = 3


def objects_as_reference(sequence: OpenSequence) -> Reference | None:
    """None if the reference follows the objects already."""
    return None if REFERENCES[sequence.edits.reference()].follows_marks else Reference.MARKED


def marking(sequence: OpenSequence, marks: dict[int, Marks]) -> Change:
    """Gives these frames these marks. Marks count from then on, and with the last of them color saliency is back."""
    references = sequence.references
    new = {frame: [mark for mark in own if mark not in references.marks.get(frame, ())] for frame, own in marks.items()}
    added = [mark for own in new.values() for mark in own]
    for mark in added:
        check_places(sequence, mark)
    if locked := [frame for frame, own in new.items() if own and frame in references.locks]:
        raise ProjectError(f"Frame {locked[0]} of {sequence.name} is locked. Unlock it to change its masks.")
    if any(marks.values()):
        objects = Objects(references)
        for frame in (frame for frame, own in new.items() if any(mark.only_here for mark in own)):
            if not objects.has_masks(frame):
                raise ProjectError(
                    f"The shot of frame {frame} has no masks yet, so a mark must be carried on. Or segment it first."
                )
        pins = objects.new_pins(filter(new.get, new), [mark.object for mark in added])
        return Change(marks=marks, pins=pins, reference=objects_as_reference(sequence))
    removes = any(change.new == REMOVED for change in references.numbering.changes)
    none_left = (
        references.chosen == Reference.MARKED and not removes and not any({**references.marks, **marks}.values())
    )
    return Change(marks=marks, reference=Reference.COLOR if none_left else None)


def without_object_edits(sequence: OpenSequence) -> Change:
    """Takes back every mark and lock, and every edit to an object."""
    references = sequence.references
    return Change(
        marks=dict.fromkeys(references.marks),
        pins=dict.fromkeys(references.pins),
        locks=dict.fromkeys(references.locks),
        numbering=Numbering(),
        reference=Reference.COLOR if references.chosen == Reference.MARKED else None,
    )


def add_marks(
    sequence: OpenSequence,
    frame: int,
    number: int | None,
    *,
    box: Box | None = None,
    points: Sequence[Point] = (),
    not_points: Sequence[Point] = (),
    mask: Mask | None = None,
    gone: bool = False,
    afresh: bool = False,
    only_here: bool = False,
) -> tuple[int, Marks]:
    """The object's number, and the frame's marks with these added for it, or `afresh`. It saves nothing.

    Without a `number`, they are for the object that they point at. A `mask` has the source's size.
    """
    sequence.check_frame(frame)
    new = Mark(
        box=box or (None if mask is None else box_round(mask)), points=tuple(points), not_points=tuple(not_points)
    )
    check_places(sequence, new)
    objects, marks = Objects(sequence.references), sequence.edits.marks().get(frame, ())
    contours = objects.contours(frame)
    first = meant_object(sequence.references, objects, frame, replace(new, gone=gone), number, contours)
    check_number(number := objects.number(first, frame))
    if gone:
        if not (only_here or is_seen_elsewhere(sequence, objects, frame, first)):
            raise ProjectError(f"Object {number} isn't marked on another frame of this shot, so it can't be gone here.")
        return number, with_mark(marks, Mark(object=first, gone=True, only_here=only_here))
    mark = mark_of(() if afresh else marks, first)
    # A mark that is carried on stays as it is for the other frames.
    mark = Mark(object=first) if only_here and not mark.only_here else replace(mark, gone=False)
    if mask is not None:
        mark = Mark(object=first, mask=polygons_of(mask, Box(0, 0, *sequence.clip.survey.size), tolerance=0))
    elif box:
        mark = mark.with_box(box)
    elif mark.is_empty and not afresh:
        contour = contours.get(first) or (() if points or contours or number != 1 else _reference(sequence, frame))
        mark = replace(mark, corrects=contour if all(is_near(point, contour) for point in points[:1]) else ())
    if points or not_points:
        mark = replace(mark, corrects=mark.corrects or mark.mask, mask=())
    mark = replace(
        mark, points=(*mark.points, *points), not_points=(*mark.not_points, *not_points), only_here=only_here
    )
    if not mark.shows_object:
        raise ProjectError(
            f"Object {number} has no mask on frame {frame} of {sequence.name} to take anything from. "
            "Mark a point on it, or a box round it, first."
        )
    return number, with_mark(marks, mark)


def is_seen_elsewhere(sequence: OpenSequence, objects: Objects, frame: int, first_number: int) -> bool:
    """Whether the object was found, or is marked on another frame of this shot."""
    own = (track for track in sequence.references.tracks if frame in track.frames and track.object == first_number)
    is_found = objects.are_found(frame) and first_number in objects.first_numbers(frame)
    return is_found or any((track.origin or track.start).frame != frame for track in own)


def locking(sequence: OpenSequence, frames: Iterable[int]) -> Change:
    """Keeps these frames' masks as the user sees them."""
    objects, size, locks = Objects(sequence.references), sequence.clip.survey.crop.size, {}
    for frame in frames:
        if (owners := objects.owners(frame, size)) is None or objects.unfollowed(frame):
            raise ProjectError(f"Frame {frame} of {sequence.name} has no finished mask to lock yet.")
        locks[frame] = Lock.of(owners)
    return Change(locks=locks, pins=objects.new_pins(locks))


def cleared(sequence: OpenSequence, frame: int | None, number: int | None) -> dict[int, Marks]:
    """The marks that are left on the frames that lose any. None stands for every frame, or every object."""
    if frame is not None:
        sequence.check_frame(frame)
    numbering, numbers = sequence.references.numbering, sequence.clip.numbers

    def left_of(each: int, marks: Marks) -> Marks:
        return tuple(mark for mark in marks if number not in (None, numbering.number(mark.object, numbers[each])))

    own = {each: marks for each, marks in sequence.edits.marks().items() if frame in (None, each)}
    return {each: left for each, marks in own.items() if (left := left_of(each, marks)) != marks}


def check_number(number: int) -> None:
    if not 1 <= number <= MOST_OBJECTS:
        raise ProjectError(f"There is no object {number}: objects are numbered from 1 to {MOST_OBJECTS}.")


def check_places(sequence: OpenSequence, mark: Mark) -> None:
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


def _reference(sequence: OpenSequence, frame: int) -> tuple[Polygon, ...]:
    """Before there are objects, a click beside the object starts from the reference's map."""
    saliency = sequence.references.of(frame).map(frame)
    return () if saliency is None else polygons_of(saliency > 127, sequence.clip.survey.crop)
