"""SpyNet (Ranjan and Black 2017): each level of a pyramid adds a small correction to the flow."""

from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from mqc.imaging.tensors import normalize, pull
from mqc.models.interfaces import Encoding
from mqc.models.weights import for_inference

_LEVELS = 6
_MULTIPLE = 32
_WIDTHS = (8, 32, 64, 32, 16, 2)


class SpyNet(nn.Module):
    """SPyNet, with attributes named as in network-sintel-final.pytorch. The flow's sides are multiples of 32."""

    def __init__(self) -> None:
        super().__init__()
        self.moduleBasic = nn.ModuleList(nn.ModuleDict({"moduleBasic": _corrector()}) for _ in range(_LEVELS))

    def encode(self, frames: Tensor) -> Encoding:
        shape = [side + -side % _MULTIPLE for side in frames.shape[2:]]
        pyramid = [functional.interpolate(normalize(frames), shape, mode="bilinear")]
        while len(pyramid) < _LEVELS and max(pyramid[-1].shape[2:]) > _MULTIPLE:
            pyramid.append(functional.avg_pool2d(pyramid[-1], 2))
        return tuple(reversed(pyramid))

    def estimate(self, first: Encoding, second: Encoding) -> Tensor:
        flows = torch.zeros_like(first[0][:, :2])
        for level, here, there in zip(self.moduleBasic, first, second, strict=False):
            if flows.shape[2:] != here.shape[2:]:
                flows = 2 * functional.interpolate(flows, here.shape[2:], mode="bilinear", align_corners=True)
            flows = flows + level.get_submodule("moduleBasic")(torch.cat([here, pull(there, flows), flows], 1))
        return flows


def _corrector() -> nn.Sequential:
    layers = [layer for widths in pairwise(_WIDTHS) for layer in (nn.Conv2d(*widths, 7, padding=3), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def load(weights: Path, device: torch.device) -> SpyNet:
    return for_inference(SpyNet(), weights, "spynet", device)
