"""Moving a flow's edges onto the frame's: a patch across an outline spreads one side's motion over the other."""

import torch
from torch import Tensor

from mqc.imaging.tensors import box_blur, differences, luma, pull
from mqc.models.interfaces import Encoding, FlowModel

_PASSES = [(axis, distance) for distance in (16, 8, 4, 2, 1) for axis in (3, 2)]
_COLOR_SCALE = 4.5
_ERROR_SCALE = 3.0
# The rest stays the estimator's own, so that a small object in its background's colors isn't wiped out.
_STRENGTH = 0.8
_REFERENCE_PIXELS = 512 * 288


class Sharpened:
    """Each vector becomes a mean of the reliable ones among nearby pixels of its color. It has no weights."""

    def __init__(self, estimator: FlowModel) -> None:
        self._estimator = estimator

    def encode(self, frames: Tensor) -> Encoding:
        colors = frames.float().contiguous()
        return luma(colors), *(_likeness(colors, *step) for step in _passes(frames)), *self._estimator.encode(frames)

    def estimate(self, first: Encoding, second: Encoding) -> Tensor:
        gray = first[0]
        own = 1 + len(_PASSES)
        flows = self._estimator.estimate(first[own:], second[own:]).to(gray.device).contiguous()
        trust = _reliability(gray, second[0], flows)
        sums = torch.cat([flows * trust, trust], 1)
        for (axis, distance), likeness in zip(_passes(gray), first[1:own], strict=True):
            length, before = likeness.shape[axis], sums
            sums = before.clone()
            sums.narrow(axis, 0, length).addcmul_(before.narrow(axis, distance, length), likeness)
            sums.narrow(axis, distance, length).addcmul_(before.narrow(axis, 0, length), likeness)
        return torch.lerp(flows, sums[:, :2] / sums[:, 2:], _STRENGTH)


def _passes(frames: Tensor) -> list[tuple[int, int]]:
    """Axis and distance. The reach follows the grid's size."""
    scale = (frames.shape[2] * frames.shape[3] / _REFERENCE_PIXELS) ** 0.5
    return [(axis, min(max(round(distance * scale), 1), frames.shape[axis] - 1)) for axis, distance in _PASSES]


def _likeness(colors: Tensor, axis: int, distance: int) -> Tensor:
    length = colors.shape[axis] - distance
    apart = (colors.narrow(axis, distance, length) - colors.narrow(axis, 0, length)).abs_().sum(1, keepdim=True)
    # The limit keeps products clear of denormal numbers, on which a CPU crawls.
    return apart.mul_(-1 / (3 * _COLOR_SCALE)).clamp_(min=-16).exp_()


def _reliability(first: Tensor, second: Tensor, flows: Tensor) -> Tensor:
    """Low where the flow doesn't explain the picture, or changes quickly."""
    error = box_blur((pull(second, flows) - first).abs_(), 1)
    across, down = differences(flows, 2)
    change = box_blur(across.abs_().add_(down.abs_()).sum(1, keepdim=True), 2)
    change /= change.mean((2, 3), keepdim=True) + 1e-3
    return error.div_(_ERROR_SCALE).add_(1).mul_(change.add_(1)).square_().reciprocal_()
