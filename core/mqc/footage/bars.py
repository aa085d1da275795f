"""Finding black bars, which would be taken for a still background."""

import cv2
import numpy as np
from numpy.typing import NDArray

from mqc.footage.reader import THUMBNAIL, ScannedFrame
from mqc.footage.surround import Corners, field_of_view
from mqc.imaging.arrays import Floats, Picture
from mqc.imaging.geometry import Box, Size

_BLACK = 24
_SAMPLE_EVERY = 25
_LEAST_BAR = 2
_LEAST_PICTURE = 0.2
_STILL = 6
"""The levels by which noise may change a bar in the thumbnails."""
_RINGING = 8
"""The pixels by which compression spreads a picture's changes into its bar."""


class BarFinder:
    """Finds black bars. Sampled frames place their edges, and all thumbnails confirm that they stay black and still."""

    def __init__(self, size: Size) -> None:
        self._sampled = np.zeros((*size.shape, 3), np.uint8)
        self._thumbnails = np.zeros((*THUMBNAIL.shape, 3), np.uint8)
        self._times_lit = np.zeros(THUMBNAIL.shape, np.float32)
        self._rows, self._columns = _Changes(), _Changes()
        self._seen = 0

    def add(self, frame: ScannedFrame) -> None:
        if self._seen < 2 or self._seen % _SAMPLE_EVERY == 0:
            np.maximum(self._sampled, frame.picture(), out=self._sampled)
        np.maximum(self._thumbnails, frame.thumbnail, out=self._thumbnails)
        self._times_lit += _lit(frame.thumbnail)
        gray = np.asarray(cv2.cvtColor(frame.thumbnail, cv2.COLOR_RGB2GRAY), np.float32)
        self._rows.add(gray)
        self._columns.add(gray.T)
        self._seen += 1

    def field_of_view(self) -> Corners | None:
        return field_of_view(_lit(self._sampled), self._times_lit / np.float32(self._seen))

    def crop(self) -> Box:
        lit, coarse = _lit(self._sampled), _lit(self._thumbnails)
        top, height = _picture_rows(lit, coarse, self._rows.moving())
        left, width = _picture_rows(lit.T, coarse.T, self._columns.moving())
        box = Box(left, top, width, height)
        inside = lit[box.slices]
        # A picture fills its box to the edges; a lone object on a black ground doesn't.
        if inside.mean() < 0.5 or inside.size < _LEAST_PICTURE * lit.size:
            return Box(0, 0, *Size.of(lit))
        return box


class _Changes:
    """How far each pixel has changed against its row. A bar whose level changes as a whole is still a bar."""

    def __init__(self) -> None:
        self._least: Floats = np.array(np.inf, np.float32)
        self._most: Floats = np.array(-np.inf, np.float32)

    def add(self, gray: Floats) -> None:
        detail = cv2.blur(gray, (3, 1)) - gray.mean(1, keepdims=True)
        self._least, self._most = np.minimum(self._least, detail), np.maximum(self._most, detail)

    def moving(self) -> NDArray[np.bool_]:
        """For each row."""
        return np.asarray((self._most - self._least).max(1) > _STILL)


def _lit(picture: Picture) -> NDArray[np.bool_]:
    return np.asarray(picture.max(2) > _BLACK)


def _picture_rows(lit: NDArray[np.bool_], coarse: NDArray[np.bool_], moving: NDArray[np.bool_]) -> tuple[int, int]:
    """The first row and the number of rows between the bars, or all rows."""
    total = len(lit)
    # Compression rings into a bar, so a few lit pixels don't end it.
    rows = np.flatnonzero(lit.mean(1) > 0.1)
    coarse_rows = np.flatnonzero(coarse.any(1)) * total / len(coarse)
    if not len(rows) or not len(coarse_rows):
        return 0, total
    before, after = int(rows[0]), total - 1 - int(rows[-1])
    slack = 2 * total / len(coarse)
    stays_black = coarse_rows[0] > rows[0] - slack and coarse_rows[-1] < rows[-1] + slack
    first, last = (max(int((bar - _RINGING) * len(moving) / total) - 1, 0) for bar in (before, after))
    stays_still = not (moving[:first].any() or moving[::-1][:last].any())
    paired = min(before, after) >= max(_LEAST_BAR, max(before, after) / 2)
    straight = lit[[rows[0] + 1, rows[-1] - 1]].mean() > lit[rows].mean() / 2 if paired and len(rows) > 2 else False
    return (before, total - before - after) if stays_black and stays_still and paired and straight else (0, total)
