"""A folder of frames."""

import zlib
from collections.abc import Iterator
from pathlib import Path

from mqc.arrays import Picture
from mqc.files import fingerprint
from mqc.footage.listing import list_frames
from mqc.footage.reader import THUMBNAIL, ScannedFrame
from mqc.geometry import Size, resize
from mqc.images import read_picture
from mqc.threads import in_order


class FolderReader:
    rate = 24.0
    index = None

    def __init__(self, folder: Path) -> None:
        self.files = list_frames(folder)
        self.declared_count = len(self.files)
        self.stems = [file.stem for file in self.files]

    def stamp(self) -> str:
        # A dangling link is a bad frame for the scan to name, not a reason to refuse the rest.
        return fingerprint([file for file in self.files if file.exists()], len(self.files))

    def scan(self, start: int, stop: int | None) -> Iterator[ScannedFrame]:
        return in_order(self._scanned, range(len(self.files))[start:stop])

    def read(self, number: int) -> Picture:
        return read_picture(self.files[number])

    def close(self) -> None:
        """No file stays open."""

    def _scanned(self, number: int) -> ScannedFrame:
        picture = self.read(number)
        return ScannedFrame(
            number=number,
            size=Size.of(picture),
            checksum=zlib.crc32(picture.data),
            thumbnail=resize(picture, THUMBNAIL),
            picture=picture.view,
        )
