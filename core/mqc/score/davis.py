"""DAVIS's two measures (Perazzi et al. 2016), by the definitions of its 2017 evaluation package."""

import math

import cv2
import numpy as np

from mqc.imaging.arrays import Mask
from mqc.imaging.geometry import Box, Size

_TOLERANCE = 0.008
"""Of the picture's diagonal."""


def region_similarity(prediction: Mask, truth: Mask) -> float:
    """J: the intersection over the union, and 1 where both are empty."""
    union = np.count_nonzero(prediction | truth)
    return np.count_nonzero(prediction & truth) / union if union else 1.0


def boundary_accuracy(prediction: Mask, truth: Mask) -> float:
    """F: the harmonic mean of the share of each contour that lies near the other."""
    tolerance = math.ceil(_TOLERANCE * math.hypot(*truth.shape))
    left, top, width, height = cv2.boundingRect((prediction | truth).view(np.uint8))
    around = Box(left - 1, top - 1, width + 2, height + 2).within(Size.of(truth)).slices
    found, true = _boundary(prediction[around]), _boundary(truth[around])
    if not found.any() or not true.any():
        return float(found.any() == true.any())
    precision, recall = _share_near(found, true, tolerance), _share_near(true, found, tolerance)
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _boundary(mask: Mask) -> Mask:
    """The pixels that differ from their neighbor to the right, below, or both. The picture's edge is no boundary."""
    padded = np.pad(mask, ((0, 1), (0, 1)), "edge")
    return np.asarray((mask ^ padded[:-1, 1:]) | (mask ^ padded[1:, :-1]) | (mask ^ padded[1:, 1:]), bool)


def _share_near(contour: Mask, other: Mask, tolerance: int) -> float:
    distances = cv2.distanceTransform((~other).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return float((distances[contour] <= tolerance).mean())
