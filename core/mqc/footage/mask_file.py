"""Reading a mask file, however it was saved."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from mqc.errors import FootageError
from mqc.imaging.arrays import Map, Mask
from mqc.imaging.picture_files import histogram, read_pixels

Color = tuple[int, ...]
"""BGR."""

_BLACK, _WHITE, _VIRIDIS_ZERO, _VOC_VOID = (0, 0, 0), (255, 255, 255), (84, 1, 68), (192, 224, 224)
_VOID = 255
_MOTS_IGNORE = 10_000
_WHITE_16_BITS = 65_535
_HALF = 127
# Compression noise stays below this, and objects that are meant to be seen lie above it.
_NOISE = 32
_MOST_GRAY_OBJECTS = 32
_LEAST_AREA = 16


@dataclass(frozen=True)
class Annotation:
    objects: Mask
    """All of them, united."""
    void: Mask | None = None
    """Pixels marked as neither object nor background."""
    numbers: NDArray[np.int32] | None = None
    """Each pixel's object, if they were asked for."""


@dataclass(frozen=True)
class MaskStyle:
    """What one file may not show, such as an empty one, and the others of its folder do."""

    background: Color
    numbered: bool
    """Whether objects are 1, 2 and so on, which makes 255 the void."""
    ignore_regions: bool
    """Whether it has MOTS's."""


@dataclass(frozen=True)
class MaskPixels:
    shown: NDArray[np.uint8]
    """(H, W) gray or (H, W, 3) BGR, upright by the file's own EXIF tag."""
    stored: Map | None
    """The gray levels or the palette's indices, if the file has either."""
    lossy: bool = False
    ignored: Mask | None = None
    """MOTS's ignore region, which `shown` and `stored` have as background."""


def read_mask_pixels(path: Path) -> MaskPixels:
    image = read_pixels(path, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if _holds_wide_ids(image):
        ignored = image == _MOTS_IGNORE
        labels = np.where(image == _WHITE_16_BITS, _VOID, image > 0)
        labels = (labels * ~ignored).astype(np.uint8)
        return MaskPixels(labels, labels, ignored=ignored if ignored.any() else None)
    shown = _as_bytes(image)
    if shown.ndim == 3 and ((spread := _spread(shown)) == 0 or (spread < _NOISE and shown.min() <= _NOISE)):
        shown = _brightest(shown)
    indices, alpha = _indices_and_alpha(path)
    has_void = indices is not None and _has_void(indices, numbered=False)
    if alpha is not None and not has_void and _holds_the_mask(alpha, shown):
        return MaskPixels(alpha, None)
    if indices is not None and not shown.any() and indices.min() == 0:  # Saved without its palette.
        shown = indices
    stored = shown if indices is None and shown.ndim == 2 else indices
    return MaskPixels(shown, stored, lossy=path.suffix.lower() in (".jpg", ".jpeg"))


def style_of(samples: Sequence[MaskPixels]) -> MaskStyle:
    marked = [each for each in samples if each.stored is not None and each.stored.any() and not each.lossy]
    numbered = sum(_has_numbers(each.stored) for each in marked if each.stored is not None)
    ignore_regions = any(each.ignored is not None for each in samples)
    return MaskStyle(_background(samples), numbered > 0 and 2 * numbered >= len(marked), ignore_regions)


def annotation_of(pixels: MaskPixels, style: MaskStyle | None = None) -> Annotation:
    style = style or style_of([pixels])
    shown, stored = pixels.shown, pixels.stored
    if pixels.ignored is not None:
        return Annotation((shown > 0) & (shown != _VOID), pixels.ignored | (shown == _VOID))
    if stored is not None and not pixels.lossy and _has_void(stored, numbered=style.numbered):
        return Annotation((stored > 0) & (stored != _VOID), stored == _VOID)
    if shown.ndim == 2 and style.background in (_BLACK, _WHITE):
        return Annotation(_above_background(shown if style.background == _BLACK else ~shown, pixels.lossy))
    colors = shown if shown.ndim == 3 else np.dstack([shown] * 3)
    distance = _brightest(np.abs(colors.astype(np.int16) - np.array(style.background, np.int16)).astype(np.uint8))
    void = (colors == _VOC_VOID).all(2) & (style.background == _BLACK)
    distance[void] = 0
    if distance.max() > _NOISE:
        distance = np.rint(distance * (255 / distance.max())).astype(np.uint8)
    elif pixels.lossy or distance.min() > 0:
        distance[:] = 0
    return Annotation(_above_background(distance, pixels.lossy), void if void.any() and not void.all() else None)


def object_numbers(path: Path, objects: Mask, style: MaskStyle) -> NDArray[np.int32]:
    """Which of the file's `objects` each pixel is: by its number, or by its color. Otherwise all are object 1."""
    pixels, values = read_mask_pixels(path), read_pixels(path, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if _holds_wide_ids(values):
        return values.astype(np.int32) * objects
    if style.numbered and pixels.stored is not None and not pixels.lossy:
        return pixels.stored.astype(np.int32) * objects
    if pixels.shown.ndim == 3 and not pixels.lossy:
        colors = (pixels.shown.astype(np.int32) @ np.array([1, 1 << 8, 1 << 16], np.int32) + 1) * objects
        if len(np.unique(colors)) <= _MOST_GRAY_OBJECTS:  # More are a soft edge's.
            return np.asarray(colors, np.int32)
    return objects.astype(np.int32)


def looks_like_mask(path: Path) -> bool:
    """As opposed to a frame: nearly all of a mask is areas of one value."""
    shown = read_mask_pixels(path).shown
    return bool((shown[:, 1:] == shown[:, :-1]).mean() > 0.8)


def _holds_wide_ids(image: NDArray[Any]) -> bool:
    """As opposed to gray levels of 16 bits, which were widened from 8, or reach past half and have soft edges."""
    if image.ndim > 2 or image.dtype.kind == "f" or image.max() <= 255 or not (image % 257).any():
        return False
    if image[image != _WHITE_16_BITS].max() <= _WHITE_16_BITS // 2:
        return True
    solid = cv2.morphologyEx(image.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) == 0
    return 2 * len(np.unique(image[solid])) > len(np.unique(image))


def _as_bytes(image: NDArray[Any]) -> NDArray[np.uint8]:
    """Small labels stay above zero, whatever the depth."""
    if image.dtype == np.uint8:
        return image
    values = np.nan_to_num(image.astype(np.float64))
    if image.dtype.kind == "f" and values.max() <= 1:
        values = np.rint(values * 255)
    elif values.max() > 255:
        values = np.ceil(values / 257)
    return values.clip(0, 255).astype(np.uint8)


def _brightest(colors: NDArray[np.uint8]) -> Map:
    return np.maximum(np.maximum(colors[..., 0], colors[..., 1]), colors[..., 2])


def _spread(colors: NDArray[np.uint8]) -> int:
    """How far from gray the most colorful pixel is."""
    return int((_brightest(colors) - ~_brightest(~colors)).max())


def _indices_and_alpha(path: Path) -> tuple[Map | None, Map | None]:
    """OpenCV gives neither of a picture that it turns upright."""
    try:
        with Image.open(path) as file:
            if file.mode != "P" and not file.has_transparency_data:
                return None, None
            image = ImageOps.exif_transpose(file)
            alpha = np.array(image.convert("RGBA").getchannel("A")) if image.has_transparency_data else None
            return np.array(image) if image.mode == "P" else None, alpha
    except OSError as error:
        raise FootageError(f"Can't read {path}: {error.strerror or 'it is damaged'}.") from error


def _holds_the_mask(alpha: Map, shown: NDArray[np.uint8]) -> bool:
    """Not if it is all opaque, or merely trims a mask that is white on black."""
    if alpha.min() > alpha.max() // 2:
        return False
    visible = shown[alpha > 0] if alpha.any() else shown
    black, white = (visible == 0).mean(), (visible == 255).mean()
    return not (shown.ndim == 2 and visible.size > shown.size / 2 and black and white and black + white > 0.9)


def _solid_counts(levels: Map) -> NDArray[np.int64]:
    """For each level, its pixels whose eight neighbors have it too. Soft edges and noise have few."""
    return histogram(levels, cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) == 0)


def _has_numbers(stored: Map) -> bool:
    counts = histogram(stored)
    if not counts[1:_NOISE].any() or counts[_HALF + 1 : _VOID].any():
        return False
    return bool(not counts[_VOID] or _solid_counts(stored)[1:_NOISE].any())


def _has_void(stored: Map, *, numbered: bool) -> bool:
    counts = histogram(stored)
    return bool(counts[_VOID]) and not counts[_HALF + 1 : _VOID].any() and (numbered or _has_numbers(stored))


def _background(samples: Sequence[MaskPixels]) -> Color:
    """Told by the borders, most of which an object seldom covers."""
    if not samples:
        return _BLACK
    sides = [side for each in samples for side in (*each.shown[[0, -1]], each.shown[:, 0], each.shown[:, -1])]
    border = np.concatenate([side if side.ndim == 2 else np.stack([side] * 3, 1) for side in sides]).astype(np.int16)

    def share(color: Color) -> float:
        return float((np.abs(border - color).max(1) <= _NOISE).mean())

    if all(each.shown.ndim == 2 for each in samples):
        # White is the object by custom, so it takes much to read a gray mask the other way round.
        dark_on_white = share(_WHITE) > 0.8 and any(each.shown.min() <= _HALF for each in samples)
        has_void = any(_has_void(each.shown, numbered=False) for each in samples)
        return _WHITE if dark_on_white and not has_void else _BLACK
    usual = next((color for color in (_BLACK, _VIRIDIS_ZERO, _WHITE) if share(color) > 0.1), None)
    near = border if usual is None else border[np.abs(border - usual).max(1) <= _NOISE]
    colors, counts = np.unique(near, axis=0, return_counts=True)
    return tuple(colors[counts.argmax()].tolist())


def _above_background(levels: Map, lossy: bool) -> Mask:
    """Each level is an object's, unless edges are soft: those are cut halfway up to the faintest object."""
    counts = histogram(levels)
    used = np.flatnonzero(counts)
    low, high = int(used[0]), int(used[-1])
    if low == high:
        return levels > 0
    if not lossy and (high <= _HALF or len(used) == 2):
        return levels > low
    if lossy:
        even = cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) < _NOISE
        inside = levels[even & (levels > low + 1.5 * _NOISE)]
        faintest = int(np.percentile(inside, 5)) if inside.size >= _LEAST_AREA else None
    else:
        solid = _solid_counts(levels)
        is_area = (solid > 0) & (4 * solid >= counts)
        faint, visible = used[used <= low + _NOISE], used[used > low + _NOISE]
        if np.count_nonzero(~is_area[visible]) < 3 and len(used) <= _MOST_GRAY_OBJECTS:
            return (levels > low) & ~np.isin(levels, faint[~is_area[faint]])
        areas = visible[is_area[visible] & (solid[visible] >= _LEAST_AREA)]
        # A soft mask that was enlarged has an area at every level.
        faintest = int(areas[0]) if 0 < len(areas) <= _MOST_GRAY_OBJECTS // 2 else None
    if faintest is not None and faintest < 1.5 * _HALF:
        return levels > (low + faintest) // 2
    return levels > (_HALF if high > _HALF else max(low + _NOISE, high // 2))
