"""Batches of pictures as tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional


def to_batch(images: Sequence[NDArray[Any]] | NDArray[Any], device: torch.device) -> Tensor:
    """Arrays of (H, W, C) to one tensor of (B, C, H, W), with their type kept."""
    return torch.from_numpy(np.array(images)).to(device).permute(0, 3, 1, 2)


def rescale(images: Tensor, shape: tuple[int, ...]) -> Tensor:
    """(B, C, H, W) to (B, C, *shape), bilinear, and filtered when it shrinks."""
    if images.shape[-2:] == shape:
        return images
    shrinks = shape[0] * shape[1] < images.shape[-2] * images.shape[-1]
    return functional.interpolate(images, shape, mode="bilinear", antialias=shrinks)
