"""The benchmarks' three metrics (Eq. 10 to 12), as the DAVSOD toolbox computes them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from mqc.arrays import Map, Mask
from mqc.score.s_measure import s_measure

_BETA_SQUARED = 0.3


@dataclass(frozen=True)
class Metrics:
    s_measure: float
    mae: float
    f_curve: NDArray[np.float64]
    """The F-measure at each of 256 thresholds. Curves are averaged first, and the maximum is taken last."""

    @property
    def max_f(self) -> float:
        return float(self.f_curve.max())

    @classmethod
    def mean(cls, parts: Sequence["Metrics"]) -> "Metrics":
        return cls(
            s_measure=float(np.mean([part.s_measure for part in parts])),
            mae=float(np.mean([part.mae for part in parts])),
            f_curve=np.mean([part.f_curve for part in parts], axis=0),
        )


def measure(prediction: Map, mask: Mask) -> Metrics:
    """The prediction is stretched to 0…1 first."""
    levels = np.arange(256) / 255
    low, high = levels[prediction.min()], levels[prediction.max()]
    if high > low:
        levels = ((levels - low) / (high - low)).clip(0, 1)
    on_object = np.bincount(prediction[mask], minlength=256)
    everywhere = np.bincount(prediction.ravel(), minlength=256)
    error = (on_object * (1 - levels) + (everywhere - on_object) * levels).sum() / mask.size

    stretched = (levels * 255).astype(np.uint8)
    hits, claimed = (np.bincount(stretched, counts, 256)[::-1].cumsum() for counts in (on_object, everywhere))
    precision, recall = hits / np.maximum(claimed, 1), hits / max(hits[-1], 1)
    f_curve = (1 + _BETA_SQUARED) * precision * recall / np.maximum(_BETA_SQUARED * precision + recall, 1e-12)
    score = s_measure(torch.tensor(prediction)[None], torch.tensor(mask)[None])
    return Metrics(float(score), float(error), f_curve)
