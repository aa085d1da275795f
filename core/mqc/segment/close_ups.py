"""The part of a frame that SAM 2 is shown for one object."""

import math
from bisect import bisect
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple

from mqc.imaging.arrays import Floats, Picture
from mqc.imaging.geometry import Box, Size
from mqc.segment.labels import probabilities, sigmoid
from mqc.segment.regions import is_sure
from mqc.segment.tracks import RoughTrack
from mqc.segment.views import View, part_of

_GRID, _SMALL_GRID = Size(256, 256), Size(112, 112)
_MARGIN = 0.15
"""Of the object's size. The next three are of the picture's."""
_LEAST_MARGIN = 0.02
_LEAST_SIDE, _LEAST_SMALL_SIDE = 0.2, 0.1
# SAM stretches its input to a square.
_WIDEST, _TALLEST = 2, 1.5


class CloseUp(NamedTuple):
    """The maps are probabilities on the view's grid."""

    view: View
    picture: Picture
    rough: Floats
    motion: Floats | None
    encoded: Any = None


def close_up_box(objects: Sequence[Box], picture: Size, least_side: float = _LEAST_SIDE) -> Box:
    box, side = reduce(Box.joined, objects), math.sqrt(picture.area)
    margin = _MARGIN * math.sqrt(box.size.area) + _LEAST_MARGIN * side
    width, height = box.width + 2 * margin, box.height + 2 * margin
    width, height = max(width, height / _TALLEST, least_side * side), max(height, width / _WIDEST, least_side * side)
    left, top = box.left + (box.width - width) / 2, box.top + (box.height - height) / 2
    return Box(round(left), round(top), round(width), round(height)).within(picture)


class CloseUps:
    """Of one object, for the thread that reads the frames."""

    def __init__(self, track: RoughTrack, read: Callable[[int], Picture], size: Size) -> None:
        self._track, self._read, self._size, self._seen = track, read, size, sorted(track.boxes)
        self.grid = _SMALL_GRID if track.is_minor else _GRID

    def at(self, frame: int) -> CloseUp:
        track, view = self._track, View(frame, self._box(frame), self.grid)
        motion = None
        if track.motion and is_sure(whole := track.motion(frame)):
            motion = probabilities(part_of(whole, view, self._size, self.grid))
        rough = sigmoid(track.mask(frame).over(view.box, self.grid))
        return CloseUp(view, self._read(frame)[view.box.slices], rough, motion)

    def _box(self, frame: int) -> Box:
        """It holds the nearest rough masks too, as this frame's may lack a part."""
        track, place = self._track, bisect(self._seen, frame)
        reach, least_side = (1, _LEAST_SMALL_SIDE) if track.is_minor else (3, _LEAST_SIDE)
        around = self._seen[max(place - reach - 1, 0) : place + reach]
        around = [each for each in around if abs(each - frame) <= reach or frame not in track.boxes]
        return close_up_box([track.boxes[each] for each in around], self._size, least_side)
