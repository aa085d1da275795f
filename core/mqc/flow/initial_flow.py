"""A first guess at a flow, from patches that are matched over the whole picture.

DIS searches from coarse to fine, and so loses whatever moves farther than its own size. Lengths here are in cells.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from mqc.flow.camera import camera_motion
from mqc.flow.fill import fill
from mqc.imaging.geometry import Size
from mqc.imaging.tensors import box_blur, differences, pull, rescale

_CELLS = 1600
_PIXELS_A_CELL = 4
_FAINT_GRADIENT = 0.5
"""Gray levels."""
_DISTANCE_PENALTY = 6e-4
_LEAST_SIMILARITY = 0.65
_MOST_SELF_SIMILARITY = 0.9
_MUTUAL_SLACK = 0.01
_NEIGHBORHOOD = 5
_LEAST_AGREEING = 8
_SMOOTHNESS = 0.01


def describe_patches(gray: Tensor) -> Tensor:
    """(B, 1, H, W) to unit vectors (B, 72, h, w): histograms of the gradient's direction, in 3×3 cells."""
    rows, columns = Size(gray.shape[3], gray.shape[2]).with_area(_CELLS, min_side=3).shape
    across, down = differences(rescale(gray, (rows * _PIXELS_A_CELL, columns * _PIXELS_A_CELL)))
    slopes = torch.cat([across, down, (across + down) / math.sqrt(2), (across - down) / math.sqrt(2)], 1)
    histograms = rescale(torch.cat([slopes, -slopes], 1).relu_(), (rows, columns))
    histograms /= box_blur(histograms.mean(1, keepdim=True), 1) + _FAINT_GRADIENT
    patches = functional.unfold(functional.pad(histograms.sqrt_(), (1,) * 4, "replicate"), 3)
    patches = functional.normalize(patches - patches.mean(1, keepdim=True))
    # A patch on a straight edge is like its neighbors, and would match anywhere along it.
    around = functional.unfold(patches.view(len(gray), -1, rows, columns), 3, dilation=2, padding=2)
    alike = (around.view(len(gray), -1, 9, rows * columns) * patches[:, :, None]).sum(1).topk(2, 1).values[:, 1:]
    return (patches * (alike < _MOST_SELF_SIMILARITY)).view(len(gray), -1, rows, columns)


def initial_flow(first: Tensor, second: Tensor) -> Tensor:
    """From described patches, to (B, 2, h, w). Between the sure matches it is filled in."""
    shifts, mutual = _best_matches(first, second)
    around = functional.unfold(torch.cat([shifts, mutual], 1), _NEIGHBORHOOD, padding=_NEIGHBORHOOD // 2)
    around = around.view(len(first), 3, -1, *first.shape[2:])
    agreeing = ((around[:, :2] - shifts[:, :, None]).abs_().amax(1, keepdim=True) <= 1) * around[:, 2:]
    count = agreeing.sum(2)
    sure = mutual * (count >= _LEAST_AGREEING)
    shifts = sure * (around[:, :2] * agreeing).sum(2) / count.clamp(min=1)
    camera = camera_motion(shifts, sure, stride=2)
    # A patch that leaves the picture has no true match, and one on the edge is like any other there.
    inside = functional.pad(torch.ones_like(sure[..., 1:-1, 1:-1]), (1,) * 4)
    return camera + fill(shifts - camera, sure * inside * (pull(inside, camera) > 0.5), _SMOOTHNESS)


def _best_matches(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """Each patch's shift to the most similar one, and 1 where it is that one's best match too."""
    count, _, rows, columns = first.shape
    y, x = torch.meshgrid([torch.arange(side, device=first.device) for side in (rows, columns)], indexing="ij")
    places = torch.stack([x - columns / 2, y - rows / 2]).flatten(1).expand(count, -1, -1)
    # With these channels, the product subtracts the penalty for each pair's squared distance.
    penalties = -_DISTANCE_PENALTY * places.square().sum(1, keepdim=True)
    ones = torch.ones_like(penalties)
    queries = torch.cat([first.flatten(2), 2 * _DISTANCE_PENALTY * places, penalties, ones], 1)
    similarities = queries.transpose(1, 2) @ torch.cat([second.flatten(2), places, ones, penalties], 1)
    best, partners = similarities.max(2)
    mutual = best >= (similarities.amax(1).gather(1, partners) - _MUTUAL_SLACK).clamp_(min=_LEAST_SIMILARITY)
    shifts = places.gather(2, partners[:, None].expand(-1, 2, -1)) - places
    return shifts.view(count, 2, rows, columns), mutual.float().view(count, 1, rows, columns)
