"""Telling motion from sensor noise, in which an estimator finds confident patterns."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from mqc.imaging.flow_field import REFERENCE_AREA
from mqc.imaging.geometry import Size
from mqc.imaging.tensors import box_blur, pull, rescale, rescale_flows

NOISE_FLOOR = 0.1
"""Pixels at the reference area."""
# On DAVIS train, noise of up to 20 gray levels stays under 3, and an object that moves half a pixel exceeds 20.
SIGNIFICANCE = 4.0
_WINDOW = 8
_USUAL_SHARE = 0.9
_AREA = 320 * 180
# Squared gray levels of rounding and compression error, which even a clean frame has.
_LEAST_NOISE = 0.1


def gray_for_noise_test(frames: Tensor) -> Tensor:
    """(B, 3, H, W) uint8 to (B, 1, h, w). It is never enlarged, which would make noise look like texture."""
    size = Size(frames.shape[3], frames.shape[2])
    size = size.with_area(min(size.area, _AREA), min_side=2 * _WINDOW)
    return box_blur(rescale((frames[:, :1].float() + frames[:, 1:2] + frames[:, 2:]) / 3, size.shape), 1)


def peak_speed(flows: Tensor) -> Tensor:
    scale = math.sqrt(REFERENCE_AREA / (flows.shape[2] * flows.shape[3]))
    return (flows[:, 0].square() + flows[:, 1].square()).amax((1, 2)).sqrt() * scale


def significance(first: Tensor, second: Tensor, flows: Tensor) -> Tensor:
    """The strongest local sign of motion, in units of the noise.

    It is either a difference that the flow explains, or one that stands far out from the rest of the picture, as
    where a small object turns or outruns the estimator.
    """
    warped = pull(second, rescale_flows(flows, first.shape[2:]))
    before, after = (
        functional.avg_pool2d((first - other).square(), _WINDOW, _WINDOW // 2).flatten(1) for other in (second, warped)
    )
    # Clipped blacks and whites have no noise, so each window's own remainder counts too.
    noise = torch.maximum(after, after.median(1, keepdim=True).values) + _LEAST_NOISE
    usual = before.sort(1).values[:, int(_USUAL_SHARE * before.shape[1])] + _LEAST_NOISE
    return torch.maximum(((before - after) / noise).amax(1), before.amax(1) / usual / 2)


def is_still(first: Tensor, second: Tensor, flows: Tensor) -> Tensor:
    return (peak_speed(flows) < NOISE_FLOOR) | (significance(first, second, flows) < SIGNIFICANCE)
