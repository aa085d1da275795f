"""Finer edges than SAM draws. Its grid has at most 128 cells a side, whatever it is shown."""

import cv2
import numpy as np
from numpy.typing import NDArray

from mqc.imaging.arrays import Floats, Picture
from mqc.imaging.geometry import Size, resize

# Chosen on DAVIS train.
_WINDOW = (11, 11)
_LEAST_VARIANCE = 0.004
_STRENGTH = 1.3


def sharpened(logits: Floats) -> Floats:
    """On SAM's own grid, where a thin limb or gap is one faint cell."""
    bounded = logits.clip(-20, 20)
    return np.asarray(2 * bounded - cv2.GaussianBlur(bounded, (0, 0), 1), np.float32)


def along_color_edges(logits: Floats, picture: Picture, size: Size) -> Floats:
    """It adds the detail that a guided filter (He et al. 2010) finds, without that filter's blur."""

    def mean(values: NDArray[np.floating]) -> Floats:
        return np.asarray(cv2.blur(values, _WINDOW), np.float32)

    logits = resize(logits, size)
    local, detail = mean(logits), np.zeros_like(logits)
    for channel in np.moveaxis(np.asarray(resize(picture, size) / np.float32(255), np.float32), 2, 0):
        average = mean(channel)
        slope = (mean(channel * logits) - average * local) / (mean(channel**2) - average**2 + _LEAST_VARIANCE)
        detail += mean(slope) * channel - mean(slope * average)
    return np.asarray(logits + _STRENGTH / 3 * detail, np.float32)
