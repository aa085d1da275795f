"""Reading a mask file."""

from pathlib import Path

import cv2
import numpy as np

from mqc.arrays import Mask
from mqc.images import read_pixels

# Label palettes use no channel value between 0 and 64; compression noise stays well below.
_PALETTE_CUT = 32


def read_mask(path: Path) -> Mask:
    """The union of all objects, from a 0/255, soft-edged, 0/1, numbered or palette mask."""
    image = read_pixels(path, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if image.ndim == 3:
        blue, green, red = cv2.split(image)
        image = np.maximum(np.maximum(blue, green), red)
        if (image - np.minimum(np.minimum(blue, green), red)).max() > _PALETTE_CUT:
            return image > _PALETTE_CUT
    half = np.iinfo(image.dtype).max // 2 if image.dtype.kind in "iu" else 0.5
    return image > (half if image.max() > half else 0)
