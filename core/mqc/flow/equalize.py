"""The paper's brightness equalization (section 5.2.1). It names no method; this is histogram equalization."""

import torch
from torch import Tensor

from mqc.imaging.tensors import luma


def equalize(frames: Tensor) -> Tensor:
    """(B, 3, H, W) uint8. Each frame's brightness is spread evenly over 0…255, and its color differences stay."""
    brightness = luma(frames)
    levels = brightness.round().long().flatten(1)
    counts = brightness.new_zeros(len(frames), 256).scatter_add_(1, levels, torch.ones_like(brightness).flatten(1))
    ranks = (counts.cumsum(1) - counts / 2) * (255 / levels.shape[1])
    return (frames + (ranks.gather(1, levels).view_as(brightness) - brightness)).round().clamp(0, 255).to(torch.uint8)
