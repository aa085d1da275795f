"""The parts of a frame that the color model is shown: all of it, or close-ups of its objects."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from mqc.imaging.arrays import Floats
from mqc.imaging.geometry import Box, Scalar, Size, resize
from mqc.saliency.color import INPUT_AREA, input_size
from mqc.saliency.dino import PATCH

_FAINT = 0.3
_LEAST_SHARE = 0.03
_MOST_OBJECTS = 8
_MOST_CLOSE_UPS = 3
_MARGIN = 0.15
_LEAST_MARGIN = 0.015
_OBJECT_AREA = 190 * PATCH**2
"""More than this doesn't show an object better."""
# A GPU batches views of one size, and plans its attention anew for each. A box is stretched to the nearest.
_GRIDS = (12, 12), (17, 17), (13, 24), (24, 13), (24, 24), (18, 32), (32, 18)
_SIZES = [Size(PATCH * across, PATCH * down) for across, down in _GRIDS]
_MOST_MAGNIFIED_AREA = 6
_WASTE = 1.6


class View(NamedTuple):
    frame: int
    box: Box
    size: Size
    """At which the model sees the box."""


def whole_view(frame: int, picture: Size) -> View:
    return View(frame, Box(0, 0, *picture), input_size(picture))


def close_ups(frame: int, located: Floats, picture: Size, seen: Sequence[View] = ()) -> list[View]:
    """Round whatever `located` marks. The views `seen` are kept if they will do, as their features are cached."""
    objects = object_boxes(located, picture)
    boxes = _merged([_snapped(_with_margin(box, picture, 1), picture) for box in objects])
    total = sum(box.size.area for box in boxes)
    held = all(any(view.box.holds(_with_margin(box, picture, 0.3)) for view in seen) for box in objects)
    if held and sum(view.box.size.area for view in seen) <= _WASTE * total:
        return list(seen)
    # Together they cost at most about as much as one view of the whole frame.
    smallest = min((box.size.area for box in objects), default=1)
    zoom = math.sqrt(min(_MOST_MAGNIFIED_AREA, INPUT_AREA / max(total, 1), _OBJECT_AREA / max(smallest, 1)))
    return [View(frame, box, _nearest_size(box.size, zoom)) for box in boxes]


def part_of(image: NDArray[Scalar], view: View, picture: Size, size: Size) -> NDArray[Scalar]:
    """The view's part of an image that covers the picture at any scale, at `size`."""
    if Size.of(image) == picture:
        return resize(image[view.box.slices], size)
    scale = np.divide(Size.of(image), picture)
    step = scale * view.box.size / size
    matrix = np.column_stack([np.diag(step), scale * view.box[:2] + step / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(
        cv2.warpAffine(np.asarray(image), matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE), image.dtype
    )


def object_boxes(located: Floats, picture: Size) -> list[Box]:
    _, labels, stats, _ = cv2.connectedComponentsWithStats((located > _FAINT).view(np.uint8))
    masses = np.bincount(labels.ravel(), (located * (located > 0.5)).ravel())[1:]
    kept = [index for index in np.argsort(-masses)[:_MOST_OBJECTS] if masses[index] > _LEAST_SHARE * masses.max()]
    return [Box(*stats[index + 1, :4].tolist()).scaled(Size.of(located), picture) for index in kept]


def _nearest_size(box: Size, zoom: float) -> Size:
    return min(
        _SIZES, key=lambda size: sum(math.log(own * zoom / side) ** 2 for own, side in zip(box, size, strict=True))
    )


def _with_margin(box: Box, picture: Size, share: float) -> Box:
    margin = round(share * (_MARGIN * math.sqrt(box.size.area) + _LEAST_MARGIN * math.sqrt(picture.area)))
    return Box(box.left - margin, box.top - margin, box.width + 2 * margin, box.height + 2 * margin).within(picture)


def _snapped(box: Box, picture: Size) -> Box:
    """Outward to a grid, so that runs which differ a little ask for the same views."""
    step = 2 ** max(round(math.log2(math.sqrt(box.size.area) / 12)), 0)
    left, top = box.left // step * step, box.top // step * step
    right, bottom = (math.ceil(edge / step) * step for edge in (box.left + box.width, box.top + box.height))
    return Box(left, top, right - left, bottom - top).within(picture)


def _merged(boxes: list[Box]) -> list[Box]:
    """Boxes that overlap or lie close become one, so that no object is cut in two."""

    def waste(pair: tuple[Box, Box]) -> float:
        first, second = pair
        return 0 if first.overlaps(second) else first.joined(second).size.area / (first.size.area + second.size.area)

    while len(boxes) > 1:
        first, second = min(combinations(boxes, 2), key=waste)
        if waste((first, second)) > _WASTE and len(boxes) <= _MOST_CLOSE_UPS:
            break
        boxes = [first.joined(second), *(box for box in boxes if box not in (first, second))]
    return boxes
