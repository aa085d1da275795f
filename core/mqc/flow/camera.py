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


def camera_motion(flows: Tensor) -> Tensor:
    """The quadratic field that fits most of each flow (B, 2, H, W): a homography, to second order."""
    height, width = flows.shape[2:]
    y, x = torch.meshgrid(
        torch.linspace(-1, 1, height, device=flows.device),
        torch.linspace(-1, 1, width, device=flows.device),
        indexing="ij",
    )
    basis = torch.stack([torch.ones_like(x), x, y, x * x, x * y, y * y])
    pick = (..., slice(_STRIDE // 2, None, _STRIDE), slice(_STRIDE // 2, None, _STRIDE))
    terms, samples = basis[pick].flatten(1), flows[pick].flatten(2)
    # Subjects tend to the middle, so the border has more say. Curvature must earn its place.
    prior = 0.3 + terms[3] + terms[5]
    ridge = torch.diag(channel_values(flows, 1e-6, 1e-4, 1e-4, 2e-3, 2e-3, 2e-3).flatten())
    fitted = median_motion(flows)[..., 0]
    for _ in range(_ROUNDS):
        errors = (samples - fitted).square().sum(1)
        weights = prior / (errors + errors.median(1, keepdim=True).values / 2 + 1e-4)
        weighted = terms * (weights / weights.sum(1, keepdim=True))[:, None]
        solved = torch.linalg.solve_ex(weighted @ terms.T + ridge, weighted @ samples.transpose(1, 2))
        coefficients: Tensor = solved.result.transpose(1, 2)
        fitted = coefficients @ terms
    return (coefficients @ basis.flatten(1)).reshape(flows.shape)


@torch.inference_mode()
def camera_flow(flow: Flow) -> Flow:
    """`camera_motion` of one array."""
    return camera_motion(to_batch([flow], torch.device("cpu")))[0].permute(1, 2, 0).numpy()
