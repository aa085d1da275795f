"""Moving a flow's edges onto the frame's: a patch across an outline spreads one side's motion over the other."""

import torch
from torch import Tensor

from mqc.flow.edge_filter import color_likeness, weighted_mean
from mqc.imaging.tensors import box_blur, differences, luma, pull
from mqc.models.interfaces import Encoding, FlowModel

_DISTANCES = (16, 8, 4, 2, 1)
_COLOR_SCALE = 4.5
_ERROR_SCALE = 3.0
# The rest stays the estimator's own, so that a small object in its background's colors isn't wiped out.
_STRENGTH = 0.8


class Sharpened:
    """Sharpens a model's flow: each vector becomes a mean of the reliable ones among nearby pixels of its color."""

    def __init__(self, estimator: FlowModel) -> None:
        self._estimator = estimator

    def encode(self, frames: Tensor) -> Encoding:
        return *encode_edges(frames), *self._estimator.encode(frames)

    def estimate(self, first: Encoding, second: Encoding) -> Tensor:
        own = 1 + 2 * len(_DISTANCES)
        return sharpen(self._estimator.estimate(first[own:], second[own:]), first[:own], second[0])


def encode_edges(frames: Tensor) -> Encoding:
    """The gray frames, and how alike the pixels are that each pass mixes."""
    return luma(frames), *color_likeness(frames, _DISTANCES, _COLOR_SCALE)


def sharpen(flows: Tensor, edges: Encoding, partners: Tensor) -> Tensor:
    """`partners` are the gray frames that the flows lead to."""
    gray = edges[0]
    flows = flows.to(gray.device).contiguous()
    trust = reliability(box_blur((pull(partners, flows) - gray).abs_(), 1), flows, reach=2)
    return torch.lerp(flows, weighted_mean(torch.cat([flows * trust, trust], 1), edges[1:]), _STRENGTH)


def reliability(error: Tensor, flows: Tensor, *, reach: int) -> Tensor:
    """Low where a flow leaves a large `error` in gray levels, or changes quickly within `reach` pixels."""
    across, down = differences(flows, reach)
    change = box_blur(across.abs_().add_(down.abs_()).sum(1, keepdim=True), reach)
    change /= change.mean((2, 3), keepdim=True) + 1e-3
    return (error / _ERROR_SCALE).add_(1).mul_(change.add_(1)).square_().reciprocal_()
