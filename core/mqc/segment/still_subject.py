"""Whether a frame in which nothing moves has a clear subject. In mere scenery, the color model marks something too."""

import numpy as np

from mqc.imaging.arrays import Map
from mqc.imaging.geometry import Size, resize
from mqc.score.confidence import confidence
from mqc.score.davis import region_similarity

# Set on frames of DAVIS train, and on the background beside their objects.
_LEAST_CONFIDENCE = 0.9
_LEAST_OVERLAP = 0.7
_LEAST_AREA = 0.005
_BORDER = 0.15


def shows_a_subject(whole: Map, close_up: Map) -> bool:
    """From the color model's two looks: it must be sure, see the same thing in both, and not at the picture's edge."""
    marked = whole > 127
    if marked.mean() < _LEAST_AREA or confidence(whole) < _LEAST_CONFIDENCE:
        return False
    center = (np.argwhere(marked).mean(0) + 0.5) / marked.shape
    same = region_similarity(marked, resize(close_up, Size.of(whole)) > 127) >= _LEAST_OVERLAP
    return same and bool(np.abs(center - 0.5).max() <= 0.5 - _BORDER)
