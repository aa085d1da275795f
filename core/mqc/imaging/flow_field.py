"""Arithmetic on flow fields."""

from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from mqc.imaging.arrays import Floats, Flow
from mqc.imaging.geometry import Scalar, Size, resize

REFERENCE_AREA = 448 * 256
"""Thresholds on flow are in pixels of a frame with this area, whatever the footage's size."""


def resize_flow(flow: Flow, size: Size) -> Flow:
    """Resamples the field and scales its vectors to the new grid's pixels."""
    old = Size.of(flow)
    return resize(scaled(flow, size.width / old.width, size.height / old.height), size)


def scaled(flow: Flow, across: float, down: float) -> Flow:
    """NumPy is slow on an axis of two."""
    return np.asarray(cv2.transform(flow, np.diag([across, down])), np.float32)


def magnitude(flow: Flow) -> Floats:
    """Not OpenCV's, whose last bit depends on where the array lies in memory."""
    squares = np.square(flow, dtype=np.float32)
    return np.asarray(np.sqrt(squares[..., 0] + squares[..., 1]), np.float32)


def warp(image: NDArray[Scalar], flow: Flow) -> NDArray[Scalar]:
    """The partner's `image`, pulled back onto the frame that the flow starts from."""
    height, width = flow.shape[:2]
    x, y = (
        flow[..., 0] + np.arange(width, dtype=np.float32),
        flow[..., 1] + np.arange(height, dtype=np.float32)[:, None],
    )
    return cast(NDArray[Scalar], cv2.remap(cast(Any, image), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
