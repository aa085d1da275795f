"""The part of the Python API that marks and edits objects. Places are in source pixels, and frames count from 0.

Each function saves its edit at once. `run` and `segment` then do the work. `sequence` is needed if there are several.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from mqc.arguments import whole_number
from mqc.errors import MqcError, ProjectError
from mqc.footage.mask_file import annotation_of, read_mask_pixels
from mqc.footage.mask_fit import same_proportions
from mqc.imaging.arrays import Mask
from mqc.imaging.geometry import Box, Size, resize
from mqc.marks.records import Point, pixels
from mqc.project.edits import Change
from mqc.project.marking import add_marks, cleared, locking, marking, without_object_edits
from mqc.project.object_edits import ObjectEdits, ignoring
from mqc.project.object_listing import ListedObject, list_objects
from mqc.project.project import Project
from mqc.project.sequence import OpenSequence


def objects(project: Path | str, *, sequence: str | None = None) -> list[ListedObject]:
    """Those that `segment` found, and those that are marked."""
    with _opened(project, sequence, writable=False) as opened:
        return list_objects(opened)


def mark(
    project: Path | str,
    frame: int,
    *,
    box: Sequence[float] | None = None,
    points: Iterable[Sequence[float]] = (),
    not_points: Iterable[Sequence[float]] = (),
    mask: Path | str | Mask | None = None,
    gone: bool = False,
    object: int | None = None,
    sequence: str | None = None,
    replace: bool = False,
    only_here: bool = False,
) -> int:
    """Adds an object or corrects one, and returns its number. `box` is (x0, y0, x1, y1), and a point is (x, y).

    Without `object`, it is the one that is pointed at. `mask` is a file or an array.
    The marks are added to what the object has on that frame, unless they are to `replace` it. They are carried on to
    the frames around, unless they hold `only_here`.
    """
    on, off = ([Point(*pixels(point, "X,Y")) for point in each] for each in (points, not_points))
    drawn, frame = None if box is None else _box(box), whole_number(frame, "The frame")
    if gone == bool(drawn or on or off or mask is not None):
        raise MqcError("Give a box, points or a mask, or else say that the object is gone.")
    if drawn and mask is not None:
        raise MqcError("Give a box or a mask, and not both.")
    with _opened(project, sequence) as opened:
        number, marks = add_marks(
            opened,
            frame,
            None if object is None else _number(object),
            box=drawn,
            points=on,
            not_points=off,
            mask=None if mask is None else _fitted(mask, opened.clip.survey.size),
            gone=gone,
            afresh=replace,
            only_here=bool(only_here),
        )
        opened.apply(marking(opened, {frame: marks}))
    return number


def clear_marks(
    project: Path | str, *, frame: int | None = None, object: int | None = None, sequence: str | None = None
) -> int:
    """Removes the marks of one frame or object, or else every edit to objects. Returns how many frames lost marks."""
    with _opened(project, sequence) as opened:
        left = cleared(opened, frame, object)
        opened.apply(without_object_edits(opened) if frame is object is None else marking(opened, left))
        return len(left)


def lock_frames(
    project: Path | str, frames: Iterable[int], locked: bool = True, *, sequence: str | None = None
) -> None:
    """Keeps these frames' masks as they are, whatever is computed later, or lets them go again."""
    with _opened(project, sequence) as opened:
        numbers = opened.checked(frames)
        opened.apply(locking(opened, numbers) if locked else Change(locks=dict.fromkeys(numbers)))


def rename_object(project: Path | str, object: int, name: str, *, sequence: str | None = None) -> None:
    _edit(project, sequence, lambda edits: edits.rename(_number(object), str(name)))


def remove_objects(project: Path | str, *objects: int, sequence: str | None = None) -> None:
    _edit(project, sequence, lambda edits: edits.remove([*map(_number, objects)]))


def keep_object(project: Path | str, object: int, *, sequence: str | None = None) -> None:
    """Removes the other objects of its shots."""
    _edit(project, sequence, lambda edits: edits.keep_only(_number(object)))


def merge_objects(project: Path | str, kept: int, *others: int, sequence: str | None = None) -> None:
    """The `others` take the number of the `kept` one."""
    _edit(project, sequence, lambda edits: edits.merge(_number(kept), [*map(_number, others)]))


def renumber_object(project: Path | str, object: int, number: int, *, sequence: str | None = None) -> None:
    """To a free number, or to the one that it has in another shot."""
    _edit(project, sequence, lambda edits: edits.renumber(_number(object), _number(number)))


def end_object(project: Path | str, object: int, frame: int, *, sequence: str | None = None) -> None:
    """`frame` is the last of its shot on which it is seen."""
    _edit(project, sequence, lambda edits: edits.end(_number(object), whole_number(frame, "The frame")))


def split_object(
    project: Path | str,
    object: int,
    frame: int,
    *,
    box: Sequence[float] | None = None,
    points: Iterable[Sequence[float]] = (),
    sequence: str | None = None,
) -> int:
    """Makes a new object, and returns its number: of the part that is pointed at, or else from this frame on."""
    points = list(points)
    with _opened(project, sequence) as opened:
        edits = ObjectEdits(opened)
        new, frame = edits.objects.new_number, whole_number(frame, "The frame")
        if box is None and not points:
            opened.apply(edits.split(_number(object), frame))
        else:
            places = [Point(*pixels(point, "X,Y")) for point in points]
            opened.apply(edits.split_off(_number(object), frame, None if box is None else _box(box), places))
    return new


def ignore_region(project: Path | str, box: Sequence[float], *, sequence: str | None = None) -> None:
    """Keeps a part of the picture, (x0, y0, x1, y1), out of all flows, maps and masks."""
    with _opened(project, sequence) as opened:
        opened.apply(ignoring(opened, _box(box)))


def clear_ignored(project: Path | str, *, sequence: str | None = None) -> None:
    _edit(project, sequence, lambda _: Change(ignored=()))


def _edit(project: Path | str, sequence: str | None, change: Callable[[ObjectEdits], Change]) -> None:
    with _opened(project, sequence) as opened:
        opened.apply(change(ObjectEdits(opened)))


@contextmanager
def _opened(project: Path | str, name: str | None, *, writable: bool = True) -> Iterator[OpenSequence]:
    with Project(project, writable=writable) as opened:
        if name is None and len(opened.names) != 1:
            raise ProjectError(f"{opened.folder} holds {len(opened.names)} sequences. Name one with --sequence.")
        with opened.sequence(opened.names[0] if name is None else name) as sequence:
            yield sequence


def _number(number: int) -> int:
    return whole_number(number, "The object")


def _box(corners: Sequence[float]) -> Box:
    return Box.between(*pixels(corners, "X0,Y0,X1,Y1"))


def _fitted(mask: Path | str | Mask, size: Size) -> Mask:
    if isinstance(mask, Path | str):
        name, given = str(mask), annotation_of(read_mask_pixels(Path(mask))).objects
    else:
        name, given = "The mask", np.asarray(mask) > 0
    if given.ndim != 2 or not given.any():
        raise MqcError(f"{name} is empty, or isn't a mask of one channel.")
    if not same_proportions(Size.of(given), size):
        raise MqcError(f"{name} is {Size.of(given)}, but the frames are {size}.")
    return resize(given * np.uint8(255), size) > 127
