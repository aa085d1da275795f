"""Pairing mask files with frames."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from mqc.arrays import Mask
from mqc.errors import FootageError
from mqc.files import fingerprint
from mqc.footage.listing import list_images, visible_entries
from mqc.footage.mask_file import read_mask
from mqc.geometry import Size


class Masks:
    """A sequence's masks by source frame. They may be sparse, and may lie in one folder an object."""

    def __init__(self, folder: Path, stems: Sequence[str] | None) -> None:
        """`stems` are the frames' names, or None for a video."""
        if not folder.is_dir():
            raise FootageError(f"The masks folder {folder} doesn't exist.")
        objects = [list_images(folder)]
        if not objects[0]:
            objects = [list_images(entry) for entry in visible_entries(folder) if entry.is_dir()]
        files = [file for object_files in objects for file in object_files]
        self.files = paired_with_frames(files, stems)
        if files and not self.files:
            raise FootageError(f"No mask in {folder} has a frame's name or number; one is named {files[0].name}.")

    @cached_property
    def stamp(self) -> str:
        try:
            return fingerprint([file for files in self.files.values() for file in files], list(self.files))
        except OSError as error:
            raise FootageError(f"Can't read {error.filename}: {error.strerror}.") from error

    def read(self, source_frame: int) -> Mask | None:
        files = self.files.get(source_frame, [])
        masks = [read_mask(file) for file in files]
        for file, mask in zip(files, masks, strict=True):
            if mask.shape != masks[0].shape:
                raise FootageError(f"{file} is {Size.of(mask)}, but {files[0]} is {Size.of(masks[0])}.")
        return np.logical_or.reduce(masks) if masks else None


def paired_with_frames(
    files: list[Path], stems: Sequence[str] | None, rename: Callable[[str], str] = str
) -> dict[int, list[Path]]:
    """By source frame: files with the frames' names, or else with their numbers."""
    named: dict[str, list[Path]] = {}
    numbered: dict[int, list[Path]] = {}
    for file in files:
        named.setdefault(stem := rename(file.stem), []).append(file)
        if (number := number_in(stem)) is not None:
            numbered.setdefault(number, []).append(file)
    if stems is None:
        return numbered
    by_name = {frame: named[stem] for frame, stem in enumerate(stems) if stem in named}
    return by_name or {frame: numbered[key] for frame, key in enumerate(map(number_in, stems)) if key in numbered}


def number_in(stem: str) -> int | None:
    digits = re.findall(r"\d+", stem)
    return int(digits[-1]) if digits else None
