"""The Middlebury color wheel (Baker et al. 2011): hue is direction and saturation is speed."""

import math

import numpy as np

from mqc.arrays import Floats, Flow, Picture
from mqc.flow.field import REFERENCE_AREA, magnitude
from mqc.geometry import Size

MIN_SCALE = 0.5
"""Without a least scale, the faintest flow would fill the picture with color."""
_UNKNOWN = 1e8
_TABLE_STEPS = 32


def _color_table() -> Floats:
    """Distance from white for each direction."""
    corners = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 1, 1], [0, 0, 1], [1, 0, 1], [1, 0, 0]]) * 255
    stops = np.cumsum([0, 15, 6, 4, 11, 13, 6])
    # The trainers' wheels span 54 of the 55 steps, so ours does too.
    positions = np.linspace(0, 54, 54 * _TABLE_STEPS + 1)
    return 255 - np.stack([np.interp(positions, stops, channel) for channel in corners.T], 1).astype(np.float32)


_TABLE = _color_table()


def least_scale(grid: Size) -> float:
    return MIN_SCALE * math.sqrt(grid.area / REFERENCE_AREA)


def flow_picture(flow: Flow, scale: float | None = None) -> Picture:
    """Full color is at `scale`, by default the field's largest magnitude. Unknown vectors (NaN or huge) are white."""
    # Adding zero turns −0.0 into 0.0, which lies on the other side of the wheel's seam.
    flow = np.where(np.abs(flow) < _UNKNOWN, flow, np.float32(0)) + np.float32(0)
    speed = magnitude(flow)
    scale = scale or max(float(speed.max()), least_scale(Size.of(flow)))
    turn = (np.arctan2(-flow[..., 1], -flow[..., 0]) / np.float32(np.pi) + 1) / 2
    colors = _TABLE.take((turn * (len(_TABLE) - 1) + 0.5).astype(np.intp), axis=0)
    return np.asarray(255 - colors * np.minimum(speed / scale, 1)[..., None], np.uint8)
