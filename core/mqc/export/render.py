"""Stored maps and flows at the source's size, as they are exported and evaluated."""

import cv2
import numpy as np

from mqc.arrays import Flow, Map, Picture
from mqc.flow.field import resize_flow
from mqc.flow.picture import flow_picture
from mqc.footage.survey import Survey
from mqc.geometry import resize
from mqc.images import histogram

_TINT = (255, 64, 160)
_TINT_SHARE = 0.45


def source_map(saliency: Map, survey: Survey) -> Map:
    return survey.with_bars(resize(saliency, survey.crop.size))


def source_motion_map(motion_map: Map, survey: Survey) -> Map:
    """Stretched until two pixels are 0 and two are 255, without which LIMS's S-measure is NaN; or all zero."""
    resized = resize(motion_map, survey.crop.size)
    counts = histogram(resized).cumsum()
    low, high = np.searchsorted(counts, [2, resized.size - 1])
    levels = (np.arange(256) - low) * 255 / (high - low) if high > low else np.zeros(256)
    return survey.with_bars(np.asarray(cv2.LUT(resized, levels.clip(0, 255).round().astype(np.uint8)), np.uint8))


def source_flow(flow: Flow, survey: Survey) -> Flow:
    """Raw displacement, in source pixels."""
    return survey.with_bars(resize_flow(flow, survey.crop.size))


def velocity_picture(displacement: Flow, offset: int) -> Picture:
    """The picture of the flow divided by its offset. A picture has its own scale, so only the sign matters."""
    return flow_picture(-displacement if offset < 0 else displacement)


def tinted(picture: Picture, saliency: Map) -> Picture:
    """With a final map drawn on. The outline shows on an object of the tint's own color."""
    share = saliency * np.float32(_TINT_SHARE / 255)
    blended = np.asarray(cv2.blendLinear(np.full_like(picture, _TINT), picture, share, 1 - share), np.uint8)
    outlines = cv2.findContours((saliency > 127).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    cv2.drawContours(blended, outlines, -1, (255, 255, 255), max(min(picture.shape[:2]) // 180, 1), cv2.LINE_AA)
    return blended
