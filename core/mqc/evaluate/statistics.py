"""How sure a gain is, and how well one score ranks another."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_RESAMPLES = 10_000


def gain_interval(gains: Sequence[float]) -> tuple[float, float] | None:
    """The 95% interval of the mean of paired differences, one a sequence, by a seeded percentile bootstrap."""
    if len(gains) < 2:
        return None
    random, values = np.random.default_rng(0), np.array(gains)
    means = [random.choice(values, (100, len(values))).mean(1) for _ in range(_RESAMPLES // 100)]
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)


def rank_correlation(first: Sequence[float], second: Sequence[float]) -> float | None:
    """Spearman's. None if either never varies."""
    if len(set(first)) < 2 or len(set(second)) < 2:
        return None
    return float(np.corrcoef(_ranks(first), _ranks(second))[0, 1])


def _ranks(values: Sequence[float]) -> NDArray[np.float64]:
    """Ties share their mean rank."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - (counts - 1) / 2)[places], np.float64)
