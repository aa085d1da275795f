"""A mask as the PNG file that a trainer expects."""

from collections.abc import Callable
from io import BytesIO

import numpy as np
from PIL import Image

from mqc.imaging.arrays import Mask
from mqc.imaging.picture_files import encode_image

MaskFormat = Callable[[Mask], bytes]

# DAVIS 2017's colors for the background and the first object.
_PALETTE = (0, 0, 0, 128, 0, 0)


def black_and_white(mask: Mask) -> bytes:
    return encode_image(mask * np.uint8(255), ".png")


def class_labels(mask: Mask) -> bytes:
    """Gray levels 0 and 1."""
    return encode_image(mask.astype(np.uint8), ".png")


def davis_palette(mask: Mask) -> bytes:
    """The object is index 1."""
    image, file = Image.fromarray(mask.astype(np.uint8)), BytesIO()
    image.putpalette(_PALETTE)
    image.save(file, "PNG", bits=8)
    return file.getvalue()
