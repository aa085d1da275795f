"""How a frame differs from the background that the frames around it show, if the camera is fixed or pans slowly."""

from collections.abc import Sequence

import cv2
import numpy as np
from cv2.typing import MatLike

from mqc.imaging.arrays import Map, Mask, Picture
from mqc.imaging.geometry import Size, resize

REACH = 12
OFFSETS = tuple(offset for offset in range(-REACH, REACH + 1, 3) if offset)
"""The frames that are compared. Nearer ones would still show the object in its place."""
AREA = 256 * 144
STEPS_A_GRAY_LEVEL = 4
_LEAST_FRAMES = 3
_CORNERS, _LEAST_CORNERS = 100, 8
_ALIGNMENT_ERROR = 0.5
_SURROUNDINGS, _CHANGE_FACTOR, _LEAST_CHANGE = 31, 4, 3


def small_gray(picture: Picture) -> Map:
    size = Size.of(picture).with_area(AREA, min_side=16)
    return resize(np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8), size)


def deviation(gray: Map, others: Sequence[Map]) -> Map:
    """Each pixel's median difference from the `others`, once they are aligned. It is 255 all over if few can be."""
    corners = cv2.goodFeaturesToTrack(gray, _CORNERS, qualityLevel=0.005, minDistance=10)
    aligned = [each for other in others if (each := _aligned(other, gray, corners)) is not None]
    if len(aligned) < _LEAST_FRAMES:
        return np.full_like(gray, 255)
    # The lower median, so that it holds where half of the frames lie beyond a cut.
    median = np.sort([cv2.absdiff(gray, each) for each in aligned], axis=0, kind="stable")[(len(aligned) - 1) // 2]
    return np.asarray(
        cv2.convertScaleAbs(cv2.blur(median.astype(np.float32), (3, 3)), alpha=STEPS_A_GRAY_LEVEL), np.uint8
    )


def _aligned(other: Map, gray: Map, corners: MatLike | None) -> Map | None:
    """`other`, shifted, turned and scaled onto `gray`, which has the `corners`."""
    if corners is None:
        return None
    moved, found, _ = cv2.calcOpticalFlowPyrLK(gray, other, corners, corners.copy(), winSize=(11, 11))
    if np.count_nonzero(followed := found[:, 0] > 0) < _LEAST_CORNERS:
        return None
    matrix, _ = cv2.estimateAffinePartial2D(
        moved[followed], corners[followed], ransacReprojThreshold=_ALIGNMENT_ERROR, maxIters=100
    )
    if matrix is None:
        return None
    return np.asarray(cv2.warpAffine(other, matrix, Size.of(gray), borderMode=cv2.BORDER_REPLICATE), np.uint8)


def changes(deviations: Map) -> Mask:
    """Where a frame differs far more than it does round there, as water and leaves differ all over."""
    usual = cv2.medianBlur(deviations, _SURROUNDINGS).astype(np.int16)
    return np.asarray(deviations > _CHANGE_FACTOR * usual + _LEAST_CHANGE * STEPS_A_GRAY_LEVEL, bool)
