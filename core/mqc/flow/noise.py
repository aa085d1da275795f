"""Telling motion from sensor noise, in which an estimator finds confident patterns."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from mqc.flow.camera import camera_motion
from mqc.imaging.flow_field import REFERENCE_AREA
from mqc.imaging.geometry import Size
from mqc.imaging.tensors import box_blur, differences, pull, rescale, rescale_flows

NOISE_FLOOR = 0.1
"""Pixels at the reference area."""
# On DAVIS train, noise of up to 20 gray levels stays under 3, and an object that moves half a pixel exceeds 20.
SIGNIFICANCE = 4.0
_WINDOW = 8
_USUAL_SHARE = 0.9
_AREA = 320 * 180
# Squared gray levels of rounding and compression error, which even a clean frame has.
_LEAST_NOISE = 0.1
# Pixels by which resampling and the camera's fit miss a still scene. Stills of DAVIS train that are panned and zoomed
# then stay under 3, and its clips and Wild's exceed 8.
_CAMERA_MISFIT = 0.15
_BORDER = 2


def gray_for_noise_test(frames: Tensor) -> Tensor:
    """(B, 3, H, W) uint8 to (B, 1, h, w). It is never enlarged, which would make noise look like texture."""
    size = Size(frames.shape[3], frames.shape[2])
    size = size.with_area(min(size.area, _AREA), min_side=2 * _WINDOW)
    return box_blur(rescale((frames[:, :1].float() + frames[:, 1:2] + frames[:, 2:]) / 3, size.shape), 1)


def peak_speed(flows: Tensor) -> Tensor:
    scale = math.sqrt(REFERENCE_AREA / (flows.shape[2] * flows.shape[3]))
    return (flows[:, 0].square() + flows[:, 1].square()).amax((1, 2)).sqrt() * scale


def is_still(first: Tensor, second: Tensor, flows: Tensor) -> Tensor:
    """Whether nothing moves at all, between gray frames (B, 1, h, w)."""
    warped = pull(second, rescale_flows(flows, first.shape[2:]))
    before, after = (_by_window((first - other).square()) for other in (second, warped))
    return (peak_speed(flows) < NOISE_FLOOR) | (_significance(before, after, _LEAST_NOISE) < SIGNIFICANCE)


def only_camera_moves(first: Tensor, second: Tensor, flows: Tensor, scene: Tensor | None = None) -> Tensor:
    """The same test against the camera's motion, on the pixels that stay in view, and in the `scene` (1, 1, H, W)."""
    flows = rescale_flows(flows, first.shape[2:])
    camera = camera_motion(flows)
    inside = torch.ones_like(first) if scene is None else rescale(scene, first.shape[2:]).expand_as(first)
    inside = functional.pad(inside[..., _BORDER:-_BORDER, _BORDER:-_BORDER], (_BORDER,) * 4)
    in_view = inside * pull(inside, camera) > 0.99
    before, after = (_by_window((first - pull(second, each)).square() * in_view) for each in (camera, flows))
    across, down = differences(first)
    misfit = _by_window((across.square() + down.square()) * in_view) * (_CAMERA_MISFIT / 2) ** 2
    return _significance(before, after, _LEAST_NOISE + misfit) < SIGNIFICANCE


def _by_window(values: Tensor) -> Tensor:
    return functional.avg_pool2d(values, _WINDOW, _WINDOW // 2).flatten(1)


def _significance(before: Tensor, after: Tensor, least_noise: Tensor | float) -> Tensor:
    """The strongest local sign of motion in units of the noise, from squared differences without and with the flow.

    It is either a difference that the flow explains, or one that stands far out from the rest of the picture, as
    where a small object turns or outruns the estimator.
    """
    # Clipped blacks and whites have no noise, so each window's own remainder counts too.
    noise = torch.maximum(after, after.median(1, keepdim=True).values) + least_noise
    usual = before.sort(1).values[:, int(_USUAL_SHARE * before.shape[1]), None] + least_noise
    return torch.maximum((before - after) / noise, before / usual / 2).amax(1)
