"""Steps 2 to 4: clustering a shot's regions by their look, and telling the salient clusters by their motion."""

import cv2
import numpy as np
from numpy.typing import NDArray

from mqc.imaging.arrays import Floats, Mask

CLUSTERS = 8
_DROP = 2
_LEAST_MOTION = 0.25
_ITERATIONS = 30


def in_salient_clusters(looks: Floats, motions: Floats, seed: int) -> Mask:
    """For each region, from `looks` (N, C) and `motions` (N,)."""
    labels = _k_means(looks, seed)
    means = {label: float(motions[labels == label].mean()) for label in np.unique(labels)}
    salient, last = [], 0.0
    for label in sorted(means, key=means.__getitem__, reverse=True):
        if means[label] < _LEAST_MOTION or _DROP * means[label] <= last:
            break
        salient.append(label)
        last = means[label]
    return np.isin(labels, salient)


def _k_means(looks: Floats, seed: int) -> NDArray[np.intp]:
    if len(looks) <= CLUSTERS:
        return np.arange(len(looks))
    cv2.setRNGSeed(seed)  # It holds for this thread alone.
    criteria = (cv2.TERM_CRITERIA_MAX_ITER, _ITERATIONS, 0)
    labels = cv2.kmeans(looks, CLUSTERS, np.empty(0), criteria, 3, cv2.KMEANS_PP_CENTERS)[1]
    return np.asarray(labels.ravel(), np.intp)
