"""The selected frames of one sequence, numbered from 0."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from mqc.errors import FootageError
from mqc.flow.files import read_flow
from mqc.footage.flow_check import check_flows
from mqc.footage.folder import FolderReader
from mqc.footage.imports import Imported, imported_flows, imported_maps
from mqc.footage.mask_file import Annotation
from mqc.footage.masks import Masks, UnrelatedMasksError
from mqc.footage.reader import Reader
from mqc.footage.source import Source
from mqc.footage.survey import Survey
from mqc.imaging.arrays import Flow, Mask, Picture
from mqc.imaging.flow_field import resize_flow
from mqc.imaging.geometry import Size, resize
from mqc.imaging.picture_files import encode_image

_THUMBNAIL_AREA = 96 * 54


class Clip:
    """A sequence's frames, masks and imports. Any thread may read them, and they are never all held."""

    def __init__(self, source: Source, reader: Reader, survey: Survey) -> None:
        self.source = source
        self.survey = survey
        self.numbers = survey.numbers
        """Each frame's number in the source."""
        self.rate = reader.rate / self.numbers.step
        self.stems = reader.stems
        self._reader = reader

    def __len__(self) -> int:
        return len(self.numbers)

    def picture(self, frame: int) -> Picture:
        picture = self._reader.read(self.numbers[frame])
        if Size.of(picture) != self.survey.size:
            raise FootageError(f"{self.file(frame)} has changed since it was opened. Open it again.")
        return picture

    def cropped_picture(self, frame: int) -> Picture:
        """Without its bars."""
        return self.picture(frame)[self.survey.crop.slices]

    def working_size(self, shorter_side: int) -> Size:
        size = self.survey.crop.size
        return size if min(size) <= shorter_side else size.with_area(size.area * (shorter_side / min(size)) ** 2)

    def working_picture(self, frame: int, shorter_side: int) -> Picture:
        """Without its bars, and no larger than the working size."""
        return resize(self.cropped_picture(frame), self.working_size(shorter_side))

    @cached_property
    def thumbnail(self) -> bytes:
        """The first frame, as a small JPEG."""
        return encode_image(resize(self.cropped_picture(0), self.survey.crop.size.with_area(_THUMBNAIL_AREA)), ".jpg")

    def file(self, frame: int) -> Path:
        """The frame's own file, or the video."""
        if isinstance(self._reader, FolderReader):
            return self._reader.files[self.numbers[frame]]
        return self.source.path

    def times(self) -> list[float]:
        """When each frame is shown and, after those, when the last one ends. In seconds from the first."""
        numbers = self.numbers
        times = self._reader.times(range(numbers[0], numbers[-1] + numbers.step + 1, numbers.step))
        return [time - times[0] for time in times]

    def checksum(self, frame: int) -> int:
        return self.survey.checksum(self.numbers[frame])

    def contents(self, first: int, last: int, reach: int = 0) -> int:
        """A checksum of these two frames and all between them or within `reach`, for the key of what they make."""
        start, stop = max(min(first, last) - reach, 0), min(max(first, last) + reach + 1, len(self.numbers))
        return (self._running_sums[stop] - self._running_sums[start]) % 2**62

    @cached_property
    def _running_sums(self) -> list[int]:
        return [0, *accumulate((self.survey.checksum(number) + 1) * (2 * number + 1) for number in self.numbers)]

    @cached_property
    def masks(self) -> Masks | None:
        if self.source.masks is None:
            return None
        frames = self._reader.files if isinstance(self._reader, FolderReader) else ()
        try:
            return Masks(self.source.masks, self.stems, frames=frames, count=self.source_count, size=self.survey.size)
        except UnrelatedMasksError:
            # A folder that merely lay beside the frames isn't their masks, and mustn't block the analysis.
            if self.source.masks_given:
                raise
            return None

    @cached_property
    def imported_maps(self) -> Imported | None:
        folder = self.source.reference_maps
        return imported_maps(folder, self.stems, self.numbers, self.source_count) if folder else None

    @cached_property
    def imported_flows(self) -> Imported | None:
        folder = self.source.flows
        return imported_flows(folder, self.stems, self.numbers, self.source_count) if folder else None

    def imported_flow(self, frame: int, shorter_side: int) -> Flow:
        """To the next frame, on the working picture's grid."""
        files = self.imported_flows.files if self.imported_flows else {}
        whole = resize_flow(read_flow(files[self.numbers[frame]]), self.survey.size)
        return resize_flow(whole[self.survey.crop.slices], self.working_size(shorter_side))

    def check_flows(self) -> None:
        """Refuses imported flows that don't explain the frames."""
        if flows := self.imported_flows:
            check_flows([flows.files[number] for number in self.numbers[:-1]], self.picture)

    def masked_frames(self) -> list[int]:
        files = self.masks.files if self.masks else {}
        return [frame for frame, number in enumerate(self.numbers) if number in files]

    def mask(self, frame: int) -> Mask | None:
        return self.masks.read(self.numbers[frame]) if self.masks else None

    def annotation(self, frame: int) -> Annotation:
        """A masked frame's objects and void."""
        if self.masks is None:
            raise FootageError(f"{self.source.name} has no masks.")
        return self.masks.annotation(self.numbers[frame])

    def check_inputs(self) -> None:
        """Refuses masks and imports that don't fit the frames now, and not at export."""
        for frame in self.masked_frames()[:1]:
            self.mask(frame)
        self.imported_maps  # noqa: B018
        self.check_flows()

    def fitted_mask(self, frame: int) -> Mask:
        """Of a masked frame, at the source's size whatever its file's."""
        return resize(np.asarray(self.mask(frame), np.uint8) * np.uint8(255), self.survey.size) > 127

    def cuts(self) -> set[int]:
        """The frames at which a new shot was detected."""
        return self._at_or_after(self.survey.cuts) - {0, len(self)}

    @cached_property
    def freezes(self) -> list[range]:
        """Runs of two or more frames that show one picture."""
        changes = set(range(self.numbers[0], self.numbers[-1] + 1)) - set(self.survey.repeats)
        starts = sorted({len(self), *self._at_or_after(changes)})
        return [range(start, stop) for start, stop in pairwise(starts) if stop - start > 1]

    def close(self) -> None:
        self._reader.close()

    @property
    def source_count(self) -> int:
        """The source's frames. Where the survey stopped short of the end, there is only the header's word."""
        selection = self.survey.selection
        seen = selection.start + len(self.survey.checksums)
        return max(seen, self._reader.declared_count) if self.survey.problem or seen == selection.stop else seen

    def _at_or_after(self, source_frames: Iterable[int]) -> set[int]:
        return {bisect_left(self.numbers, number) for number in source_frames}
