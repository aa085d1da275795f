"""Stored maps and flows at the source's size, as they are exported and evaluated."""

from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from mqc.imaging.arrays import Flow, Map, Picture
from mqc.imaging.flow_field import resize_flow
from mqc.imaging.flow_picture import flow_picture, full_speed, least_scale
from mqc.imaging.geometry import Box, Scalar, Size, resize
from mqc.imaging.picture_files import histogram

_TINT = (255, 64, 160)
_TINT_SHARE = 0.45


class Framing(Protocol):
    """Where the analyzed picture lies in the source's frames. A sequence's survey is one."""

    @property
    def crop(self) -> Box: ...

    def with_bars(self, image: NDArray[Scalar]) -> NDArray[Scalar]: ...


def source_map(saliency: Map, framing: Framing) -> Map:
    return framing.with_bars(resize(saliency, framing.crop.size))


def source_motion_map(motion_map: Map, framing: Framing) -> Map:
    """Stretched until two pixels are 0 and two are 255, without which LIMS's S-measure is NaN; or all zero."""
    resized = resize(motion_map, framing.crop.size)
    counts = histogram(resized).cumsum()
    low, high = np.searchsorted(counts, [2, resized.size - 1])
    levels = (np.arange(256) - low) * 255 / (high - low) if high > low else np.zeros(256)
    return framing.with_bars(np.asarray(cv2.LUT(resized, levels.clip(0, 255).round().astype(np.uint8)), np.uint8))


def source_flow(flow: Flow, framing: Framing) -> Flow:
    """Raw displacement, in source pixels."""
    return framing.with_bars(resize_flow(flow, framing.crop.size))


def velocity_picture(displacement: Flow, offset: int) -> Picture:
    """The picture of the flow divided by its offset. A picture has its own scale, so only the sign matters."""
    scale = max(full_speed(displacement), least_scale(Size.of(displacement)))
    return flow_picture(-displacement if offset < 0 else displacement, scale)


def tinted(picture: Picture, saliency: Map) -> Picture:
    """With a final map drawn on. The contour shows on an object of the tint's own color."""
    share = saliency * np.float32(_TINT_SHARE / 255)
    blended = np.asarray(cv2.blendLinear(np.full_like(picture, _TINT), picture, share, 1 - share), np.uint8)
    contours = cv2.findContours((saliency > 127).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    cv2.drawContours(blended, contours, -1, (255, 255, 255), max(min(picture.shape[:2]) // 180, 1), cv2.LINE_AA)
    return blended
