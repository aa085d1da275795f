"""Choosing the device, and moving pictures onto it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mqc.errors import ModelError


def resolve_device(name: str) -> torch.device:
    """`auto` prefers CUDA, then MPS. A device asked for by name is never replaced by another."""
    usable = ["cpu"]
    if torch.backends.mps.is_available():
        usable.insert(0, "mps")
    if torch.cuda.is_available():
        usable[:0] = ["cuda", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if name == "auto":
        return torch.device(usable[0])
    if name not in usable:
        raise ModelError(f"The device {name!r} isn't available here. Choose from: auto, {', '.join(usable)}.")
    return torch.device(name)


def to_batch(images: Sequence[NDArray[Any]] | NDArray[Any], device: torch.device) -> Tensor:
    """Arrays of (H, W, C) to one tensor of (B, C, H, W), with their type kept."""
    return torch.from_numpy(np.array(images)).to(device).permute(0, 3, 1, 2)
