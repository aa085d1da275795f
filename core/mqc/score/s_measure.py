"""The structure measure (Fan et al. 2017; Eq. 12), batched, on any device, and never NaN."""

import torch
from torch import Tensor

_EPSILON = 2.0**-52


def s_measure(predictions: Tensor, references: Tensor) -> Tensor:
    """uint8 predictions and bool references, both (B, H, W), to (B,) float64 on the CPU.

    Each prediction is stretched to 0…1 first, as the benchmarks do. The sums over pixels are integers: the
    measure jumps where a variance is exactly zero, and floats would make that depend on the device.
    """
    low, high = predictions.amin((1, 2), keepdim=True), predictions.amax((1, 2), keepdim=True)
    varies = high > low
    sums = _quadrant_sums((predictions - low * varies).int(), references).cpu().double()
    return from_sums(sums, torch.where(varies, high - low, 255).flatten().cpu().double())


def from_sums(sums: Tensor, span: Tensor) -> Tensor:
    """`sums` is as `_quadrant_sums` gives it, and `span` (B,) is the value that stands for 1."""
    count, marked, total, squares, inside, inside_squares = sums.sum(2).unbind(1)
    unmarked, outside = count - marked, total - inside
    on_object = _object_term(marked, inside / span, _spread(marked, inside, inside_squares) / span**2)
    off_spread = _spread(unmarked, outside, squares - inside_squares) / span**2
    off_object = _object_term(unmarked, unmarked - outside / span, off_spread)
    by_object = (marked * on_object + unmarked * off_object) / count
    by_region = (sums[:, 0] * _similarity(sums, span[:, None])).sum(1) / count

    mean = total / span / count
    score = ((by_object + by_region) / 2).clamp(min=0)
    return torch.where(marked == 0, 1 - mean, torch.where(unmarked == 0, mean, score))


def _quadrant_sums(values: Tensor, references: Tensor) -> Tensor:
    """(B, 6, 4): for each quadrant about the object's centroid, Σ1, Σg, Σp, Σp², Σpg and Σp²g."""
    top, left = _before_centroid(references.sum(2)), _before_centroid(references.sum(1))
    marks = references.int()
    inside = values * marks
    halves = []
    for moment in (torch.ones_like(marks), marks, values, values * values, inside, inside * values):
        on_left = (moment * left[:, None]).sum(2, dtype=torch.int32)
        halves.append(torch.stack([on_left, moment.sum(2, dtype=torch.int32) - on_left], 1))
    rows = torch.stack(halves, 1).long()
    upper = (rows * top[:, None, None]).sum(3)
    return torch.cat([upper, rows.sum(3) - upper], 2)


def _before_centroid(counts: Tensor) -> Tensor:
    """Which rows or columns lie before the split at floor(mean + 0.5) + 1, as in the original."""
    positions = torch.arange(counts.shape[1], device=counts.device)
    total = counts.sum(1, keepdim=True).clamp(min=1)
    return (positions <= (2 * (counts * positions).sum(1, keepdim=True) + total) // (2 * total)).int()


def _spread(count: Tensor, total: Tensor, squares: Tensor) -> Tensor:
    """The sample variance."""
    return (count * squares - total * total).clamp(min=0) / (count * (count - 1)).clamp(min=1)


def _object_term(count: Tensor, total: Tensor, variance: Tensor) -> Tensor:
    mean = total / count.clamp(min=1)
    return 2 * mean / (mean * mean + 1 + variance.sqrt() + _EPSILON)


def _similarity(sums: Tensor, span: Tensor) -> Tensor:
    count, marked, total, squares, inside, _ = sums.unbind(1)
    x, y = total / span / count.clamp(min=1), marked / count.clamp(min=1)
    covariance = (count * inside - total * marked) / span / (count * (count - 1)).clamp(min=1)
    variances = _spread(count, total, squares) / span**2 + _spread(count, marked, marked)
    alpha, beta = 4 * x * y * covariance, (x * x + y * y) * variances
    return torch.where(alpha != 0, alpha / (beta + _EPSILON), (beta == 0).double())
