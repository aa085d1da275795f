"""Keeping the black surround of a lens's picture out of the flows and maps."""

import torch
from torch import Tensor

from mqc.flow.fill import fill
from mqc.imaging.arrays import Mask
from mqc.imaging.tensors import box_blur, rescale

# Of the shorter side. The rim stands still while the scene slides under it, which holds the estimator back near it.
_RIM = 0.02
_SMOOTHNESS = 0.01


class Scene:
    """The part of the frames that shows something. Without a `mask`, that is all of them."""

    def __init__(self, mask: Mask | None, device: torch.device) -> None:
        self.inside = None if mask is None else torch.from_numpy(mask).to(device)[None, None].float()

    def extended(self, flows: Tensor) -> Tensor:
        """The surround moves as the scene beside it does, or the whole picture would pass for an object."""
        if self.inside is None:
            return flows
        inside = rescale(self.inside, flows.shape[2:])
        inside = torch.nn.functional.pad(inside[..., 1:-1, 1:-1], (1,) * 4)
        matched = box_blur(inside, max(round(_RIM * min(flows.shape[2:])), 1)) > 0.99
        return torch.where(matched, flows, fill(flows, matched.expand(len(flows), -1, -1, -1).float(), _SMOOTHNESS))

    def within(self, maps: Tensor) -> Tensor:
        """Maps (B, H, W) that are zero in the surround."""
        return maps if self.inside is None else maps * (rescale(self.inside, maps.shape[1:])[0] > 0.5)
