"""Separating the camera's motion from the objects'."""

import torch
from torch import Tensor

from mqc.imaging.arrays import Flow
from mqc.imaging.tensors import channel_values, to_batch

_STRIDE = 8
_ROUNDS = 8


def median_motion(flows: Tensor) -> Tensor:
    """(B, 2, H, W) to (B, 2, 1, 1)."""
    samples = flows[:, :, _STRIDE // 2 :: _STRIDE, _STRIDE // 2 :: _STRIDE].flatten(2)
    # median() picks one of the two middle values, which would make the result depend on the flow's sign.
    ordered = samples.sort(2).values
    middle = ordered.shape[2] // 2
    return ((ordered[:, :, middle] + ordered[:, :, -1 - middle]) / 2)[:, :, None, None]


def camera_motion(flows: Tensor, trust: Tensor | None = None, *, stride: int = _STRIDE) -> Tensor:
    """The quadratic field that fits most of each flow (B, 2, H, W): a homography, to second order.

    `trust` (B, 1, H, W) says how much each vector counts.
    """
    height, width = flows.shape[2:]
    y, x = torch.meshgrid(
        torch.linspace(-1, 1, height, device=flows.device),
        torch.linspace(-1, 1, width, device=flows.device),
        indexing="ij",
    )
    basis = torch.stack([torch.ones_like(x), x, y, x * x, x * y, y * y])
    pick = (..., slice(stride // 2, None, stride), slice(stride // 2, None, stride))
    terms, samples = basis[pick].flatten(1), flows[pick].flatten(2)
    # Subjects tend to the middle, so the border has more say. Curvature must earn its place.
    prior = (0.3 + terms[3] + terms[5]) * (1 if trust is None else trust[pick].flatten(1) + 1e-6)
    ridge = torch.diag(channel_values(flows, 1e-6, 1e-4, 1e-4, 2e-3, 2e-3, 2e-3).flatten())
    fitted = median_motion(flows)[..., 0] if trust is None else _weighted_median(samples, prior[:, None])
    for _ in range(_ROUNDS):
        errors = (samples - fitted).square().sum(1)
        usual = errors.median(1, keepdim=True).values if trust is None else _weighted_median(errors, prior)
        weights = prior / (errors + usual / 2 + 1e-4)
        weighted = terms * (weights / weights.sum(1, keepdim=True))[:, None]
        solved = torch.linalg.solve_ex(weighted @ terms.T + ridge, weighted @ samples.transpose(1, 2))
        coefficients: Tensor = solved.result.transpose(1, 2)
        fitted = coefficients @ terms
    return (coefficients @ basis.flatten(1)).reshape(flows.shape)


def _weighted_median(values: Tensor, weights: Tensor) -> Tensor:
    """Over the last axis, which is kept."""
    ordered, order = values.sort(-1)
    sums = weights.expand_as(values).gather(-1, order).cumsum(-1)
    return ordered.gather(-1, (sums < sums[..., -1:] / 2).sum(-1, keepdim=True))


@torch.inference_mode()
def camera_flow(flow: Flow) -> Flow:
    """`camera_motion` of one array. What the fit leaves is fitted again, or it would tint a picture's background."""
    flows = to_batch([flow], torch.device("cpu"))
    fitted = camera_motion(flows)
    return (fitted + camera_motion(flows - fitted))[0].permute(1, 2, 0).numpy()
