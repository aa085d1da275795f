"""A mask as the file that a trainer expects. Each pixel of a mask holds its object's number, or 0."""

from collections.abc import Callable
from io import BytesIO

import cv2
import numpy as np
from PIL import Image

from mqc.imaging.arrays import Floats, Labels, Map
from mqc.imaging.picture_files import encode_image
from mqc.imaging.regions import numbers_in

MaskFormat = Callable[[Labels], bytes]
MOST_IN_PALETTE = 254
"""DAVIS keeps 255 for the void."""
_LEAST_CORNERS = 3

# DAVIS 2017's colors, which are PASCAL VOC's: a number's bits go to red, green and blue in turn, from the top.
_PALETTE = [
    sum((128 >> place) * (number >> 3 * place + channel & 1) for place in range(3))
    for number in range(MOST_IN_PALETTE + 1)
    for channel in range(3)
]


def object_masks(objects: Labels) -> dict[int, Map]:
    """Each object's own mask of 0 and 1, by its number."""
    return {number: (objects == number).view(np.uint8) for number in numbers_in(objects)}


def polygon_of(mask: Map) -> Floats:
    """One polygon (x, y) through the middles of a mask's edge pixels. A line leads to each part or hole, and back."""
    contours = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    polygon, *others = sorted((each[:, 0].astype(np.float32) for each in contours), key=len, reverse=True)
    for other in others:
        nearest = min(cv2.BFMatcher().match(other, polygon), key=lambda pair: pair.distance)
        start, joint = nearest.queryIdx, nearest.trainIdx
        polygon = np.concatenate([polygon[: joint + 1], other[start:], other[: start + 1], polygon[joint:]])
    return np.resize(polygon + np.float32(0.5), (max(len(polygon), _LEAST_CORNERS), 2))


def black_and_white(objects: Labels) -> bytes:
    return encode_image((objects > 0) * np.uint8(255), ".png")


def class_labels(objects: Labels) -> bytes:
    """Gray levels 0 and 1."""
    return encode_image((objects > 0).astype(np.uint8), ".png")


def davis_palette(objects: Labels) -> bytes:
    """Each object's number is its index. Past the palette's end, they start again from 1."""
    indices = np.where(objects, (objects - 1) % MOST_IN_PALETTE + 1, 0).astype(np.uint8)
    image, file = Image.fromarray(indices), BytesIO()
    image.putpalette(_PALETTE)
    image.save(file, "PNG", bits=8)
    return file.getvalue()
