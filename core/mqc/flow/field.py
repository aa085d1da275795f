"""Arithmetic on flow fields."""

import cv2
import numpy as np

from mqc.arrays import Floats, Flow
from mqc.geometry import Size, resize

REFERENCE_AREA = 448 * 256
"""Thresholds on flow are in pixels of a frame with this area, whatever the footage's size."""


def resize_flow(flow: Flow, size: Size) -> Flow:
    """Resamples the field and scales its vectors to the new grid's pixels."""
    old = Size.of(flow)
    return resize(flow * np.array([size.width / old.width, size.height / old.height], np.float32), size)


def magnitude(flow: Flow) -> Floats:
    return np.asarray(cv2.magnitude(*cv2.split(flow)), np.float32)
