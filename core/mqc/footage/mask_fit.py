"""Bringing a mask into line with its frame, without ever squeezing it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from mqc.errors import FootageError
from mqc.footage.mask_file import Annotation
from mqc.imaging.arrays import Mask
from mqc.imaging.geometry import Scalar, Size, resize
from mqc.imaging.picture_files import PictureFile, read_picture

# By EXIF orientation: whether the picture is mirrored, and its quarter turns to the left after that.
_TURNS = {2: (True, 0), 3: (False, 2), 4: (True, 2), 5: (True, 1), 6: (False, 3), 7: (True, 3), 8: (False, 1)}
_CLEARLY_BETTER = 1.15


@dataclass(frozen=True)
class PictureHeader:
    size: Size
    """Upright."""
    orientation: int = 1


def read_header(path: Path) -> PictureHeader:
    if (picture := PictureFile(path)).bits > 16:  # Pillow can't open most of these.
        return PictureHeader(Size.of(picture.samples()))
    try:
        with Image.open(path) as file:
            size, orientation = Size(*file.size), file.getexif().get(ExifTags.Base.Orientation, 1)
            # Pillow gives a TIFF's size upright, and any other's as stored.
            sideways = orientation in (5, 6, 7, 8) and file.format != "TIFF"
    except (OSError, Image.DecompressionBombError) as error:
        raise FootageError(f"Can't read {path}: it is gone, damaged, or not a picture.") from error
    return PictureHeader(Size(*size[::-1]) if sideways else size, orientation if orientation in _TURNS else 1)


def same_proportions(one: Size, other: Size) -> bool:
    """To within what rounding a side to a multiple of 8 or 16 does."""
    return abs(one.width * other.height / (one.height * other.width) - 1) <= 0.03


def check_proportions(mask: Mask, file: Path, frame: Size) -> None:
    if not same_proportions(Size.of(mask), frame):
        raise FootageError(
            f"{file} is {Size.of(mask)}, but its frame is {frame} when upright. Save the masks as the frames are shown."
        )


def turned(annotation: Annotation, orientation: int) -> Annotation:
    void = None if annotation.void is None else _turned(annotation.void, orientation)
    numbers = None if annotation.numbers is None else _turned(annotation.numbers, orientation)
    return Annotation(_turned(annotation.objects, orientation), void, numbers)


def drawn_as_stored(samples: Sequence[tuple[Mask, Path]]) -> bool:
    """Whether these masks, each with its EXIF-rotated frame, were drawn in a program that ignored the rotation."""
    as_it_is = if_turned = 0.0
    for mask, frame in samples:
        header = read_header(frame)
        other = _turned(mask, header.orientation)
        fits, other_fits = (same_proportions(Size.of(each), header.size) for each in (mask, other))
        if not (fits and other_fits):
            return other_fits
        # A half turn, a mirror or a square keeps the proportions, so the frame's edges must tell.
        if mask.shape != other.shape or (mask ^ other).sum() > 0.1 * mask.sum():
            smooth = cv2.blur(resize(read_picture(frame), Size.of(mask)), (3, 3))
            edges = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(2)
            as_it_is += cv2.mean(edges, _contour(mask, Size.of(edges)))[0]
            if_turned += cv2.mean(edges, _contour(other, Size.of(edges)))[0]
    if max(as_it_is, if_turned) < _CLEARLY_BETTER * min(as_it_is, if_turned):
        raise FootageError(
            f"{samples[0][1]} is rotated by its EXIF tag, and it is unclear whether its mask is too. "
            "Save both upright, without the tag."
        )
    return if_turned > as_it_is


def _turned(mask: NDArray[Scalar], orientation: int) -> NDArray[Scalar]:
    mirrored, turns = _TURNS[orientation]
    return np.ascontiguousarray(np.rot90(mask[:, ::-1] if mirrored else mask, turns))


def _contour(mask: Mask, size: Size) -> cv2.typing.MatLike:
    return cv2.morphologyEx(resize(mask.astype(np.uint8), size), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
