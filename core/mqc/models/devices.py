"""Choosing a device that works, and the precision that suits it."""

import os
import re
from contextlib import AbstractContextManager, nullcontext
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from mqc.errors import ModelError
from mqc.models.nvidia import find_card, remedy
from mqc.threads import thread_count

PRECISION_VARIABLE = "MQC_PRECISION"
# A library that can't make its handle has found no room for it, whichever status it gives.
_LACK_OF_MEMORY = re.compile(r"out of memory|ALLOC(ATION)?_FAILED|(cublas|cusolverDn)Create")


def resolve_device(name: str) -> torch.device:
    """`auto` takes the first of CUDA, MPS and the CPU that works. A device asked for by name is never replaced."""
    if name == "auto":
        return torch.device(next(each for each in _present() if failure_of(each) is None))
    if name not in _present():
        problem = f"The device {name!r} isn't available here. Choose from: auto, {', '.join(_present())}."
    elif failure := failure_of(name):
        problem = f"The device {name} fails a small test ({failure}). Use --device cpu."
    else:
        return torch.device(name)
    raise ModelError(f"{problem} {advice}" if name.startswith("cuda") and (advice := nvidia_advice()) else problem)


def _present() -> list[str]:
    cuda = ["cuda", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    return [*(cuda if torch.cuda.is_available() else ()), *["mps"] * torch.backends.mps.is_available(), "cpu"]


@cache
def failure_of(name: str) -> str | None:
    """torch lists a card even if it has no kernels for it, so only a computation proves a device."""

    def computed(device: str) -> Tensor:
        image = torch.linspace(0, 1, 64, device=device).view(1, 1, 8, 8)
        return functional.conv2d(image @ image, image[..., :3, :3]).cpu()

    try:
        return None if torch.allclose(computed(name), computed("cpu"), rtol=0.01) else "its result is wrong"
    except (RuntimeError, AssertionError) as error:  # A build without CUDA asserts.
        return str(error).partition("\n")[0]


def is_lack_of_memory(message: str) -> bool:
    """Only torch's own allocator has an error type for it. MPS, cuBLAS, cuSOLVER and cuDNN each have their words."""
    return _LACK_OF_MEMORY.search(message) is not None


def nvidia_advice() -> str | None:
    """What to do, if the machine has an NVIDIA card and torch can use none. Hiding the cards is no fault."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return None
    failures = [failure_of(name) for name in _present() if name.startswith("cuda")]
    if None in failures:
        return None
    if any(is_lack_of_memory(each) for each in failures if each):
        return "The GPU's memory is full, so it isn't used. Stop what fills it (see nvidia-smi), and start again."
    return remedy(card) if (card := find_card()) else None


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        kind = torch.cuda.get_device_name(device)
    else:
        kind = "Apple GPU" if device.type == "mps" else f"{thread_count()} thread{'s' * (thread_count() > 1)}"
    return f"{device} ({kind}, {'bf16' if has_bf16(device) else 'fp32'})"


def free_memory(device: torch.device) -> int:
    """Of a GPU, in bytes, with what torch holds in reserve."""
    if device.type == "mps":
        return torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory()
    reserve = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + reserve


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
