"""Giving the scenery's motion to the pixels that can't tell their own: plain walls, sky, sensor noise, compression.

It works on the grid of the background's deviations, and differences are in gray levels. A threshold takes full effect
at twice its value. They were chosen on DAVIS train, on Wild and on true flow.
"""

import torch
from torch import Tensor

from mqc.flow.background import STEPS_A_GRAY_LEVEL
from mqc.flow.camera import camera_motion
from mqc.flow.edge_filter import color_likeness, weighted_mean
from mqc.flow.fill import fill
from mqc.imaging.tensors import box_blur, differences, luma, pull, rescale, rescale_flows, rescale_frames

_WINDOW = 2
_ROUNDING_ERROR = 0.2
_FAINT_TEXTURE, _CLEAR_TEXTURE = 0.35, 6.0
"""The squared gradient over the squared error. Without texture, an estimator matches noise as readily as the scene."""
_FAINT_GAIN, _CLEAR_GAIN = 0.25, 0.6
"""The logarithm of the camera's squared error over the flow's."""
_STILL_DEVIATION, _FOREGROUND_DEVIATION = 2.0, 3.0
_LEAST_NOISE, _LEAST_DEVIATION = 0.3, 0.7
_ON_MAP = 0.2
_MAP_MARGIN = 6
_CELL = 8
_PARALLAX_SHARE = 0.08
_PLAIN_WEIGHT = 0.03
_SCENERY_SMOOTHNESS = 0.5
_VOTE_DISTANCES, _COLOR_SCALE, _LEAST_VOTE = (8, 4, 2), 8.0, 0.35
_FIXED_CAMERA = 0.03
"""Pixels."""


def denoise(frames: Tensor, partners: Tensor, flows: Tensor, motion_maps: Tensor, deviations: Tensor) -> Tensor:
    """The flows (B, 2, H, W), with the camera's motion wherever nothing shows another.

    `frames` and `partners` are (B, 3, H, W) uint8, and the maps (B, h, w) uint8. All may differ in size.
    """
    shape, grid = deviations.shape[1:], flows.shape[2:]
    colors = rescale_frames(frames, shape)
    first, second = luma(colors), luma(rescale_frames(partners, shape))
    small, saliency = rescale_flows(flows, shape), rescale(motion_maps[:, None] / 255, shape)

    def error_of(field: Tensor) -> Tensor:
        return box_blur((pull(second, field) - first).square_(), _WINDOW) + _ROUNDING_ERROR

    error, (across, down) = error_of(small), differences(first)
    texture = box_blur(across.square_() + down.square_(), _WINDOW) / (4 * error)
    textured, on_map = _above(texture, _CLEAR_TEXTURE), _above(saliency, _ON_MAP)
    camera = camera_motion(small, (texture / (texture + 1)) ** 4 * (1.01 - saliency), stride=4)
    gain = (error_of(camera) / error).log_()

    # Where the scenery has motion of its own, a plain or mismatched part of it follows its textured parts.
    scenery = camera + fill(small - camera, textured * (1 - saliency), _SCENERY_SMOOTHNESS)
    matched = torch.maximum(on_map, box_blur(_above(texture, _FAINT_TEXTURE), _WINDOW))
    own = torch.lerp(rescale_flows(scenery, grid), flows, rescale(matched, grid))

    deviations = deviations[:, None] / STEPS_A_GRAY_LEVEL
    changes = _above(deviations / (_median(error).sqrt() + _LEAST_NOISE), _STILL_DEVIATION)
    beside_map = 1 - (4 * box_blur(saliency, _MAP_MARGIN)).clamp_(max=1)
    signs_of_motion = (
        on_map,
        textured * changes * _above(gain, _CLEAR_GAIN),
        changes * _parallax(changes * _above(gain, _FAINT_GAIN), textured * beside_map),
        textured * _above(deviations / (_median(deviations) + _LEAST_DEVIATION), _FOREGROUND_DEVIATION),
    )
    votes = torch.cat([torch.cat(signs_of_motion, 1).amax(1, keepdim=True), torch.ones_like(first)], 1)
    moves = _above(weighted_mean(votes, list(color_likeness(colors, _VOTE_DISTANCES, _COLOR_SCALE))), _LEAST_VOTE)

    camera *= _above(camera.square().sum(1, keepdim=True).mean((2, 3), keepdim=True).sqrt_(), _FIXED_CAMERA)
    return torch.lerp(rescale_flows(camera, grid), own, rescale(moves, grid))


def _parallax(moves: Tensor, weights: Tensor) -> Tensor:
    """1 where the scenery departs from the camera's fit. A plain part goes by the nearest pixels that can tell."""
    cells = moves.shape[2] // _CELL, moves.shape[3] // _CELL
    cell_weights = rescale(weights, cells) + _PLAIN_WEIGHT
    share = fill(rescale(moves * weights, cells) / cell_weights, cell_weights, smoothness=1)
    return rescale(_above(box_blur(share, 2), _PARALLAX_SHARE), moves.shape[2:])


def _above(values: Tensor, threshold: float) -> Tensor:
    return (values / threshold - 1).clamp_(0, 1)


def _median(images: Tensor) -> Tensor:
    return images[:, :, ::4, ::4].flatten(1).median(1).values.view(-1, 1, 1, 1)
