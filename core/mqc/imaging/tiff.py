"""A TIFF file's pages. OpenCV decodes them but tells nothing beforehand, and Pillow can't open most float files."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from mqc.errors import FootageError
from mqc.imaging.geometry import Size

SUFFIXES = frozenset({".tif", ".tiff"})
SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

_SUBFILE_TYPE, _WIDTH, _HEIGHT, _BITS = 254, 256, 257, 258
_PREVIEW_OR_MASK = 0b101
_INTEGER_TYPES = {1: "B", 3: "H", 4: "I", 16: "Q"}
_LARGEST_BUFFER = 2**31 - 1  # OpenCV's


@dataclass(frozen=True)
class Page:
    size: Size
    bits: int
    """Of one sample."""
    pointer: bytes
    """Where its directory is, as the file writes it."""

    def as_file(self, path: Path) -> NDArray[np.uint8]:
        """The file's bytes with this page as the first. OpenCV would else walk through all the pages before it."""
        if path.stat().st_size > _LARGEST_BUFFER:
            raise FootageError(f"{path} is past the limit of 2 GB for one TIFF file. Save its pages as a folder.")
        data = np.memmap(path, np.uint8, "c")  # Copy on write: the file stays as it is.
        data[len(self.pointer) : 2 * len(self.pointer)] = list(self.pointer)
        return data


def pages(path: Path) -> Iterator[Page]:
    """Without embedded previews. It raises FootageError where the chain of pages is broken."""
    try:
        with path.open("rb") as file:
            yield from _pages(file)
    except OSError as error:
        raise FootageError(f"Can't read {path}: {error.strerror}.") from error
    except (struct.error, KeyError, ValueError) as error:
        raise FootageError(f"Can't read {path}: it is damaged, cut short, or not a TIFF file.") from error


def _pages(file: BinaryIO) -> Iterator[Page]:
    signature = file.read(4)
    if signature not in SIGNATURES:
        raise ValueError(signature)
    order, big = "<" if signature.startswith(b"II") else ">", b"+" in signature
    offset_type, count_type, width = ("Q", "Q", 8) if big else ("I", "H", 4)

    def read(layout: str) -> tuple[int, ...]:
        return struct.unpack(order + layout, file.read(struct.calcsize(order + layout)))

    def first_value(entry: int) -> tuple[int, int]:
        file.seek(entry)
        tag, kind, count = read("HH" + offset_type)
        if tag not in (_SUBFILE_TYPE, _WIDTH, _HEIGHT, _BITS):
            return tag, 0
        if count * struct.calcsize(_INTEGER_TYPES[kind]) > width:
            file.seek(*read(offset_type))
        return tag, read(_INTEGER_TYPES[kind])[0]

    file.seek(width)
    (offset,), seen = read(offset_type), set[int]()
    while offset and offset not in seen:
        seen.add(offset)
        file.seek(offset)
        (count,), start, step = read(count_type), file.tell(), 4 + 2 * width
        tags = dict(map(first_value, range(start, start + count * step, step)))
        if len(seen) == 1 or not tags.get(_SUBFILE_TYPE, 0) & _PREVIEW_OR_MASK:
            yield Page(Size(tags[_WIDTH], tags[_HEIGHT]), tags.get(_BITS, 1), struct.pack(order + offset_type, offset))
        file.seek(start + count * step)
        (offset,) = read(offset_type)
    if not seen:
        raise ValueError("no pages")
