"""The objects' motion and their background's, each over the whole picture and free of the other's.

Lengths are in pixels of a grid of `AREA`, and errors in gray levels. The values were chosen on DAVIS train and on
rendered scenes with true flow.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from mqc.flow.camera import camera_motion
from mqc.flow.fill import fill
from mqc.flow.sharpen import reliability
from mqc.imaging.tensors import box_blur, differences, pull, rescale

AREA = 256 * 144
# An estimator spreads the object's motion far outward, and the background's a little inward.
_OUTER_BAND, _INNER_BAND = 16, 2
_BACKGROUND_SMOOTHNESS, _OBJECT_SMOOTHNESS = 0.06, 0.0002
_DOUBTED_WEIGHT = 0.01
_LARGEST_ERROR = 20.0
_CLEAR_ADVANTAGE = 2.0
_USUAL_TEXTURE = 10.0
_MATCH_RADIUS = 3
_MATCH_DAMPING = 50.0
_MATCH_OUTLIER = 10.0
_COARSE_STEP = 4


class Layers(NamedTuple):
    """The object's flow and the background's. Both are (B, 2, H, W)."""

    object: Tensor
    background: Tensor


def warp_error(first: Tensor, second: Tensor, flows: Tensor) -> Tensor:
    """Of gray frames. It is capped, as a hidden pixel matches nothing."""
    return (pull(second, flows) - first).abs_().clamp_(max=_LARGEST_ERROR)


def squared_length(flows: Tensor) -> Tensor:
    return flows[:, :1].square() + flows[:, 1:].square()


def surroundings(inside: Tensor, distance: int) -> Tensor:
    """1 within about `distance` of the outlined pixels, fading to 0 beyond."""
    coarse = functional.avg_pool2d(inside, _COARSE_STEP, ceil_mode=True)
    return rescale((box_blur(coarse, distance // _COARSE_STEP) * 30).clamp_(max=1), inside.shape[2:])


def estimate_layers(first: Tensor, second: Tensor, flows: Tensor, inside: Tensor, nearest: Tensor) -> Layers:
    """From gray frames (B, 1, H, W), their flows, a map that is 1 inside the outline, and the nearest objects."""
    camera = camera_motion(flows)
    relative = flows - camera
    error = box_blur(warp_error(first, second, flows), 1)
    reliable = reliability(error, flows, reach=1)
    near, close = surroundings(inside, _OUTER_BAND), box_blur(inside, _INNER_BAND)

    def layers_from(background_weights: Tensor) -> Layers:
        background = camera + fill(relative, background_weights, _BACKGROUND_SMOOTHNESS)
        # A vector speaks for the object only as far as it explains the pixels better than the background's would.
        advantage = ((box_blur(warp_error(first, second, background), 1) - error) / _CLEAR_ADVANTAGE).clamp_(0, 1)
        object_weights = reliable * inside * close**4 * (_DOUBTED_WEIGHT * reliable + advantage)
        # Where an object's own vectors are doubtful, it moves as the rest of it does, and not as its neighbor.
        means = _object_means(relative, object_weights, nearest)
        return Layers(camera + means + fill(relative - means, object_weights, _OBJECT_SMOOTHNESS), background)

    across, down = differences(first)
    texture = box_blur(across.abs() + down.abs(), 1)
    outside = reliable * (1 - inside)
    rough = layers_from(outside * (1 + _DOUBTED_WEIGHT - near) * (texture / (texture + _USUAL_TEXTURE)).square())
    # With the object's motion known, what it spread into plain surroundings can be told at any distance.
    from_camera, from_object = squared_length(relative) + 0.01, squared_length(flows - rough.object) + 0.01
    unlike_object = (from_object / (from_camera + from_object) * (1 - close)) ** 4
    layers = layers_from(outside * unlike_object * (1 + 2 * _DOUBTED_WEIGHT - near))
    return Layers(_matched(first, second, layers.object, inside), layers.background)


def _object_means(flows: Tensor, weights: Tensor, nearest: Tensor) -> Tensor:
    """At each pixel, the weighted mean vector of its nearest object."""
    weighted, objects = torch.cat([flows * weights, weights], 1).flatten(2), nearest.flatten(2).expand(-1, 3, -1)
    sums = torch.zeros_like(weighted).scatter_add_(2, objects, weighted).gather(2, objects)
    return (sums[:, :2] / (sums[:, 2:] + 1e-12)).view_as(flows)


def _matched(first: Tensor, second: Tensor, flows: Tensor, inside: Tensor) -> Tensor:
    """A damped Lucas-Kanade step whose windows see only the object's pixels."""
    across, down = (each / 2 for each in differences(first))
    error = pull(second, flows) - first
    error /= 1 + (error / _MATCH_OUTLIER).square()
    products = torch.cat([across * across, across * down, down * down, across * error, down * error], 1)
    xx, xy, yy, xe, ye = box_blur(products * inside, _MATCH_RADIUS).chunk(5, 1)
    xx, yy = xx + _MATCH_DAMPING, yy + _MATCH_DAMPING
    return flows - torch.cat([yy * xe - xy * ye, xx * ye - xy * xe], 1) / (xx * yy - xy * xy)
