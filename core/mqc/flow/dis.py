"""Dense inverse search (Kroeger et al. 2016), as OpenCV implements it. It has no weights."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from mqc.arrays import Flow, Map, Picture
from mqc.flow.model import Encoding
from mqc.geometry import Size, resize

_GRID_SCALE = 0.6
_LEAST_AREA = 512 * 288
_LEAST_SIDE = 64


@dataclass(frozen=True, kw_only=True)
class DisTuning:
    """The defaults were chosen on held-out DAVIS train: a finer grid with less smoothing gives thinner outlines."""

    patch_size: int = 8
    patch_stride: int = 4
    refinements: int = 3
    smoothness: float = 20


_DEFAULT_TUNING = DisTuning()


def dis_grid(frame: Size) -> Size:
    """Smaller than a 480p frame, for speed, but never so coarse that small objects vanish."""
    return frame.with_area(max(frame.area * _GRID_SCALE**2, _LEAST_AREA), min_side=_LEAST_SIDE)


def dis_input(picture: Picture) -> Map:
    return resize(np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8), dis_grid(Size.of(picture)))


def dis_flow(first: Map, second: Map, tuning: DisTuning = _DEFAULT_TUNING) -> Flow:
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setFinestScale(0)
    search.setGradientDescentIterations(12)
    search.setPatchSize(tuning.patch_size)
    search.setPatchStride(tuning.patch_stride)
    search.setVariationalRefinementIterations(tuning.refinements)
    search.setVariationalRefinementAlpha(tuning.smoothness)
    return np.asarray(search.calc(first, second, None), np.float32)  # type: ignore[call-overload]


class OpenCvDis:
    """Runs on the CPU, wherever its frames are."""

    def encode(self, frames: Tensor) -> Encoding:
        pictures = frames.permute(0, 2, 3, 1).contiguous().cpu().numpy()
        return (torch.from_numpy(np.stack([dis_input(picture) for picture in pictures])),)

    def estimate(self, first: Encoding, second: Encoding) -> Tensor:
        flows = [dis_flow(*pair) for pair in zip(first[0].numpy(), second[0].numpy(), strict=True)]
        return torch.from_numpy(np.stack(flows)).permute(0, 3, 1, 2)
