"""Masks that hold only the objects that are new, as in YouTube-VOS's valid and test splits."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from mqc.footage.mask_file import annotation_of, read_mask_pixels
from mqc.imaging.arrays import Floats, Mask, Picture
from mqc.imaging.geometry import Size, resize

_BINS = 12
_OWN_COLOR = 2
"""A color is an object's own if it has this many times more of it than the rest of the frame."""
_LEAST_OWN = 0.03
# On DAVIS train, an object that is still there keeps over 0.2 of its own colors, also 50 frames later.
_GONE = 0.1


def partial_frames(
    files: Mapping[int, Sequence[Path]], objects: Callable[[int], Mask], picture: Callable[[int], Picture]
) -> list[int]:
    """The frames whose mask leaves out an earlier object that may still be there."""
    if len(files) < 2 or not _each_object_once(files):
        return []
    partial: list[int] = []
    earlier: list[tuple[Floats, Floats]] = []
    for frame in sorted(files):
        mask = objects(frame)
        shown = resize(picture(frame), Size.of(mask))
        inside, outside = _colors(shown, mask), _colors(shown, ~mask)
        if not all(_is_gone(*colors, outside) for colors in earlier):
            partial.append(frame)
        earlier.append((inside, outside))
    return partial


def _each_object_once(files: Mapping[int, Sequence[Path]]) -> bool:
    """Ordinary masks tell at the second file, so that few are read."""
    seen: set[tuple[Path, int]] = set()
    for frame_files in files.values():
        ids = {(file.parent, number) for file in frame_files for number in _ids(file)}
        if not ids or ids & seen:
            return False
        seen |= ids
    return True


def _ids(file: Path) -> list[int]:
    pixels = read_mask_pixels(file)
    labels = pixels.stored if pixels.stored is not None else pixels.shown
    marked = labels[annotation_of(pixels).objects]
    return list(np.unique(marked if marked.ndim == 1 else marked @ (1, 256, 256**2)).tolist())


def _colors(picture: Picture, where: Mask) -> Floats:
    counts = cv2.calcHist([picture], [0, 1, 2], where.view(np.uint8), [_BINS] * 3, [0, 256] * 3)
    return np.asarray(counts, np.float32) / np.float32(where.size)


def _is_gone(inside: Floats, outside: Floats, later: Floats) -> bool:
    """Whether an object's own colors have vanished. One that has too few of them to tell may still be there."""
    own = inside > _OWN_COLOR * outside
    area = inside[own].sum()
    return bool(area > _LEAST_OWN * inside.sum() and later[own].sum() - outside[own].sum() < _GONE * area)
