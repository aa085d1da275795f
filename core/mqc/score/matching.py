"""J and F for each true object, as DAVIS 2017's unsupervised task has them (Caelles et al. 2019)."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mqc.imaging.arrays import Mask
from mqc.score.davis import boundary_accuracy, region_similarity

_NONE = 0


class ObjectMatch(NamedTuple):
    true: int
    """Counted from 1, in the order of the masks' own numbers."""
    found: int | None
    j: float
    f: float


def match_objects(frames: Iterable[tuple[NDArray[Any], NDArray[Any], Mask | None]]) -> list[ObjectMatch]:
    """Each frame has the found numbers, the true ones and the void.

    Objects are paired for the whole sequence, one to one, for the greatest sum of J and F. A frame that shows
    neither of a pair counts as 1, and objects that are left over cost nothing.
    """
    from scipy.optimize import linear_sum_assignment  # Late, as it is slow to import.

    sums: dict[tuple[int, int], NDArray[np.float64]] = defaultdict(lambda: np.zeros(2))
    seen: tuple[dict[int, set[int]], ...] = defaultdict(set), defaultdict(set)
    count = 0
    for count, (found, true, void) in enumerate(frames, 1):
        masks = [_masks(numbers if void is None else numbers * ~void) for numbers in (true, found)]
        for own, frames_of in zip(masks, seen, strict=True):
            for number in own:
                frames_of[number].add(count)
        for (first, truth), (second, mask) in product(masks[0].items(), masks[1].items()):
            sums[first, second] += region_similarity(mask, truth), boundary_accuracy(mask, truth)
    trues, founds = sorted(seen[0]), sorted(seen[1])
    founds += [_NONE] * (len(trues) - len(founds))
    means = np.zeros((len(trues), len(founds), 2))
    for (row, first), (column, second) in product(enumerate(trues), enumerate(founds)):
        means[row, column] = (sums[first, second] + count - len(seen[0][first] | seen[1][second])) / count
    pairs = zip(*linear_sum_assignment(means.sum(2), maximize=True), strict=True)
    return [ObjectMatch(int(row) + 1, founds[column] or None, *means[row, column].tolist()) for row, column in pairs]


def _masks(numbers: NDArray[Any]) -> dict[int, Mask]:
    return {number: numbers == number for number in np.unique(numbers[numbers > 0]).tolist()}
