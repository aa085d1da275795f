"""One pass over the footage before analysis: its true length, black bars, cuts and repeats."""

from contextlib import closing
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mqc.errors import FootageError
from mqc.footage.bars import BarFinder
from mqc.footage.cuts import ChangeFinder
from mqc.footage.folder import FolderReader
from mqc.footage.reader import Decoding, Reader, VideoIndex
from mqc.footage.source import MAX_FRAMES, Selection, Source
from mqc.footage.surround import Corners, filled, inside_box
from mqc.footage.tiff_stack import TiffStackReader
from mqc.imaging import tiff
from mqc.imaging.arrays import Mask
from mqc.imaging.geometry import Box, Scalar, Size
from mqc.progress import Progress, Report


@dataclass(frozen=True, kw_only=True)
class Survey:
    """What one pass over the footage found. Every frame number here is the source's."""

    stamp: str
    selection: Selection
    size: Size
    crop: Box
    checksums: list[int]
    """One for each readable frame from the selection's start on."""
    cuts: list[int]
    repeats: list[int]
    problem: str | None
    """Why the footage ends early, if it does."""
    video_index: VideoIndex | None
    decoding: Decoding | None = None
    """Results hold only for the decoding that they were computed with."""
    pixel_aspect: float = 1.0
    """An upright pixel's width over its height."""
    field_of_view: Corners | None = None
    """The picture's shape, where it has a black surround that cropping leaves a part of."""

    @cached_property
    def scene(self) -> Mask | None:
        """The field of view, over the crop."""
        return filled(self.field_of_view, self.crop) if self.field_of_view else None

    @property
    def numbers(self) -> range:
        return self.selection.of(self.selection.start + len(self.checksums))

    def with_bars(self, image: NDArray[Scalar]) -> NDArray[Scalar]:
        """Puts back, as zeros, the bars that were cropped for analysis, and the surround."""
        if self.scene is not None:
            image = image.copy()
            image[~self.scene] = 0
        if self.crop.size == self.size:
            return image
        whole = np.zeros((*self.size.shape, *image.shape[2:]), image.dtype)
        whole[self.crop.slices] = image
        return whole

    def checksum(self, number: int) -> int:
        return self.checksums[number - self.selection.start]

    def to_json(self) -> dict[str, Any]:
        index = self.video_index and vars(self.video_index)
        own = {each.name: getattr(self, each.name) for each in fields(self)}
        return own | {"selection": asdict(self.selection), "video_index": index}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Survey":
        typed: dict[str, Any] = {
            "selection": Selection(**stored["selection"]),
            "size": Size(*stored["size"]),
            "crop": Box(*stored["crop"]),
            "video_index": stored["video_index"] and VideoIndex(**stored["video_index"]),
        }
        return cls(**stored | typed)


def open_reader(source: Source, survey: Survey | None = None) -> Reader:
    if not source.path.exists():
        raise FootageError(f"{source.path} is gone. If it moved, give its new place with `mqc relink`.")
    decoding = survey.decoding if survey else None
    if not source.path.is_dir():
        if source.path.suffix.lower() in tiff.SUFFIXES:
            return TiffStackReader(source.path, decoding)
        from mqc.footage.video import VideoReader  # Folders of frames need no PyAV.

        return VideoReader(source.path, survey.video_index if survey else None, decoding)
    try:
        return FolderReader(source.path, decoding)
    except OSError as error:
        raise FootageError(f"Can't read {source.path}: {error.strerror}.") from error


def _check_length(count: int, path: Path) -> None:
    if count > MAX_FRAMES:
        raise FootageError(f"{path} has over {MAX_FRAMES:,} frames, which is the limit. Choose a range.")


def _too_short(path: Path, count: int, selection: Selection) -> FootageError:
    within = "" if selection == Selection() else " in the chosen range"
    return FootageError(
        f"{path} has {'only one frame' if count else 'no frames'}{within}, and flow needs at least two."
    )


def check_readable(source: Source, selection: Selection) -> None:
    """A quick look at the start, so that no project is made for footage that can't be used."""
    with closing(open_reader(source)) as reader:
        _check_length(len(range(reader.declared_count)[selection.start : selection.stop]), source.path)
        if selection.start == 0 and (count := sum(1 for _ in reader.scan(0, 2))) < 2:
            raise _too_short(source.path, count, Selection())


def take_survey(source: Source, reader: Reader, selection: Selection, report: Report) -> Survey:
    stamp = reader.stamp()
    expected = len(range(reader.declared_count)[selection.start : selection.stop])
    _check_length(expected, source.path)
    decoding = reader.choose_decoding(report)
    changes = ChangeFinder()
    checksums: list[int] = []
    size = bars = problem = None
    try:
        for frame in reader.scan(selection.start, selection.stop):
            report(Progress("Reading", len(checksums), expected if len(checksums) < expected else 0))
            _check_length(len(checksums) + 1, source.path)
            if size is None or bars is None:
                size, bars = frame.size, BarFinder(frame.size)
            if frame.size != size:
                name = reader.files[frame.number] if isinstance(reader, FolderReader) else source.path
                raise FootageError(f"Frame {frame.number} ({name}) is {frame.size}, but those before it are {size}.")
            bars.add(frame)
            changes.add(frame.number, frame.thumbnail)
            checksums.append(frame.checksum)
    except FootageError as error:
        if len(checksums) <= selection.stride:
            raise
        problem = f"{error} Only the frames before frame {selection.start + len(checksums)} are used."
    if size is None or bars is None or len(checksums) <= selection.stride:
        raise _too_short(source.path, len(checksums), selection)
    field_of_view = bars.field_of_view()
    return Survey(
        stamp=stamp,
        selection=selection,
        size=size,
        crop=inside_box(field_of_view) if field_of_view else bars.crop(),
        field_of_view=field_of_view,
        checksums=checksums,
        cuts=changes.cuts(),
        repeats=changes.repeats,
        problem=problem,
        video_index=reader.index,
        decoding=decoding,
        pixel_aspect=reader.pixel_aspect,
    )
