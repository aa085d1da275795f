"""Choosing the device."""

import torch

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
