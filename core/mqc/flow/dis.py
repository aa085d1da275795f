"""Dense inverse search (Kroeger et al. 2016), as OpenCV implements it. It has no weights."""

import cv2
import numpy as np
import torch
from torch import Tensor

from mqc.arrays import Flow, Map, Picture
from mqc.flow.model import Encoding
from mqc.geometry import Size, resize

_LEAST_AREA = 427 * 240
_LEAST_SIDE = 64


def dis_grid(frame: Size) -> Size:
    """Half the frame's size, as in OpenCV's medium preset, but never so coarse that small objects vanish."""
    return frame.with_area(max(frame.area / 4, _LEAST_AREA), min_side=_LEAST_SIDE)


def dis_input(picture: Picture) -> Map:
    return resize(np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8), dis_grid(Size.of(picture)))


def dis_flow(first: Map, second: Map) -> Flow:
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setFinestScale(0)
    # Smaller patches and more smoothing than the preset's follow outlines better on DAVIS train, as fast.
    search.setPatchSize(5)
    search.setGradientDescentIterations(12)
    search.setVariationalRefinementAlpha(40)
    return np.asarray(search.calc(first, second, None), np.float32)  # type: ignore[call-overload]


class OpenCvDis:
    """Runs on the CPU, wherever its frames are."""

    def encode(self, frames: Tensor) -> Encoding:
        pictures = frames.permute(0, 2, 3, 1).contiguous().cpu().numpy()
        return (torch.from_numpy(np.stack([dis_input(picture) for picture in pictures])),)

    def estimate(self, first: Encoding, second: Encoding) -> Tensor:
        flows = [dis_flow(*pair) for pair in zip(first[0].numpy(), second[0].numpy(), strict=True)]
        return torch.from_numpy(np.stack(flows)).permute(0, 3, 1, 2)
