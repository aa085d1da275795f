"""Dense inverse search (Kroeger et al. 2016), as OpenCV implements it. It has no weights."""

import cv2
import numpy as np
import torch
from torch import Tensor

from mqc.flow.initial_flow import describe_patches, initial_flow
from mqc.flow.sharpen import Sharpened
from mqc.imaging.arrays import Flow, Map
from mqc.imaging.geometry import Size
from mqc.imaging.tensors import luma, rescale_flows
from mqc.models.interfaces import Encoding

# Chosen on held-out DAVIS train: a fine grid with little smoothing gives thin outlines.
PATCH = 8
STRIDE = 4
REFINEMENTS = 2
SMOOTHNESS = 20.0
_DESCENT_STEPS = 8
_GAMMA = 0.7
_GRID_SCALE = 0.6
_LEAST_AREA = 512 * 288
_LEAST_SIDE = 64


def dis_grid(frame: Size) -> Size:
    """Smaller than a 480p frame, for speed, but never so coarse that small objects vanish."""
    return frame.with_area(max(frame.area * _GRID_SCALE**2, _LEAST_AREA), min_side=_LEAST_SIDE)


def brightened(frames: Tensor) -> Tensor:
    """Gray frames with their shadows lifted, so that faint texture there counts."""
    return luma(frames).div_(255).pow_(_GAMMA).mul_(255)


def dis_flow(first: Map, second: Map, initial: Flow) -> Flow:
    """Each patch tries the `initial` flow, beside what the coarser level found."""
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setFinestScale(0)
    search.setGradientDescentIterations(_DESCENT_STEPS)
    search.setPatchSize(PATCH)
    search.setPatchStride(STRIDE)
    search.setVariationalRefinementIterations(REFINEMENTS)
    search.setVariationalRefinementAlpha(SMOOTHNESS)
    return np.asarray(search.calc(first, second, initial.copy()), np.float32)


class OpenCvDis:
    """OpenCV's DIS as a flow model. It runs on the CPU, wherever its frames are."""

    def encode(self, frames: Tensor) -> Encoding:
        gray = brightened(frames).cpu()
        return gray[:, 0].round().to(torch.uint8), describe_patches(gray)

    def estimate(self, first: Encoding, second: Encoding) -> Tensor:
        initial = rescale_flows(initial_flow(first[1], second[1]), first[0].shape[1:]).permute(0, 2, 3, 1)
        flows = list(map(dis_flow, first[0].numpy(), second[0].numpy(), initial.numpy()))
        return torch.from_numpy(np.stack(flows)).permute(0, 3, 1, 2)


def load(weights: None, device: torch.device) -> Sharpened:
    return Sharpened(OpenCvDis())
