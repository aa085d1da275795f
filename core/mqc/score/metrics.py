"""The paper's three metrics (Eq. 10 to 12), as the DAVSOD toolbox computes them, together with DAVIS's two."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mqc.imaging.arrays import Map, Mask
from mqc.imaging.picture_files import histogram
from mqc.score.davis import boundary_accuracy, region_similarity

_BETA_SQUARED = 0.3


@dataclass(frozen=True)
class Metrics:
    s_measure: float
    mae: float
    f_curve: NDArray[np.float64]
    """The F-measure at each of 256 thresholds. Curves are averaged first, and the maximum is taken last."""
    j: float
    f: float
    empty: float = 0
    """The share of true masks that are empty. Each has an F-measure of 0, whatever its map."""

    @property
    def max_f(self) -> float:
        return float(self.f_curve.max())

    @classmethod
    def mean(cls, parts: Sequence["Metrics"]) -> "Metrics":
        return cls(
            s_measure=float(np.mean([part.s_measure for part in parts])),
            mae=float(np.mean([part.mae for part in parts])),
            f_curve=np.mean([part.f_curve for part in parts], axis=0),
            j=float(np.mean([part.j for part in parts])),
            f=float(np.mean([part.f for part in parts])),
            empty=float(np.mean([part.empty for part in parts])),
        )


def measure(prediction: Map, mask: Mask, void: Mask | None = None) -> Metrics:
    """The paper's metrics stretch the prediction to 0…1, and follow from each quadrant's histograms.

    J and F cut it at half as it is. Pixels in `void`, which lies outside the mask, count nowhere.
    """
    counts = _quadrant_histograms(prediction, mask, void)
    everywhere, on_object = counts.sum(0)
    low, high = np.flatnonzero(everywhere)[[0, -1]] if np.count_nonzero(everywhere) > 1 else (0, 255)
    levels = ((np.arange(256) / 255 - low / 255) / (high / 255 - low / 255)).clip(0, 1)
    error = (on_object * (1 - levels) + (everywhere - on_object) * levels).sum() / everywhere.sum()

    stretched = (levels * 255).astype(np.uint8)
    hits, claimed = (np.bincount(stretched, each, 256)[::-1].cumsum() for each in (on_object, everywhere))
    precision, recall = hits / np.maximum(claimed, 1), hits / max(hits[-1], 1)
    f_curve = (1 + _BETA_SQUARED) * precision * recall / np.maximum(_BETA_SQUARED * precision + recall, 1e-12)
    structure = _s_measure(counts, np.arange(256) - low, int(high - low))
    found = prediction > 127 if void is None else (prediction > 127) & ~void
    j, f = region_similarity(found, mask), boundary_accuracy(found, mask)
    return Metrics(structure, float(error), f_curve, j, f, empty=float(not on_object.any()))


def unstretched_s_measure(prediction: Map, mask: Mask, void: Mask) -> float:
    """For a part of a map, in which stretching would turn a faint trace into an object."""
    return _s_measure(_quadrant_histograms(prediction, mask, void), np.arange(256), 255)


def _quadrant_histograms(prediction: Map, mask: Mask, void: Mask | None) -> NDArray[np.int64]:
    """For each quadrant, of all its pixels that count and of the mask's."""
    rows, columns = (_halves(np.count_nonzero(mask, axis)) for axis in (1, 0))
    quadrants = [(down, across) for down in rows for across in columns if mask[down, across].size]
    counted = [histogram(prediction[part], None if void is None else ~void[part]) for part in quadrants]
    return np.stack([counted, [histogram(prediction[part], mask[part]) for part in quadrants]], 1)


def _halves(counts: NDArray[np.intp]) -> tuple[slice, slice]:
    """Split at floor(mean + 0.5) + 1, as in the original."""
    total = max(int(counts.sum()), 1)
    split = (2 * int(counts @ np.arange(len(counts))) + total) // (2 * total) + 1
    return slice(split), slice(split, None)


def _s_measure(counts: NDArray[np.int64], values: NDArray[np.int64], span: int) -> float:
    import torch  # Late, so that a window can be up before torch is.

    from mqc.score.s_measure import from_sums

    everywhere, inside = (counts @ np.stack([values**0, values, values**2], 1)).transpose(1, 2, 0)
    sums = np.stack([everywhere[0], inside[0], *everywhere[1:], *inside[1:]])
    return float(from_sums(torch.from_numpy(sums)[None].double(), torch.tensor([float(span)], dtype=torch.float64)))
