"""Choosing the device, and the precision that suits it."""

import os
from contextlib import AbstractContextManager, nullcontext

import torch

from mqc.errors import ModelError

PRECISION_VARIABLE = "MQC_PRECISION"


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


def has_bf16(device: torch.device) -> bool:
    """In hardware, unless the user asks for a precision. Emulated, it is slower than fp32."""
    if asked := os.environ.get(PRECISION_VARIABLE):
        if asked not in ("fp32", "bf16"):
            raise ModelError(f"{PRECISION_VARIABLE} is {asked!r}, and must be fp32 or bf16.")
        return asked == "bf16"
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def precision_of(device: torch.device) -> torch.dtype:
    return torch.bfloat16 if has_bf16(device) else torch.float32


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """For the saliency networks' layers. Flow, coordinates and scores stay outside it."""
    return torch.autocast(device.type, torch.bfloat16) if has_bf16(device) else nullcontext()
