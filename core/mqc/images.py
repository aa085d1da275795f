"""Picture files. Bytes go through Python, as OpenCV's own file calls fail on non-ASCII paths."""

from pathlib import Path
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from mqc.arrays import Map, Mask, Picture
from mqc.errors import FootageError
from mqc.geometry import Size

JPEG_QUALITY = 95
MAX_SIDE = 8192
_DAMAGED = "it is damaged, or not a picture"


def check_size(size: Size, path: Path) -> None:
    if max(size) > MAX_SIDE:
        raise FootageError(f"{path} is {size}, and the limit is {MAX_SIDE} pixels a side.")


def read_pixels(path: Path, flags: int) -> NDArray[Any]:
    try:
        with Image.open(path) as header:  # The size alone, so that a huge picture is refused undecoded.
            check_size(Size(*header.size), path)
        image = cv2.imdecode(np.frombuffer(path.read_bytes(), np.uint8), flags)
    except Image.DecompressionBombError as error:
        raise FootageError(f"{path} is past the limit of {MAX_SIDE} pixels a side.") from error
    except OSError as error:
        raise FootageError(f"Can't read {path}: {error.strerror or _DAMAGED}.") from error
    if image is None:
        raise FootageError(f"Can't read {path}: {_DAMAGED}.")
    return image


def read_picture(path: Path) -> Picture:
    """8-bit RGB, upright by its EXIF orientation."""
    return read_pixels(path, cv2.IMREAD_COLOR_RGB)


def read_map(path: Path) -> Map:
    """A saliency map as 8-bit gray. One of 0 and 1 is a mask."""
    levels = read_pixels(path, cv2.IMREAD_GRAYSCALE)
    return levels * np.uint8(255) if levels.max() == 1 else levels


def read_unchanged(path: Path) -> NDArray[Any]:
    """With its own depth and channels, which OpenCV orders BGR."""
    return read_pixels(path, cv2.IMREAD_UNCHANGED)


def histogram(levels: Map, where: Mask | None = None) -> NDArray[np.int64]:
    """Counts of the 256 levels, several times faster than NumPy's."""
    counts = cv2.calcHist([levels], [0], None if where is None else where.view(np.uint8), [256], [0, 256])
    return counts.ravel().astype(np.int64)


def is_plain(path: Path) -> bool:
    """Whether any loader gets from this file what `read_picture` does: three channels, already upright."""
    with Image.open(path) as header:
        return header.mode == "RGB" and header.getexif().get(ExifTags.Base.Orientation, 1) == 1


def encode_image(image: NDArray[Any], suffix: str) -> bytes:
    """`image` is RGB or has one channel."""
    if image.ndim == 3:
        image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    options = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY] if suffix.lower() in (".jpg", ".jpeg") else []
    return cv2.imencode(suffix, image, options)[1].tobytes()


def decode_image(data: bytes) -> NDArray[Any]:
    """The inverse of `encode_image`, for one channel."""
    return cast(NDArray[Any], cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED))


def write_image(path: Path, image: NDArray[Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_image(image, path.suffix))
