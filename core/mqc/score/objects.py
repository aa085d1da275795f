"""How well a flow shows each object: the S-measure of its motion map, close up and without the other objects."""

import cv2
import numpy as np

from mqc.imaging.arrays import Labels, Map
from mqc.imaging.geometry import Box, Size
from mqc.imaging.regions import nearest_labels, numbers_in
from mqc.score.metrics import unstretched_s_measure

_MARGIN = 1.0
"""Of the object's size, on each side."""


def object_scores(motion_map: Map, labels: Labels) -> dict[int, float]:
    """Both have the same size. Pixels that lie nearer to another object don't count."""
    nearest, scores = nearest_labels(labels)[0], {}
    for number in numbers_in(labels):
        own = labels == number
        around = Box(*cv2.boundingRect(own.view(np.uint8))).grown(_MARGIN).within(Size.of(labels)).slices
        scores[number] = unstretched_s_measure(motion_map[around], own[around], nearest[around] != number)
    return scores
