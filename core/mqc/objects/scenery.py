"""Telling objects' motion from the rest, where the background moves too: parallax, overlays and waves."""

import cv2
import numpy as np

from mqc.imaging.arrays import Floats, Flow, Map, Mask
from mqc.imaging.regions import pieces_of

FILLING_AREA = 0.35
"""With an object that covers more of the picture, the commonest motion may be its own."""
_FIXED_CAMERA = 0.3
"""Pixels of a map. The next two are in units of the background's velocity."""
_OVERLAY_SPEED, _FOLLOWED_SPEED = 0.15, 0.7
_MOSTLY, _PARTLY, _SOME = 0.7, 0.3, 0.1
_SURE_MOTION = 0.85
_FADE = (1.2, 5.2)
"""Pixels from an object within which its motion is kept, and beyond which it is gone."""


def background_velocity(flow: Flow) -> Floats:
    return np.asarray(np.median(flow[::8, ::8], (0, 1)), np.float32)


def has_still_background(flow: Flow) -> bool:
    return bool(np.hypot(*background_velocity(flow)) <= _FIXED_CAMERA)


def moves_as_no_object(flow: Flow) -> Mask:
    """Near scenery outruns the background in its direction, and an overlay stands still before it."""
    relative = _relative(flow)
    return np.zeros(flow.shape[:2], bool) if relative is None else _is_near(relative) | (abs(relative) < _OVERLAY_SPEED)


def object_motion(motion_map: Map, outline: Map, flow: Flow) -> Map:
    """The part of a motion map that lies on objects. All three have one size.

    Before a still background, all of it does. Otherwise the objects are those that a model has outlined, and what
    else surely moves on a course of its own.
    """
    relative, moving, outlined = _relative(flow), motion_map > 127, outline > 127
    if relative is None or outlined.mean() > FILLING_AREA or not (moving & outlined).any():
        return motion_map
    pieces, near, speeds = pieces_of(moving), _is_near(relative), np.abs(relative)
    numbers = pieces[moving]

    def by_piece(values: np.ndarray) -> np.ndarray:
        return np.asarray(np.bincount(numbers, values[moving]) / np.bincount(numbers).clip(1))

    on_its_own = (by_piece(near | (speeds < _OVERLAY_SPEED)) < _PARTLY) & (by_piece(motion_map) > 255 * _SURE_MOTION)
    objects = outlined | (moving & ((by_piece(outlined) > _MOSTLY) | on_its_own)[pieces])
    if (speeds[objects & moving] < _FOLLOWED_SPEED).mean() > _SOME:  # The camera follows one, past near things.
        objects &= cv2.morphologyEx(near.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) == 0
    distances = cv2.distanceTransform((~objects).view(np.uint8), cv2.DIST_L2, 3)
    return np.asarray(motion_map * np.interp(distances, _FADE, (1, 0)) + 0.5, np.uint8)


def _is_near(relative: np.ndarray) -> Mask:
    return np.asarray(relative.real - 1 > np.abs(relative.imag), bool)


def _relative(flow: Flow) -> np.ndarray | None:
    """Each vector over the background's, as complex numbers. None if the background is still."""
    vectors = np.ascontiguousarray(flow).view(np.complex64)[..., 0]
    return None if has_still_background(flow) else vectors * (1 / complex(*background_velocity(flow)))
