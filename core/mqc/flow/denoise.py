"""Giving the camera's motion to the pixels that can't tell their own: plain walls, sky, sensor noise, compression.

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
_LEAST_TEXTURE = 6.0
"""The squared gradient over the squared error. Below it, an estimator matches noise as readily as the scene."""
_FAINT_GAIN, _CLEAR_GAIN = 0.25, 0.6
"""The logarithm of the camera's squared error over the flow's."""
_STILL_DEVIATION, _FOREGROUND_DEVIATION = 2.0, 3.0
_LEAST_NOISE, _LEAST_DEVIATION = 0.3, 0.7
_ON_MAP = 0.2
_MAP_MARGIN = 6
_CELL = 8
_PARALLAX_SHARE = 0.08
_PLAIN_WEIGHT = 0.03
_VOTE_DISTANCES, _COLOR_SCALE, _LEAST_VOTE = (8, 4, 2), 8.0, 0.35
_FIXED_CAMERA = 0.03


def denoise(frames: Tensor, partners: Tensor, flows: Tensor, motion_maps: Tensor, deviations: Tensor) -> Tensor:
    """`frames` and `partners` are (B, 3, H, W) uint8, `flows` (B, 2, H, W), and the maps (B, h, w) uint8.

    All may differ in size. A vector stays where the motion map, the two frames or the background show motion.
    """
    shape, grid = deviations.shape[1:], flows.shape[2:]
    colors = rescale_frames(frames, shape)
    first, second = luma(colors), luma(rescale_frames(partners, shape))
    small, on_map = rescale_flows(flows, shape), rescale(motion_maps[:, None] / 255, shape)

    def error_of(field: Tensor) -> Tensor:
        return box_blur((pull(second, field) - first).square_(), _WINDOW) + _ROUNDING_ERROR

    error, (across, down) = error_of(small), differences(first)
    texture = box_blur(across.square_() + down.square_(), _WINDOW) / (4 * error)
    camera = camera_motion(small, (texture / (texture + 1)) ** 4 * (1.01 - on_map), stride=4)
    gain, telling = (error_of(camera) / error).log_(), _above(texture, _LEAST_TEXTURE)

    deviations = deviations[:, None] / STEPS_A_GRAY_LEVEL
    changes = _above(deviations / (_median(error).sqrt() + _LEAST_NOISE), _STILL_DEVIATION)
    foreground = _above(deviations / (_median(deviations) + _LEAST_DEVIATION), _FOREGROUND_DEVIATION)
    beside_map = 1 - (4 * box_blur(on_map, _MAP_MARGIN)).clamp_(max=1)
    parallax = _parallax(changes * _above(gain, _FAINT_GAIN), telling * beside_map)
    reasons = (
        _above(on_map, _ON_MAP),
        telling * foreground,
        changes * telling * _above(gain, _CLEAR_GAIN),
        changes * parallax,
    )
    votes = torch.cat([torch.cat(reasons, 1).amax(1, keepdim=True), torch.ones_like(first)], 1)
    stays = _above(weighted_mean(votes, list(color_likeness(colors, _VOTE_DISTANCES, _COLOR_SCALE))), _LEAST_VOTE)

    camera *= _above(camera.square().sum(1, keepdim=True).mean((2, 3), keepdim=True).sqrt_(), _FIXED_CAMERA)
    return torch.lerp(rescale_flows(camera, grid), flows, rescale(stays, grid))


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
