"""Picture files. Bytes go through Python, as OpenCV's own file calls fail on non-ASCII paths."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from mqc.errors import FootageError
from mqc.imaging import jpeg, tiff
from mqc.imaging.arrays import Map, Mask, Picture
from mqc.imaging.geometry import Size
from mqc.imaging.stretch import WHOLE_16_BITS, Stretch, stretch_for, stretch_for_maps, value_range

JPEG_QUALITY = 95
MAX_SIDE = 8192
_DAMAGED = "it is damaged, or not a picture"
_UNUSUAL = "it is damaged, or holds 16-bit floats or unsigned 32-bit integers, which aren't supported"
_HEADER_BYTES = 1024
_PNG_16_BITS = re.compile(rb"\x89PNG.{20}\x10", re.DOTALL)
_PPM_PEAK = re.compile(rb"P[2356](?:(?:\s|#.*\n)+(\d+)){3}")


def check_size(size: Size, path: Path) -> None:
    if max(size) > MAX_SIDE:
        raise FootageError(f"{path} is {size}, and the limit is {MAX_SIDE} pixels a side.")


class PictureFile:
    """A picture file, or one page of a TIFF. Making it reads only the file's first bytes."""

    def __init__(self, path: Path, page: tiff.Page | None = None) -> None:
        self._path = path
        with self._explained(), path.open("rb") as file:
            self._start = file.read(_HEADER_BYTES)
        self._page = page or (next(tiff.pages(path)) if self._start.startswith(tiff.SIGNATURES) else None)

    @property
    def bits(self) -> int:
        """Of one sample; 8 may stand for fewer."""
        if self._page:
            return self._page.bits
        peak = _PPM_PEAK.match(self._start)
        return 16 if _PNG_16_BITS.match(self._start) or (peak and int(peak[1]) > 255) else 8

    def check_intact(self) -> None:
        """Other formats than JPEG fail to decode when they are damaged."""
        with self._explained():
            if self._start.startswith(jpeg.SIGNATURE):
                self._check_size()
                if jpeg.is_damaged(self._path.read_bytes()):
                    raise FootageError(f"Can't read {self._path}: it is damaged, as part of its data is lost.")

    def decode(self, flags: int) -> NDArray[Any]:
        with self._explained():
            self._check_size()
            data = self._page.as_file(self._path) if self._page else np.frombuffer(self._path.read_bytes(), np.uint8)
            image = cv2.imdecode(data, flags)
        if image is None:
            raise FootageError(f"Can't read {self._path}: {_UNUSUAL if self._page and self.bits > 8 else _DAMAGED}.")
        return image

    def samples(self) -> NDArray[Any]:
        """Gray or RGB, upright, and of the file's own type."""
        # OpenCV turns a TIFF upright under any flags, but can't drop the alpha of a float one.
        image = self.decode(cv2.IMREAD_UNCHANGED if self._page else cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
        return np.ascontiguousarray(image[..., 2::-1]) if image.ndim == 3 else image

    def picture(self, stretch: Stretch | None = None) -> Picture:
        """8-bit RGB, upright. Deeper samples are stretched by their own range, unless `stretch` is given."""
        if self.bits > 8 and (self.bits != 16 or stretch != WHOLE_16_BITS):
            samples = self.samples()
            if stretch is None:
                return self.picture(stretch_for([value_range(samples)]))
            return as_rgb(stretch.apply(samples))
        return self.decode(cv2.IMREAD_COLOR_RGB)

    def _check_size(self) -> None:
        """From the header alone, so that a huge picture is refused undecoded."""
        if self._page:
            check_size(self._page.size, self._path)
        else:
            with Image.open(self._path) as header:
                check_size(Size(*header.size), self._path)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Image.DecompressionBombError as error:
            raise FootageError(f"{self._path} is past the limit of {MAX_SIDE} pixels a side.") from error
        except OSError as error:
            raise FootageError(f"Can't read {self._path}: {error.strerror or _DAMAGED}.") from error


def as_rgb(levels: NDArray[np.uint8]) -> Picture:
    return levels if levels.ndim == 3 else np.asarray(cv2.cvtColor(levels, cv2.COLOR_GRAY2RGB), np.uint8)


def _intact(path: Path) -> PictureFile:
    file = PictureFile(path)
    file.check_intact()
    return file


def read_pixels(path: Path, flags: int) -> NDArray[Any]:
    return _intact(path).decode(flags)


def read_picture(path: Path) -> Picture:
    """8-bit RGB, upright by its EXIF orientation. A sequence's frames share one stretch only through its reader."""
    return _intact(path).picture()


def map_stretch(paths: Iterable[Path]) -> Stretch | None:
    """One for all of a sequence's saliency maps, so that a faint one stays faint. None if they have 8 bits."""
    peaks = []
    for path in paths:
        if (file := PictureFile(path)).bits > 8:
            samples = file.samples()
            finite = samples[np.isfinite(samples)]
            low, high = float(finite.min(initial=0)), float(finite.max(initial=0))
            if low < -max(high, 1) / 4:  # Resampling undershoots by less.
                raise FootageError(f"{path} has values down to {low:g}. Save probabilities as maps, not logits.")
            peaks.append(high)
    return stretch_for_maps(max(peaks)) if peaks else None


def read_map(path: Path, stretch: Stretch | None = None) -> Map:
    """A saliency map as 8-bit gray. One of 0 and 1 is a mask. `stretch` is `map_stretch`'s, by default of this file."""
    file = _intact(path)
    if file.bits > 8 and (stretch := stretch or map_stretch([path])):
        return np.asarray(cv2.cvtColor(file.picture(stretch), cv2.COLOR_RGB2GRAY), np.uint8)
    levels = file.decode(cv2.IMREAD_GRAYSCALE)
    return levels * np.uint8(255) if levels.max() == 1 else levels


def read_unchanged(path: Path) -> NDArray[Any]:
    """With its own depth and channels, which OpenCV orders BGR."""
    return read_pixels(path, cv2.IMREAD_UNCHANGED)


def histogram(levels: Map, where: Mask | None = None) -> NDArray[np.int64]:
    """Counts of the 256 levels, several times faster than NumPy's."""
    counts = cv2.calcHist([levels], [0], None if where is None else where.view(np.uint8), [256], [0, 256])
    return counts.ravel().astype(np.int64)


def is_plain(path: Path) -> bool:
    """Whether any loader gets from this file what `read_picture` does: three 8-bit channels, already upright."""
    if PictureFile(path).bits > 8:
        return False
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
