"""Figure and ground. The motion network takes most of a picture for background, even if an object fills it."""

import torch
from torch import Tensor

from mqc.imaging.tensors import rescale
from mqc.objects.scenery import FILLING_AREA
from mqc.score.reference import overlap

_MISSED, _FOUND = 0.2, 0.5
_SHARPNESS = 10


def with_filling_object(motion_maps: Tensor, flows: Tensor, references: Tensor) -> Tensor:
    """A map that misses so large a reference gives way to all that moves as the reference does, if that fits it."""
    missed = (references.float().mean((1, 2)) > FILLING_AREA) & (overlap(motion_maps, references) < _MISSED)
    if motion_maps.is_cpu and not missed.any():  # On a GPU, asking would cost more than the work.
        return motion_maps
    flows, inside = rescale(flows, references.shape[1:]), references[:, None].float()
    figure, ground = (
        (flows * part).sum((2, 3), keepdim=True) / part.sum((2, 3), keepdim=True).clamp(min=1)
        for part in (inside, 1 - inside)
    )
    share = ((flows - ground) * (figure - ground)).sum(1) / ((figure - ground).square().sum(1) + 1e-3)
    alike = ((_SHARPNESS * (share - 0.5)).sigmoid() * 255).round().to(torch.uint8)
    fits = missed & (alike.amax((1, 2)) > 127) & (overlap(alike, references) > _FOUND)
    return torch.where(fits.view(-1, 1, 1), alike, motion_maps)
