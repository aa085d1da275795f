"""Whether a flow is a real match on its object. A failed match marks the object as well as a real one does."""

import math
from collections.abc import Iterable

import cv2
import numpy as np
from torch import Tensor

from mqc.imaging.arrays import Floats, Flow, Mask
from mqc.imaging.flow_field import REFERENCE_AREA
from mqc.imaging.geometry import Size, resize
from mqc.imaging.tensors import box_blur, pull, rescale, rescale_flows

# On DAVIS train, about 97% of the flows that carry the true mask onto the partner's stay under each of these.
_UNEXPLAINED_SHARE = 0.3
_CHAIN_SHARE = 0.3
_CHAIN_SLACK = 1.0
"""Pixels at the reference area."""
_NOISE = 4.0
"""Squared gray levels."""
_MOST_POINTS = 2000


def explains_object(first: Tensor, second: Tensor, flows: Tensor, objects: Tensor) -> Tensor:
    """Whether each flow leaves little of its object's contrast unexplained.

    The frames are gray (B, 1, h, w), and `objects` (B, H, W) is true on what the flow's motion map marks.
    """
    on_object = (rescale(objects[:, None].float(), first.shape[2:]) > 0.5).float()
    around = (box_blur(on_object, 2) > 0).float()  # A plain object's contrast is at its edge.

    def mean(values: Tensor, where: Tensor) -> Tensor:
        return (values * where).sum((2, 3), keepdim=True) / where.sum((2, 3), keepdim=True).clamp(min=1)

    residual = mean((pull(second, rescale_flows(flows, first.shape[2:])) - first).square(), on_object)
    contrast = mean((first - mean(first, around)).square(), around)
    return (residual <= _UNEXPLAINED_SHARE * (contrast + _NOISE)).flatten()


def agrees_with_chain(flow: Flow, offset: int, moving: Mask, adjacent: Iterable[Flow]) -> bool:
    """Whether the `adjacent` flows, followed from the earlier frame to the later, lead where `flow` does."""
    size = Size.of(flow)
    rows, columns = np.nonzero(resize(moving.view(np.uint8), size))
    if not len(rows):
        return False
    step = len(rows) // _MOST_POINTS + 1
    starts, vectors = np.stack([columns, rows], 1)[::step].astype(np.float32), flow[rows[::step], columns[::step]]
    places, goals = (starts, starts + vectors) if offset > 0 else (starts + vectors, starts)
    for each in adjacent:
        places = places + _read(each, places)
    against_scene = vectors - np.median(flow[::8, ::8], axis=(0, 1))
    miss, length = (float(np.median(np.linalg.norm(each, axis=1))) for each in (places - goals, against_scene))
    return miss <= max(_CHAIN_SHARE * length, _CHAIN_SLACK * math.sqrt(size.area / REFERENCE_AREA))


def _read(flow: Flow, places: Floats) -> Floats:
    x, y = cv2.split(places[None])
    return np.asarray(cv2.remap(flow, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0], np.float32)
