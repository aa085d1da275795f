"""Batches of pictures as tensors."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional


def to_batch(images: Sequence[NDArray[Any]] | NDArray[Any], device: torch.device) -> Tensor:
    """Arrays of (H, W, C) to one tensor of (B, C, H, W), with their type kept."""
    return torch.from_numpy(np.array(images)).to(device).permute(0, 3, 1, 2)


def channel_values(like: Tensor, *values: float) -> Tensor:
    """(C, 1, 1) float32, on `like`'s device."""
    return _on_device(like.device, values)


@lru_cache(maxsize=256)
def _on_device(device: torch.device, values: tuple[float, ...]) -> Tensor:
    """Cached, since each copy to a GPU waits for all the work that is queued there."""
    with torch.inference_mode(False):
        return torch.tensor(values, dtype=torch.float32, device=device).view(-1, 1, 1)


def rescale(images: Tensor, shape: tuple[int, ...]) -> Tensor:
    """(B, C, H, W) to (B, C, *shape), bilinear, and filtered when it shrinks."""
    if images.shape[-2:] == shape:
        return images
    shrinks = shape[0] * shape[1] < images.shape[-2] * images.shape[-1]
    if shrinks and images.dtype == torch.bfloat16:  # A CPU has no such filter.
        images = images.float()
    if shrinks and images.requires_grad:  # MPS has no gradient for the filter, but has one for its matrices.
        down, across = (_filter_matrix(images.device, *sides) for sides in zip(images.shape[-2:], shape, strict=True))
        return down @ images @ across.T
    return functional.interpolate(images, shape, mode="bilinear", antialias=shrinks)


@lru_cache(maxsize=256)
def _filter_matrix(device: torch.device, length: int, wanted: int) -> Tensor:
    with torch.inference_mode(False):
        identity = torch.eye(length)[None, None]
        return functional.interpolate(identity, (wanted, length), mode="bilinear", antialias=True)[0, 0].to(device)


def rescale_frames(frames: Tensor, shape: tuple[int, ...]) -> Tensor:
    """`rescale` for uint8, which only the CPU takes as it is, and several times faster than floats."""
    if frames.is_cpu:
        return rescale(frames, shape)
    return rescale(frames.float(), shape).round().to(torch.uint8)


def rescale_flows(flows: Tensor, shape: tuple[int, ...]) -> Tensor:
    """(B, 2, H, W) to (B, 2, *shape), in the new grid's pixels."""
    return rescale(flows, shape) * channel_values(flows, shape[1] / flows.shape[3], shape[0] / flows.shape[2])


def normalize(frames: Tensor) -> Tensor:
    """(B, 3, H, W) RGB in 0…255 to ImageNet's statistics."""
    return (frames - channel_values(frames, 123.675, 116.28, 103.53)) / channel_values(frames, 58.395, 57.12, 57.375)


def luma(frames: Tensor) -> Tensor:
    """(B, 3, H, W) RGB to (B, 1, H, W) float32, by BT.601."""
    red, green, blue = frames.split(1, 1)  # type: ignore[no-untyped-call]
    return torch.add(red * 0.299, green, alpha=0.587).add_(blue, alpha=0.114).contiguous()


def sample(images: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """(B, C, H, W), read bilinearly at pixel positions (B, h, w). The border repeats outside."""
    height, width = images.shape[2:]
    grid = torch.stack([(x + 0.5) * (2 / width) - 1, (y + 0.5) * (2 / height) - 1], 3)
    return sample_grid(images, grid)


def sample_grid(images: Tensor, grid: Tensor) -> Tensor:
    """As `sample`, with (x, y) in −1…1."""
    if not images.is_mps:
        return functional.grid_sample(images, grid, padding_mode="border", align_corners=False)
    # Older MPS lacks border padding.
    limit = channel_values(images, 1 - 1 / images.shape[3], 1 - 1 / images.shape[2]).flatten()
    return functional.grid_sample(images, grid.clamp(-limit, limit), align_corners=False)


def pull(images: Tensor, flows: Tensor) -> Tensor:
    """The partners' `images`, warped back onto the frames that the flows start from."""
    height, width = flows.shape[2:]
    scale = channel_values(flows, 2 / images.shape[3], 2 / images.shape[2])
    grid = torch.addcmul(_pixel_grid(flows.device, height, width, *images.shape[2:]), flows, scale)
    return sample_grid(images, grid.permute(0, 2, 3, 1))


@lru_cache(maxsize=16)
def _pixel_grid(device: torch.device, rows: int, columns: int, height: int, width: int) -> Tensor:
    """(2, rows, columns): each pixel's own (x, y), in −1…1 across an image of `height` and `width`."""
    with torch.inference_mode(False):
        x, y = (
            (2 * torch.arange(count, device=device) + 1) / side - 1
            for count, side in ((columns, width), (rows, height))
        )
        return torch.stack(torch.meshgrid(x, y, indexing="xy"))


def box_blur(images: Tensor, radius: int) -> Tensor:
    """The mean over a square. Sums of shifted views are several times faster than pooling on a CPU."""
    padded = functional.pad(images, (radius,) * 4, "replicate")
    for axis in (2, 3):
        views = [padded.narrow(axis, start, images.shape[axis]) for start in range(2 * radius + 1)]
        padded = views[0] + views[1]
        for view in views[2:]:
            padded += view
    return padded.mul_(1 / (2 * radius + 1) ** 2)


def differences(images: Tensor, reach: int = 1) -> tuple[Tensor, Tensor]:
    """Central differences across and down, between pixels `reach` to either side. They aren't divided."""
    padded = functional.pad(images, (reach,) * 4, "replicate")
    rows, columns = padded[:, :, reach:-reach], padded[:, :, :, reach:-reach]
    span = 2 * reach
    return rows[..., span:] - rows[..., :-span], columns[:, :, span:] - columns[:, :, :-span]
