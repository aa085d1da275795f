"""Which of a folder's files are frames and which are masks, and the frames' order."""

import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
from natsort import natsorted, ns

from mqc.errors import FootageError
from mqc.footage.file_names import MASK_ENDING, MASK_WORD
from mqc.footage.mask_file import looks_like_mask, read_mask_pixels
from mqc.imaging import tiff

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm"})
_JPEG = (".jpg", ".jpeg")
_DECIMAL = re.compile(r"(?<![\d.])(\d+)\.(\d+)(?!\.?\d)")
_SIGNED = re.compile(r"(\D*?)(-?\d+(?:\.\d+)?)(\D*)")
_DERIVED = re.compile(r"(.*\d)[ _.-]+[^\W\d]{3,}")


def visible_entries(folder: Path) -> list[Path]:
    """In natural order (2 before 10), without hidden files such as macOS's `._*`."""
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    return natsorted(entries, key=lambda path: path.stem, alg=ns.IGNORECASE)


def list_images(folder: Path) -> list[Path]:
    return [path for path in visible_entries(folder) if path.suffix.lower() in IMAGE_SUFFIXES]


def list_frames(folder: Path) -> list[Path]:
    """A sequence's frames, in the order of time."""
    return frames_and_masks(folder)[0]


def list_masks(folder: Path) -> list[Path]:
    """All of a folder's pictures, unless frames lie among them."""
    frames, masks = frames_and_masks(folder)
    with suppress(FootageError):
        if not masks or (frames[0].suffix == masks[0].suffix and looks_like_mask(frames[len(frames) // 2])):
            return list_images(folder)
    return masks


def frames_and_masks(folder: Path) -> tuple[list[Path], list[Path]]:
    """Copies in a second format, multi-page TIFFs and pictures such as `00000_depth.png` are neither."""
    frames, masks = [path for path in list_images(folder) if not is_multi_page(path)], []
    for sign in (MASK_ENDING, MASK_WORD):
        others = [path for path in frames if not sign.search(path.stem)]
        # A lone poster doesn't turn frames called `seg_001` into masks.
        if 0 < len(others) < len(frames) and (len(others) > 1 or len(frames) == 2):
            frames, masks = others, [path for path in frames if sign.search(path.stem)]
            break
    stems = Counter(path.stem for path in frames)
    if shared := [stem for stem, count in stems.items() if count > 1]:
        kept, mask_suffix = _roles([path for path in frames if path.stem == shared[len(shared) // 2]], frames)
        masks = masks or [path for path in frames if path.suffix == mask_suffix]
        with_kept = {path.stem for path in frames if path.suffix == kept}
        frames = [
            path
            for path in frames
            if path.suffix == kept or (path.suffix != mask_suffix and path.stem not in with_kept)
        ]
    frames = [path for path in frames if not ((base := _DERIVED.fullmatch(path.stem)) and base[1] in stems)]
    return _in_time_order(frames), masks


def is_multi_page(path: Path) -> bool:
    """A smaller second page is only a thumbnail. A file that can't be read is left for the reader to name."""
    if path.suffix.lower() not in tiff.SUFFIXES:
        return False
    try:
        sizes = [page.size for page in islice(tiff.pages(path), 2)]
    except FootageError:
        return False
    return len(sizes) == 2 and sizes[0] == sizes[1]


def _roles(namesakes: list[Path], files: list[Path]) -> tuple[str, str | None]:
    """From files that differ only in their suffix: the frames' suffix, and the masks' if one of them is a mask."""
    frame, *others = sorted(namesakes, key=lambda path: (path.suffix.lower() not in _JPEG, _is_mask(path)))
    if _is_mask(others[-1]) and not _same_picture(frame, others[-1]):
        return frame.suffix, others[-1].suffix
    counts = Counter(path.suffix for path in files)
    return max((path.suffix for path in (*others, frame)), key=counts.__getitem__), None


def _is_mask(path: Path) -> bool:
    try:
        return looks_like_mask(path)
    except FootageError:
        return path.suffix.lower() == ".png"


def _same_picture(one: Path, other: Path) -> bool:
    """Drawn footage is as flat as a mask."""
    try:
        first, second = (read_mask_pixels(path).shown.astype(np.int16) for path in (one, other))
    except FootageError:
        return False
    return first.shape == second.shape and bool(np.abs(first - second).mean() < 0.1 * first.std())


def _in_time_order(frames: list[Path]) -> list[Path]:
    """`t1.25` comes before `t1.5`, and `t-1` before `t0`."""
    signed = [match for path in frames if (match := _SIGNED.fullmatch(path.stem))]
    alike = len(signed) == len(frames) and len({match.group(1, 3) for match in signed}) == 1
    # A dash that every name has is a separator.
    if alike and len({match[2].startswith("-") for match in signed}) == 2:
        return [path for _, path in sorted(zip((float(match[2]) for match in signed), frames, strict=True))]
    fractions = [fraction for path in frames for _, fraction in _DECIMAL.findall(path.stem)]
    width = max(map(len, fractions), default=0)
    # Decimals of uneven length drop their last zeros, so `take1.10` beside `take1.9` is a count.
    if not fractions or any(len(fraction) > 1 and fraction.endswith("0") for fraction in fractions):
        return frames

    def padded(path: Path) -> str:
        return _DECIMAL.sub(lambda match: f"{match[1]}.{match[2].ljust(width, '0')}", path.stem)

    return natsorted(frames, key=padded, alg=ns.IGNORECASE)
