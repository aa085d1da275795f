"""What a folder of frames and a multi-page TIFF share: each frame is a picture of its own."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import cv2

from mqc.errors import FootageError
from mqc.footage.reader import THUMBNAIL, Decoding, ScannedFrame, stretch_of
from mqc.imaging.arrays import Picture
from mqc.imaging.geometry import Size, resize
from mqc.imaging.picture_files import PictureFile
from mqc.imaging.stretch import WHOLE_16_BITS, stretch_for, value_range
from mqc.imaging.tiff import Page
from mqc.progress import Progress, Report
from mqc.threads import in_order


class StillsReader:
    rate = 24.0
    pixel_aspect = 1.0
    index = None

    def __init__(self, places: Sequence[tuple[Path, Page | None]], decoding: Decoding | None) -> None:
        self.declared_count = len(places)
        self._places = places
        self._stretch = stretch_of(decoding) or WHOLE_16_BITS

    def times(self, numbers: range) -> list[float]:
        return [number / self.rate for number in numbers]

    def choose_decoding(self, report: Report) -> Decoding | None:
        ranges = []
        for number, found in enumerate(in_order(self._value_range, range(len(self._places)))):
            if found:
                report(Progress("Measuring levels", number, len(self._places)))
                ranges.append(found)
        self._stretch = stretch_for(ranges) if ranges else WHOLE_16_BITS
        return None if self._stretch == WHOLE_16_BITS else {"stretch": list(self._stretch)}

    def scan(self, start: int, stop: int | None) -> Iterator[ScannedFrame]:
        return in_order(self._scanned, range(len(self._places))[start:stop])

    def read(self, number: int) -> Picture:
        return PictureFile(*self._places[number]).picture(self._stretch)

    def close(self) -> None:
        """No file stays open."""

    def _value_range(self, number: int) -> tuple[float, float] | None:
        with suppress(FootageError):  # The scan names a bad frame.
            if (file := PictureFile(*self._places[number])).bits > 8:
                return value_range(file.samples())
        return None

    def _scanned(self, number: int) -> ScannedFrame:
        file = PictureFile(*self._places[number])
        file.check_intact()
        checked = picture = file.picture(self._stretch)
        # Edits are keyed by the checksum, so it mustn't depend on the stretch, which other frames decide.
        if file.bits == 16 and self._stretch != WHOLE_16_BITS:
            checked = file.decode(cv2.IMREAD_COLOR_RGB)
        elif file.bits > 8 and file.bits != 16:
            checked = file.samples()
        return ScannedFrame(
            number=number,
            size=Size.of(picture),
            checksum=zlib.crc32(checked.data),
            thumbnail=resize(picture, THUMBNAIL),
            picture=picture.view,
        )
