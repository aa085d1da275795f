"""Dense inverse search (Kroeger et al. 2016) in torch: batched, on any device, and with no weights."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from mqc.flow.dis import PATCH, REFINEMENTS, SMOOTHNESS, STRIDE, brightened
from mqc.flow.initial_flow import describe_patches, initial_flow
from mqc.flow.sharpen import Sharpened
from mqc.flow.variational import refine
from mqc.imaging.tensors import channel_values, differences, rescale_flows, sample_grid
from mqc.models.interfaces import Encoding

# OpenCV hands results from patch to patch in one sweep. Here all patches look this far at once, round by round.
_NEIGHBOR_DISTANCES = (4, 2, 1)
_STEPS_A_ROUND = 3
_RIDGE = 50.0


class _Level(NamedTuple):
    """What is computed once for a frame, at one size. There are N patches of P pixels."""

    image: Tensor
    """(B, 1, H, W)."""
    patches: Tensor
    """(B, N, P)."""
    descent: Tensor
    """(B, N, 2, P): the inverse Hessian times the gradients, which turns a residual into a step."""


class TorchDis:
    def encode(self, frames: Tensor) -> Encoding:
        image = brightened(frames)
        short, long = sorted(image.shape[2:])
        halvings = min(round(math.log2(long / (4 * PATCH))), int(math.log2(short / PATCH)))
        levels = [_prepare(image)]
        for _ in range(halvings):
            image = functional.interpolate(image, (image.shape[2] // 2, image.shape[3] // 2), mode="bilinear")
            levels.append(_prepare(image))
        return describe_patches(levels[0].image), *(tensor for level in reversed(levels) for tensor in level)

    def estimate(self, first: Encoding, second: Encoding) -> Tensor:
        initial = initial_flow(first[0], second[0])
        flows = torch.zeros_like(initial)
        for start in range(1, len(first), len(_Level._fields)):
            level, target = _Level(*first[start : start + len(_Level._fields)]), second[start]
            search = _Search(level, target)
            flows = search.densify(search.run(*(rescale_flows(each, target.shape[2:]) for each in (flows, initial))))
            flows = refine(level.image, target, flows, iterations=REFINEMENTS, smoothness=SMOOTHNESS)
        return flows


def _padded(images: Tensor) -> Tensor:
    return functional.pad(images, (0, -images.shape[3] % STRIDE, 0, -images.shape[2] % STRIDE), "replicate")


def _patches(images: Tensor) -> Tensor:
    """(B, C, H, W) to (B, N, C, P)."""
    windows = _padded(images).unfold(2, PATCH, STRIDE).unfold(3, PATCH, STRIDE)
    return windows.permute(0, 2, 3, 1, 4, 5).reshape(len(images), -1, images.shape[1], PATCH * PATCH)


def _prepare(image: Tensor) -> _Level:
    gradients = _patches(torch.cat(differences(image), 1) / 2)
    across, down = gradients.unbind(2)
    xx, yy = ((part * part).sum(2, keepdim=True) + _RIDGE for part in (across, down))
    xy = (across * down).sum(2, keepdim=True)
    # Gradients without their mean ignore a change in a patch's brightness.
    across, down = (gradients - gradients.mean(3, keepdim=True)).unbind(2)
    determinant = (xx * yy - xy * xy).clamp(min=_RIDGE)
    descent = torch.stack([yy * across - xy * down, xx * down - xy * across], 2) / determinant[..., None]
    return _Level(image, _patches(image)[:, :, 0], descent)


class _Search:
    """Finds one level's patches in the second frames. Shifts are (B, N, 2), in pixels."""

    def __init__(self, level: _Level, target: Tensor) -> None:
        self._level, self._target = level, target
        height, width = target.shape[2:]
        self._rows, self._columns = ((side + STRIDE - 1) // STRIDE - 1 for side in (height, width))
        self._unit = channel_values(target, 2 / width, 2 / height).flatten()
        y, x = torch.meshgrid([torch.arange(side, device=target.device) for side in (height, width)], indexing="ij")
        self._places = (_patches(torch.stack([x, y])[None] + 0.5).transpose(2, 3) * self._unit - 1).contiguous()

    def run(self, coarser: Tensor, initial: Tensor) -> Tensor:
        """Each patch starts from the better of the two flows."""
        shifts, others = (
            _padded(each)[:, :, STRIDE::STRIDE, STRIDE::STRIDE].flatten(2).transpose(1, 2).contiguous()
            for each in (coarser, initial)
        )
        shifts, costs = self._better(shifts, self._cost(shifts), others)
        for distance in _NEIGHBOR_DISTANCES:
            for neighbor in self._neighbors(shifts, distance):
                shifts, costs = self._better(shifts, costs, neighbor)
            moved = shifts
            for _ in range(_STEPS_A_ROUND):
                moved = moved - (self._level.descent * self._residuals(moved)[:, :, None]).sum(3)
            strayed = (moved - shifts).square().sum(2, keepdim=True) > PATCH * PATCH
            shifts, costs = self._better(shifts, costs, torch.where(strayed, shifts, moved))
        return shifts

    def densify(self, shifts: Tensor) -> Tensor:
        """Each pixel averages its four patches' shifts, by how well each explains it."""
        rows, columns = self._rows, self._columns
        weights = self._residuals(shifts).abs_().clamp_(min=1).reciprocal_()
        quarters = weights.view(-1, 1, rows, columns, 2, STRIDE, 2, STRIDE)
        values = functional.pad(shifts, (0, 1), value=1.0).transpose(1, 2).reshape(-1, 3, rows, 1, columns, 1)
        sums = shifts.new_zeros(len(shifts), 3, rows + 1, STRIDE, columns + 1, STRIDE)
        for down in (0, 1):
            for across in (0, 1):
                covered = sums[:, :, down : down + rows, :, across : across + columns]
                covered.addcmul_(values, quarters[:, :, :, :, down, :, across].transpose(3, 4))
        sums = sums.flatten(4).flatten(2, 3)[:, :, : self._target.shape[2], : self._target.shape[3]]
        return sums[:, :2] / sums[:, 2:]

    def _residuals(self, shifts: Tensor) -> Tensor:
        seen = sample_grid(self._target, self._places + (shifts * self._unit)[:, :, None])
        return seen[:, 0].sub_(self._level.patches)

    def _cost(self, shifts: Tensor) -> Tensor:
        residuals = self._residuals(shifts)
        squares: Tensor = torch.linalg.vector_norm(residuals, dim=2, keepdim=True).square()
        return squares - residuals.sum(2, keepdim=True).square() / (PATCH * PATCH)

    def _better(self, shifts: Tensor, costs: Tensor, others: Tensor) -> tuple[Tensor, Tensor]:
        other_costs = self._cost(others)
        return torch.where(other_costs < costs, others, shifts), torch.minimum(other_costs, costs)

    def _neighbors(self, shifts: Tensor, distance: int) -> list[Tensor]:
        grid = shifts.transpose(1, 2).reshape(-1, 2, self._rows, self._columns)
        padded = functional.pad(grid, (distance,) * 4, "replicate")
        corners = ((distance, 0), (distance, 2 * distance), (0, distance), (2 * distance, distance))
        moved = (padded[:, :, top : top + self._rows, left : left + self._columns] for top, left in corners)
        return [neighbor.flatten(2).transpose(1, 2) for neighbor in moved]


def load(weights: None, device: torch.device) -> Sharpened:
    return Sharpened(TorchDis())
