"""Stored maps and flows at the source's size, as they are exported and evaluated."""

from colorsys import hsv_to_rgb
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from mqc.imaging.arrays import Flow, Labels, Map, Picture
from mqc.imaging.flow_field import resize_flow
from mqc.imaging.flow_picture import flow_picture, full_speed, least_scale
from mqc.imaging.geometry import Box, Scalar, Size, resize
from mqc.imaging.picture_files import histogram
from mqc.imaging.regions import numbers_in

OBJECT_COLORS = ("#ffe14d", "#ff6ad5", "#3dffa2", "#ff7a45", "#8fb4ff", "#c9ff5c", "#c58bff", "#5cf2ff")
_GOLDEN_TURN = 0.381966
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


def object_color(number: int) -> str:
    """Past the first few, each hue lies a golden angle from the last, so that none comes twice."""
    if number <= len(OBJECT_COLORS):
        return OBJECT_COLORS[number - 1]
    return "#" + bytes(round(255 * each) for each in hsv_to_rgb(number * _GOLDEN_TURN % 1, 0.9, 0.8)).hex()


def tinted(picture: Picture, labels: Labels) -> Picture:
    """With each object in its color. The contour shows on an object that has that color itself."""
    drawn = picture.copy()
    for number in numbers_in(labels):
        own, color = labels == number, np.array(list(bytes.fromhex(object_color(number)[1:])))
        drawn[own] = (1 - _TINT_SHARE) * picture[own] + _TINT_SHARE * color
        contours = cv2.findContours(own.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.drawContours(drawn, contours, -1, (255, 255, 255), max(min(picture.shape[:2]) // 360, 1), cv2.LINE_AA)
    return drawn
