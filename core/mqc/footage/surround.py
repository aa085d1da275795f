"""Finding the black round a picture that isn't a rectangle, as from an endoscope, a telescope or a fisheye lens."""

import cv2
import numpy as np

from mqc.imaging.arrays import Floats, Mask
from mqc.imaging.geometry import Box, Size, resize

Corners = list[list[int]]
"""Of a convex polygon, as (x, y)."""

_LEAST_PICTURE = 0.2
_NEARLY_ALL = 0.95
_MOSTLY = 0.85


def field_of_view(ever_lit: Mask, share_lit: Floats) -> Corners | None:
    """The picture's shape, or None for a rectangle. `share_lit` says, on any grid, how often each place isn't black."""
    solid = cv2.morphologyEx(ever_lit.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    if not (pieces := cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]):
        return None
    hull = cv2.convexHull(max(pieces, key=cv2.contourArea))
    corners: Corners = hull[:, 0].tolist()
    inside, box = filled(corners, Box(0, 0, *Size.of(ever_lit))), inside_box(corners)
    # A lens darkens every corner, which a night sky doesn't.
    has_corners = inside[box.slices][[0, 0, -1, -1], [0, -1, 0, -1]].any()
    if has_corners or inside.mean() < _LEAST_PICTURE or inside[box.slices].mean() > _NEARLY_ALL:
        return None
    # A picture keeps its shape, and an object that moves over a black ground doesn't. Steady lettering may lie outside.
    how_often = resize(share_lit, Size.of(inside))
    is_steady = np.where(inside, how_often > _MOSTLY, np.isclose(how_often, resize(share_lit.round(), Size.of(inside))))
    return corners if np.count_nonzero(~is_steady) < (1 - _NEARLY_ALL) * np.count_nonzero(inside) else None


def inside_box(corners: Corners) -> Box:
    return Box(*cv2.boundingRect(np.array(corners, np.int32)))


def filled(corners: Corners, place: Box) -> Mask:
    """Over `place`."""
    canvas = np.zeros(place.size.shape, np.uint8)
    return np.asarray(cv2.fillConvexPoly(canvas, np.array(corners, np.int32) - place[:2], (1,)), bool)
