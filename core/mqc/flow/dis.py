"""Dense inverse search (Kroeger et al. 2016), as OpenCV implements it. It has no weights."""

import cv2
import numpy as np
import torch
from torch import Tensor

from mqc.flow.sharpen import Sharpened
from mqc.imaging.arrays import Flow, Map
from mqc.imaging.geometry import Size
from mqc.imaging.tensors import luma
from mqc.models.interfaces import Encoding

# Chosen on held-out DAVIS train: a fine grid with little smoothing gives thin outlines.
PATCH = 8
STRIDE = 4
REFINEMENTS = 2
SMOOTHNESS = 20.0
_DESCENT_STEPS = 8
_GRID_SCALE = 0.6
_LEAST_AREA = 512 * 288
_LEAST_SIDE = 64


def dis_grid(frame: Size) -> Size:
    """Smaller than a 480p frame, for speed, but never so coarse that small objects vanish."""
    return frame.with_area(max(frame.area * _GRID_SCALE**2, _LEAST_AREA), min_side=_LEAST_SIDE)


def dis_flow(first: Map, second: Map) -> Flow:
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setFinestScale(0)
    search.setGradientDescentIterations(_DESCENT_STEPS)
    search.setPatchSize(PATCH)
    search.setPatchStride(STRIDE)
    search.setVariationalRefinementIterations(REFINEMENTS)
    search.setVariationalRefinementAlpha(SMOOTHNESS)
    return np.asarray(search.calc(first, second, None), np.float32)  # type: ignore[call-overload]


class OpenCvDis:
    """OpenCV's DIS as a flow model. It runs on the CPU, wherever its frames are."""

    def encode(self, frames: Tensor) -> Encoding:
        return (luma(frames)[:, 0].round().to(torch.uint8).cpu(),)

    def estimate(self, first: Encoding, second: Encoding) -> Tensor:
        flows = [dis_flow(*pair) for pair in zip(first[0].numpy(), second[0].numpy(), strict=True)]
        return torch.from_numpy(np.stack(flows)).permute(0, 3, 1, 2)


def load(weights: None, device: torch.device) -> Sharpened:
    return Sharpened(OpenCvDis())
