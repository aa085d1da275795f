"""From a mark to its object's mask. A click on the object only adds to it, and one beside it only takes away."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np

from mqc.imaging.arrays import Floats, Mask
from mqc.imaging.geometry import Box, Size, resize
from mqc.marks.masks import SURE_LOGIT, filled
from mqc.marks.model import ObjectModel, Prompt
from mqc.marks.records import Mark, Point

_GRID = Size(256, 256)


def mask_of(mark: Mark, model: ObjectModel, encoded: Any, crop: Box, first_masks: dict[object, Floats]) -> Floats:
    """Logits over `crop`, the picture without its bars. `first_masks` are kept for the frame's further clicks."""

    def ask(points: Floats, **prompt: Any) -> Floats:
        return resize(model.segment(encoded, Prompt(points=points, **prompt)).logits, _GRID)

    def first(given: object, points: Floats, **prompt: Any) -> Floats:
        if given not in first_masks:
            first_masks[given] = ask(points, **prompt)
        return first_masks[given]

    if mark.gone:
        return np.full(_GRID.shape, -SURE_LOGIT, np.float32)
    places = partial(_places, crop=crop)
    points, not_points = places(mark.points), places(mark.not_points)
    if box := mark.box:
        corners = (np.array([box[:2], np.add(box[:2], box[2:])], np.float32) - crop[:2]) / crop.size
        logits, further = first(box, points[:0], box=corners.clip(0, 1)), points
    elif drawn := mark.mask or mark.corrects:
        fine = filled(drawn, crop, Size(4 * _GRID.width, 4 * _GRID.height))
        logits, further = resize(np.where(fine, SURE_LOGIT, -SURE_LOGIT).astype(np.float32), _GRID), points
    else:
        logits, further = first(mark.points[0], points[:1]), points[1:]
    if len(further):
        # Alone, a click on a missing limb is taken to mean that limb. A point deep in the rest says otherwise.
        logits = np.maximum(logits, ask(np.vstack([_deepest(logits > 0), points]), start=logits > 0))
    if len(not_points):
        logits = np.where(_stray_pieces(logits > 0, points, not_points), -SURE_LOGIT, logits).astype(np.float32)
        left = not_points[logits[_cells(not_points)] > 0]
        if len(left):
            start = logits > 0
            logits = np.minimum(logits, ask(points, not_points=left, box=bounds_of(start), start=start))
    return logits


def _places(points: Sequence[Point], crop: Box) -> Floats:
    places = (np.array(points, np.float32).reshape(-1, 2) + 0.5 - crop[:2]) / crop.size
    return np.asarray(places.clip(0, 0.9999), np.float32)


def _cells(places: Floats) -> tuple[np.ndarray, np.ndarray]:
    columns, rows = (places * _GRID).astype(int).T
    return rows, columns


def _deepest(mask: Mask) -> Floats:
    """One place, or none in an empty mask."""
    depths = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    return np.asarray((np.array([cv2.minMaxLoc(depths)[3]]) + 0.5) / _GRID, np.float32)[: int(mask.any())]


def bounds_of(mask: Mask) -> Floats:
    """The box round a mask, as a prompt takes it."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return np.asarray(np.array([[left, top], [left + width, top + height]]) / Size.of(mask), np.float32)


def _stray_pieces(mask: Mask, points: Floats, not_points: Floats) -> Mask:
    """The pieces that were clicked away and lie apart from the object, which has the other clicks or is the largest."""
    _, pieces, statistics, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    largest = np.argsort(statistics[1:, cv2.CC_STAT_AREA])[-1:] + 1
    own = set(pieces[_cells(points)]) - {0} or set(largest)
    return np.isin(pieces, list(set(pieces[_cells(not_points)]) - own - {0}))
