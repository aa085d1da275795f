"""Step 7: the key frames, whose maps become pseudo-labels."""

from collections.abc import Mapping
from statistics import median

import cv2
import numpy as np

from mqc.imaging.arrays import Map
from mqc.progress import batches
from mqc.segment.cues import KeyFrame

WINDOW = 5
LEAST_SCORE = 0.6
_CLEAR_SCORE = 0.85


def key_frames(scores: Mapping[int, float]) -> list[KeyFrame]:
    """The best frame of each window, unless even that one disagrees with its motion map."""
    best = (max(window, key=scores.__getitem__) for window in batches(list(scores), WINDOW))
    return [KeyFrame(frame, scores[frame]) for frame in best if scores[frame] >= LEAST_SCORE]


def proves_an_object(scores: Mapping[int, float]) -> bool:
    """For a shot whose color maps never agree. Parallax passes for an object too, but only roughly and now and then."""
    keys = key_frames(scores)
    return median(scores.values()) >= LEAST_SCORE or median([key.score for key in keys] or [0]) >= _CLEAR_SCORE


def pseudo_label(saliency: Map) -> Map:
    return np.asarray(cv2.threshold(saliency, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)[1], np.uint8)
