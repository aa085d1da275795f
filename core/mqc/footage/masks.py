"""A sequence's masks."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from mqc.errors import FootageError
from mqc.footage.first_appearance import partial_frames
from mqc.footage.listing import frames_and_masks, list_masks, visible_entries
from mqc.footage.mask_file import Annotation, MaskStyle, annotation_of, object_numbers, read_mask_pixels, style_of
from mqc.footage.mask_fit import check_proportions, drawn_as_stored, read_header, turned
from mqc.footage.pairing import paired_with_frames
from mqc.imaging.arrays import Mask
from mqc.imaging.geometry import Size
from mqc.imaging.picture_files import read_picture
from mqc.keys import digest, file_stamps

Item = TypeVar("Item")
# Raise it whenever some file would be read differently, so that scores against the old reading are dropped.
_READING_VERSION = 2
_SAMPLES = 7


class UnrelatedMasksError(FootageError):
    """The folder is gone, or nothing in it belongs to these frames."""


class Masks:
    """A sequence's true masks, by source frame. They may be sparse, and may lie in one folder or file an object."""

    def __init__(
        self,
        folder: Path,
        stems: Sequence[str] | None,
        *,
        frames: Sequence[Path] = (),
        count: int = 0,
        size: Size | None = None,
    ) -> None:
        """A folder of frames has `stems` and `frames`, its files. A video has no stems, but a `count` and a `size`."""
        if not folder.is_dir():
            raise UnrelatedMasksError(f"The masks folder {folder} doesn't exist.")
        objects = [frames_and_masks(folder)[1] if frames and frames[0].parent == folder else list_masks(folder)]
        if not objects[0]:
            objects = [list_masks(entry) for entry in visible_entries(folder) if entry.is_dir()]
        files = [file for object_files in objects for file in object_files]
        self.files = paired_with_frames(files, stems, count)
        if files and not self.files:
            raise UnrelatedMasksError(
                f"No mask in {folder} has a frame's name or number; one is named {files[0].name}."
            )
        self.count = count
        self._frames, self._size = frames, size
        self._drawn_as_stored: dict[int, bool] = {}
        self.partial: list[int] = []
        """The frames whose mask holds only the objects that are new. They count as having none."""
        if frames:
            with suppress(FootageError):  # A bad file is named when its own frame is read.
                self.partial = partial_frames(
                    self.files, lambda frame: self.annotation(frame).objects, lambda frame: read_picture(frames[frame])
                )
        for frame in self.partial:
            del self.files[frame]

    @cached_property
    def stamp(self) -> str:
        try:
            files = [file for files in self.files.values() for file in files]
            return digest(file_stamps(files), list(self.files), _READING_VERSION)
        except OSError as error:
            raise FootageError(f"Can't read {error.filename}: {error.strerror}.") from error

    def read(self, source_frame: int) -> Mask | None:
        return self.annotation(source_frame).objects if source_frame in self.files else None

    def annotation(self, source_frame: int, *, numbered: bool = False) -> Annotation:
        """Of a masked frame: upright, and with the frame's proportions, but at its file's size."""
        annotation, file, size = self._united(source_frame), self.files[source_frame][0], self._size
        if numbered:
            annotation = replace(annotation, numbers=self._numbers(source_frame))
        if self._frames:
            header = read_header(self._frames[source_frame])
            size = header.size
            if header.orientation != 1 and read_header(file).orientation == 1:
                if header.orientation not in self._drawn_as_stored:
                    self._drawn_as_stored[header.orientation] = self._need_turning(source_frame, header.orientation)
                if self._drawn_as_stored[header.orientation]:
                    annotation = turned(annotation, header.orientation)
        if size:
            check_proportions(annotation.objects, file, size)
        return annotation

    def is_all_void(self, source_frame: int) -> bool:
        if not any(style.numbered or style.ignore_regions for style in self._styles.values()):
            return False
        void = self._united(source_frame).void
        return void is not None and bool(void.all())

    def _need_turning(self, source_frame: int, orientation: int) -> bool:
        frames = _spread_over(list(self.files))
        alike = [frame for frame in frames if read_header(self._frames[frame]).orientation == orientation]
        return drawn_as_stored([(self._united(each).objects, self._frames[each]) for each in alike or [source_frame]])

    @cached_property
    def _styles(self) -> dict[Path, MaskStyle]:
        by_folder: dict[Path, list[Path]] = {}
        for file in (file for files in self.files.values() for file in files):
            by_folder.setdefault(file.parent, []).append(file)
        styles = {}
        for folder, files in by_folder.items():
            samples = []
            for file in _spread_over(files):
                with suppress(FootageError):  # It is named when its own frame is read.
                    samples.append(read_mask_pixels(file))
            styles[folder] = style_of(samples)
        return styles

    def _numbers(self, source_frame: int) -> NDArray[np.int32]:
        """Where each object has its own folder or file, that one's place is its number."""
        files, folders, parts = self.files[source_frame], sorted(self._styles), []
        for place, file in enumerate(files, 1):
            objects = annotation_of(read_mask_pixels(file), self._styles[file.parent]).objects
            if len(folders) == len(files) == 1:
                return object_numbers(file, objects, self._styles[file.parent])
            parts.append(objects * np.int32(folders.index(file.parent) + 1 if len(folders) > 1 else place))
        return np.asarray(np.max(parts, 0), np.int32)

    def _united(self, source_frame: int) -> Annotation:
        files = self.files[source_frame]
        parts = [annotation_of(read_mask_pixels(file), self._styles[file.parent]) for file in files]
        sizes = [Size.of(part.objects) for part in parts]
        for file, size in zip(files, sizes, strict=True):
            if size != sizes[0]:
                raise FootageError(f"{file} is {size}, but {files[0]} is {sizes[0]}.")
        objects = np.logical_or.reduce([part.objects for part in parts])
        voids = [part.void for part in parts if part.void is not None]
        return Annotation(objects, np.logical_or.reduce(voids) & ~objects if voids else None)


def _spread_over(items: list[Item]) -> list[Item]:
    return items[:: len(items) // _SAMPLES + 1]
