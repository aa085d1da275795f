"""A mask's logits as they are stored, and as maps, masks and polygons of any size."""

from collections.abc import Sequence

import cv2
import numpy as np

from mqc.imaging.arrays import Floats, Map, Mask
from mqc.imaging.geometry import Box, Size
from mqc.marks.records import Point, Polygon

SURE_LOGIT = 15.0
UNSURE = 0.7
"""With less sureness than this, an empty mask doesn't show that its object has left."""
_LEVELS_A_LOGIT = 8
# In shares of a map's diagonal: within the first, motion counts as the object's, and beyond the second it doesn't.
_OWN_MOTION = (0.002, 0.012)
_FAINTEST_MOTION = 26


def packed(logits: Floats) -> Map:
    """Logits keep an edge's place within a cell, which a mask on the model's coarse grid would lose."""
    return (logits * _LEVELS_A_LOGIT + 128.5).clip(0, 255).astype(np.uint8)


def unpacked(levels: Map) -> Floats:
    return np.asarray((levels - np.float32(128)) / _LEVELS_A_LOGIT, np.float32)


def polygons_of(mask: Mask, place: Box, tolerance: float = 0.7) -> tuple[Polygon, ...]:
    """In source pixels, for a mask that covers `place`. A polygon within another is a hole."""
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    scale = np.divide(place.size, Size.of(mask))
    corners = (
        (cv2.approxPolyDP(contour, tolerance, closed=True)[:, 0] + 0.5) * scale + place[:2] for contour in contours
    )
    return tuple(tuple(Point(int(x), int(y)) for x, y in each) for each in corners)


def filled(polygons: Sequence[Polygon], place: Box, size: Size) -> Mask:
    """The opposite of `polygons_of`."""
    scale = np.divide(size, place.size)
    corners = [((np.array(each) + 0.5 - place[:2]) * scale).astype(np.int32) for each in polygons]
    return np.asarray(cv2.fillPoly(np.zeros(size.shape, np.uint8), corners, (1,)), bool)


def own_motion(motion_map: Map, marked: Map) -> Map:
    """The part of a motion map that lies on the marked objects. Both maps have the same size."""
    near, far = (share * np.hypot(*marked.shape) for share in _OWN_MOTION)
    distances = cv2.distanceTransform((marked <= 127).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    kept = np.asarray(motion_map * ((far - distances) / (far - near)).clip(0, 1) + 0.5, np.uint8)
    # An export stretches a map, which would make a still object seem to move.
    return kept if kept.max() >= _FAINTEST_MOTION else np.zeros_like(kept)
