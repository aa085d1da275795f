"""Maps of numbered regions."""

from collections.abc import Mapping

import cv2
import numpy as np

from mqc.imaging.arrays import Floats, Labels, Mask
from mqc.imaging.geometry import Size


def pieces_of(mask: Mask) -> Labels:
    return np.asarray(cv2.connectedComponents(mask.view(np.uint8))[1], np.uint16)


def numbers_in(labels: Labels) -> list[int]:
    return np.flatnonzero(np.bincount(labels[labels > 0])).tolist()


def renumbered(labels: Labels, numbers: Mapping[int, int]) -> Labels:
    """A region without a new number goes."""
    table = [numbers.get(old, 0) for old in range(int(labels.max()) + 1)]
    return labels if table == list(range(len(table))) else np.array(table, np.uint16).take(labels)


def nearest_labels(labels: Labels) -> tuple[Labels, Floats]:
    """For each pixel, the nearest region's number, and how far off it is."""
    distances, nearest = cv2.distanceTransformWithLabels(
        (labels == 0).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    table = np.zeros(int(nearest.max()) + 1, np.uint16)
    table[nearest[labels > 0]] = labels[labels > 0]
    return table[np.asarray(nearest, np.intp)], np.asarray(distances, np.float32)


def resize_labels(labels: Labels, size: Size) -> Labels:
    return np.asarray(cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT), np.uint16)
