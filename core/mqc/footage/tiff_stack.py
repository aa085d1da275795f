"""A multi-page TIFF, with a frame on each page."""

from collections.abc import Iterator
from pathlib import Path

from mqc.errors import FootageError
from mqc.footage.reader import SURVEY_RULES, Decoding, ScannedFrame
from mqc.footage.stills import StillsReader
from mqc.imaging import tiff
from mqc.keys import digest, file_stamps


class TiffStackReader(StillsReader):
    stems = None

    def __init__(self, path: Path, decoding: Decoding | None = None) -> None:
        self._path = path
        self._damage: FootageError | None = None
        places = []
        try:
            for page in tiff.pages(path):
                places.append((path, page))
        except FootageError as error:
            self._damage = error
        super().__init__(places, decoding)

    def stamp(self) -> str:
        return digest(file_stamps([self._path]), SURVEY_RULES)

    def scan(self, start: int, stop: int | None) -> Iterator[ScannedFrame]:
        yield from super().scan(start, stop)
        if self._damage and (stop is None or stop > self.declared_count):
            raise self._damage
