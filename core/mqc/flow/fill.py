"""Carrying a flow's trusted vectors into the gaps between them."""

import torch
from torch import Tensor
from torch.nn import functional

from mqc.imaging.tensors import box_blur, rescale


def fill(values: Tensor, weights: Tensor, smoothness: float) -> Tensor:
    """Push-pull interpolation of (B, C, H, W), by weights (B, 1, H, W).

    Where the weights nearby are well under `smoothness`, the values come from farther away.
    """
    levels = [torch.cat([values * weights, weights], 1)]
    while min(levels[-1].shape[2:]) > 1:
        levels.append(functional.avg_pool2d(box_blur(levels[-1], 1), 2, ceil_mode=True))
    total = levels.pop().sum((2, 3), keepdim=True)
    filled = total[:, :-1] / (total[:, -1:] + 1e-12)
    for depth, level in reversed(list(enumerate(levels))):
        coarser = smoothness / 2**depth
        filled = (level[:, :-1] + coarser * rescale(filled, level.shape[2:])) / (level[:, -1:] + coarser)
    return filled
