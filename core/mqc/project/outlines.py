"""The outlines of marked objects, as they were followed. All of them can be computed again."""

from mqc.imaging.arrays import Floats
from mqc.imaging.picture_files import decode_image, encode_image
from mqc.marks.masks import packed, unpacked
from mqc.marks.model import ObjectMask
from mqc.marks.tracks import Track
from mqc.project.database import Database

_OF_TRACK = "FROM outlines WHERE analysis = ? AND track = ?"


class Outlines:
    """Rows hold source frame numbers; callers use the clip's."""

    def __init__(self, database: Database, numbers: range, pictures: str) -> None:
        """`pictures` is the key of how frames are decoded and cropped. No other model or setting matters."""
        self._database, self._numbers, self._pictures = database, numbers, pictures

    def add(self, track: Track, frame: int, mask: ObjectMask) -> None:
        png = encode_image(packed(mask.logits), ".png")
        self._database.insert("outlines", [(self._pictures, track.key, self._numbers[frame], mask.sureness, png)])

    def logits(self, track: Track, frame: int) -> Floats | None:
        """Over the picture without its bars."""
        query = f"SELECT png {_OF_TRACK} AND frame = ?"
        rows = self._database.rows(query, self._pictures, track.key, self._numbers[frame])
        return unpacked(decode_image(self._database.intact(rows[0][0]))) if rows else None

    def sureness(self, track: Track) -> dict[int, float]:
        """Of each frame of the track that has its outline."""
        numbers = self._numbers[track.frames.start : track.frames.stop]
        rows = self._database.rows(f"SELECT frame, sureness {_OF_TRACK}", self._pictures, track.key)
        return {self._numbers.index(number): sureness for number, sureness in rows if number in numbers}

    def any(self) -> bool:
        return bool(self._database.rows("SELECT 1 FROM outlines LIMIT 1"))
