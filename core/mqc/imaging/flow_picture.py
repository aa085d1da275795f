"""The Middlebury color wheel (Baker et al. 2011): hue is direction and saturation is speed."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from mqc.imaging.arrays import Flow, Picture
from mqc.imaging.flow_field import REFERENCE_AREA, magnitude
from mqc.imaging.geometry import Size

MIN_SCALE = 0.5
"""Without a least scale, the faintest flow would fill the picture with color."""
_UNKNOWN = 1e8
_WILD_SHARE, _HEADROOM = 0.01, 1.5
_TABLE_STEPS = 32


def _color_table() -> NDArray[np.uint8]:
    """Distance from white for each direction."""
    corners = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 1, 1], [0, 0, 1], [1, 0, 1], [1, 0, 0]]) * 255
    stops = np.cumsum([0, 15, 6, 4, 11, 13, 6])
    # The trainers' wheels span 54 of the 55 steps, so ours does too.
    positions = np.linspace(0, 54, 54 * _TABLE_STEPS + 1)
    return np.asarray(
        np.rint(255 - np.stack([np.interp(positions, stops, channel) for channel in corners.T], 1)), np.uint8
    )


_TABLE = _color_table()


def least_scale(grid: Size) -> float:
    return MIN_SCALE * math.sqrt(grid.area / REFERENCE_AREA)


def full_speed(flow: Flow) -> float:
    """The speed that gets full color: the largest, unless a few wild vectors would wash out all the others."""
    speeds = magnitude(flow)
    return min(float(speeds.max()), _HEADROOM * float(np.quantile(speeds[::4, ::4], 1 - _WILD_SHARE)))


def flow_picture(flow: Flow, scale: float | None = None) -> Picture:
    """Full color is at `scale`, by default the field's largest magnitude. Unknown vectors (NaN or huge) are white."""
    if not -_UNKNOWN < flow.min() <= flow.max() < _UNKNOWN:
        flow = np.where(np.abs(flow) < _UNKNOWN, flow, np.float32(0))
    across, down = cv2.split(flow)
    speed, turn = cv2.cartToPolar(across, down)
    scale = scale or max(float(speed.max()), least_scale(Size.of(flow)))
    places = (turn * np.float32((len(_TABLE) - 1) / (2 * np.pi)) + np.float32(0.5)).astype(np.intp)
    strength = cv2.convertScaleAbs(speed, alpha=255 / scale)
    tint = cv2.multiply(_TABLE.take(places, axis=0, mode="clip"), cv2.merge([strength] * 3), scale=1 / 255)
    return np.asarray(cv2.bitwise_not(tint), np.uint8)
