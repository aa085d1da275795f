"""The repaired flow. An outline says where the flow may break; only the pixels say how things move."""

import torch
from torch import Tensor
from torch.nn import functional

from mqc.flow.edge_filter import color_likeness, weighted_mean
from mqc.imaging.geometry import Size
from mqc.imaging.tensors import box_blur, luma, pull, rescale, rescale_flows
from mqc.repair.layers import AREA, Layers, estimate_layers, squared_length, surroundings, warp_error

# In pixels of the layers' grid.
_REACH = 20
_LEAST_GAP = 0.2
# In gray levels.
_HIDDEN_ERROR = 6.0
_TOLERATED_ERROR = 4.0
_COLOR_SCALE = 8.0
# Votes on a pixel's layer, as logits. The outline's weight is 1.
_MOTION_MAP_WEIGHT = 0.5
_ERROR_WEIGHT = 0.35
_VOTE_DISTANCES = (4, 2, 1)
_SHARPNESS = 2.0
_PICKED_MAP_SHARE = 0.4
_LARGEST_STEP = 2.0
"""In units of the distance between the layers."""


def repair_flows(
    frames: Tensor,
    partners: Tensor,
    flows: Tensor,
    outlines: Tensor,
    motion_maps: Tensor,
    nearest: Tensor | None = None,
) -> Tensor:
    """`frames` and `partners` are (B, 3, H, W) uint8 and `flows` (B, 2, H, W). The maps are (B, h, w) uint8.

    `nearest` (B, h, w) numbers each pixel's nearest object, and each object gets its own layer.
    """
    grid = flows.shape[2:]
    coarse = Size(grid[1], grid[0]).with_area(AREA, min_side=16).shape
    first, second = luma(frames), luma(partners)
    numbers = torch.zeros_like(outlines) if nearest is None else nearest
    numbers = functional.interpolate(numbers[:, None].float(), coarse, mode="nearest-exact").long()
    outlines, motion_maps = (
        outlines[:, None] / outlines.amax((1, 2)).view(-1, 1, 1, 1).clamp(min=128),
        motion_maps[:, None] / 255,
    )
    inside = (rescale(outlines, coarse) > 0.5).float()
    layers = estimate_layers(
        rescale(first, coarse), rescale(second, coarse), rescale_flows(flows, coarse), inside, numbers
    )
    on_object, behind = (rescale_flows(layer, grid) for layer in layers)

    object_error, background_error = (warp_error(first, second, layer) for layer in (on_object, behind))
    hidden = rescale(_hidden(layers, inside), grid)
    background_error = torch.lerp(background_error, background_error.clamp(max=_HIDDEN_ERROR), hidden)
    votes = rescale(outlines.logit(0.002) + _MOTION_MAP_WEIGHT * motion_maps.logit(0.01), grid)
    votes += _ERROR_WEIGHT * (background_error - object_error)
    likenesses = list(color_likeness(frames, _VOTE_DISTANCES, _COLOR_SCALE))
    is_object = (_SHARPNESS * weighted_mean(torch.cat([votes, torch.ones_like(votes)], 1), likenesses)).sigmoid_()
    layered = torch.lerp(behind, on_object, is_object)

    # The estimator's vector stays where it explains the pixels clearly better, as on a limb that the outline misses.
    loss = torch.lerp(background_error, object_error, is_object) - warp_error(first, second, flows)
    tolerated = (2 * (_TOLERATED_ERROR - box_blur(rescale(loss, coarse), 2))).sigmoid_()
    # Mixing two layers errs by no more than they differ, so an outline on something still changes next to nothing.
    gap = _LARGEST_STEP**2 * squared_length(layers.object - layers.background) + 1e-4
    plausible = 1 / (1 + (squared_length(rescale_flows(layered - flows, coarse)) / gap).square())
    # An outlined bystander is out of reach, or a plain one would take on the object's motion.
    within_reach = surroundings(inside * (rescale(motion_maps, coarse) > 0.5), _REACH)
    return torch.lerp(flows, layered, rescale(within_reach * tolerated * plausible, grid))


def repaired_maps(redrawn: Tensor, picked: Tensor) -> Tensor:
    """The motion maps of denoised flows after repair. The `picked` flows' maps have a say, as they saw the noise."""
    logits = torch.lerp((redrawn / 255).logit(0.001), (picked / 255).logit(0.001), _PICKED_MAP_SHARE)
    return (logits.sigmoid_() * 255).round_().to(torch.uint8)


def _hidden(layers: Layers, inside: Tensor) -> Tensor:
    """The background that the object covers in the partner frame. It has no match there."""
    gap = layers.background - layers.object
    return (1 - inside) * pull(inside, gap) * (squared_length(gap) > _LEAST_GAP**2)
