"""DIS's variational refinement (Kroeger et al. 2016, section 2.3), solved by red-black over-relaxation."""

import torch
from torch import Tensor
from torch.nn import functional

from mqc.imaging.tensors import differences, pull

_BRIGHTNESS_WEIGHT = 5.0
_GRADIENT_WEIGHT = 10.0
_SWEEPS = 5
_OVER_RELAXATION = 1.6
_FLAT = 0.01
_EPSILON = 1e-6


def refine(first: Tensor, second: Tensor, flows: Tensor, *, iterations: int, smoothness: float) -> Tensor:
    """Gray frames (B, 1, H, W) and their flows (B, 2, H, W) to better flows."""
    across, down, change = _constraints(first, pull(second, flows))
    rows, columns = (torch.arange(side, device=flows.device) for side in flows.shape[2:])
    red = ((rows[:, None] + columns) % 2).float()
    halves = red * _OVER_RELAXATION, (1 - red) * _OVER_RELAXATION
    refined = flows
    for _ in range(iterations):
        step = refined - flows
        errors = torch.addcmul(change, across, step[:, :1]).addcmul_(down, step[:, 1:]).square_()
        brightness = _BRIGHTNESS_WEIGHT / 2 * (errors[:, :1] + _EPSILON).rsqrt_()
        gradient = _GRADIENT_WEIGHT / 2 * (errors[:, 1:2] + errors[:, 2:] + _EPSILON).rsqrt_()
        weights = torch.cat([brightness, gradient, gradient], 1)
        by_across, by_down = weights * across, weights * down
        own = torch.cat([_dot(by_across, across), _dot(by_down, down)], 1)
        mixed = _dot(by_across, down)
        constant = own * flows + mixed * flows.flip(1) - torch.cat([_dot(by_across, change), _dot(by_down, change)], 1)

        beside, below = _links(refined, smoothness)
        diagonal = own + _add_neighbors(torch.zeros_like(mixed), torch.ones_like(mixed), beside, below)
        determinant = (diagonal[:, :1] * diagonal[:, 1:] - mixed * mixed).clamp_(min=_EPSILON)
        direct, crossed = diagonal.flip(1) / determinant, -mixed / determinant
        for half in halves * _SWEEPS:
            pulls = _add_neighbors(constant.clone(), refined, beside, below)
            refined = torch.lerp(refined, (direct * pulls).addcmul_(crossed, pulls.flip(1)), half)
    return refined


def _constraints(first: Tensor, warped: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Brightness and its two gradients should each be constant: a·du + b·dv + c = 0. These are a, b and c."""
    mean, change = (first + warped) / 2, warped - first
    across, down = differences(torch.cat([mean, *differences(mean)], 1))
    length = (across * across + down * down + _FLAT).rsqrt_()
    return across * length, down * length, torch.cat([change, *differences(change)], 1) * length


def _links(flows: Tensor, smoothness: float) -> tuple[Tensor, Tensor]:
    """How strongly each pixel is tied to the one beside it and the one below it."""
    padded = functional.pad(flows, (0, 1, 0, 1), "replicate")
    across, down = padded[:, :, :-1, 1:] - flows, padded[:, :, 1:, :-1] - flows
    weights = smoothness / 2 * (_dot(across, across) + _dot(down, down) + _EPSILON).rsqrt_()
    return weights[..., :-1], weights[:, :, :-1]


def _add_neighbors(sums: Tensor, values: Tensor, beside: Tensor, below: Tensor) -> Tensor:
    sums[..., :-1].addcmul_(values[..., 1:], beside)
    sums[..., 1:].addcmul_(values[..., :-1], beside)
    sums[:, :, :-1].addcmul_(values[:, :, 1:], below)
    sums[:, :, 1:].addcmul_(values[:, :, :-1], below)
    return sums


def _dot(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum(1, keepdim=True)
