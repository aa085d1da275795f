"""A sequence's edits on disk: a small file, and a second copy of it."""

import json
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import StrEnum, auto
from pathlib import Path
from typing import Any

from mqc.errors import DamagedError, ProjectError, how_to_recover
from mqc.files import move, write_whole
from mqc.footage.source import SPLITS
from mqc.marks.records import Mark
from mqc.objects.locks import Lock
from mqc.objects.numbering import Numbering
from mqc.project.paths import FORMAT, SequenceFiles, place_aside, too_new
from mqc.reference.base import Reference

StoredEdits = Mapping[tuple[str, int, int], Any]
"""JSON values by kind, source frame and that frame's checksum."""
WHOLE_SEQUENCE = (-1, -1)
"""In a frame's place."""


class EditKind(StrEnum):
    PICK = auto()
    APPLIED = auto()
    """A proposal. It counts as no edit of a person's own."""
    EXCLUDED = auto()
    ACCEPTED = auto()
    """A frame that was taken off the review list, with its mask's quality then."""
    REPAIR_OFF = auto()
    CUT = auto()
    THRESHOLD = auto()
    MARKS = auto()
    PINS = auto()
    """The masks by which found objects are known again, as marks."""
    LOCK = auto()
    NUMBERING = auto()
    IGNORED = auto()
    """Regions, in shares of the picture's size."""
    REFERENCE = auto()
    REVIEWED = auto()
    SPLIT = auto()


_SWITCHES_AND_NUMBERS = (
    EditKind.EXCLUDED,
    EditKind.ACCEPTED,
    EditKind.REPAIR_OFF,
    EditKind.CUT,
    EditKind.THRESHOLD,
    EditKind.REVIEWED,
)


class EditFile:
    """Reads and saves one sequence's edits, for one thread. It notices what another has saved."""

    def __init__(self, files: SequenceFiles) -> None:
        self._files = files
        self._content: bytes | None = None
        self._edits: StoredEdits = {}

    def read(self) -> StoredEdits:
        """The same object for as long as the file is the same. The backup stands in for a damaged file."""
        if (edits := self.sound()) is None:
            raise DamagedError(f"{self._files.edits} is lost or damaged. {how_to_recover(self._files.folder)}")
        return edits

    def sound(self) -> StoredEdits | None:
        for path in (self._files.edits, self._files.edits_backup):
            if (content := _content(path)) == self._content:
                return self._edits
            if (edits := _parsed(content, path)) is not None:
                self._content, self._edits = content, edits
                return edits
        return None

    def save(self, edits: StoredEdits) -> None:
        """The backup goes first, so that it is never behind."""
        content = _encoded(edits)
        for path in (self._files.edits_backup, self._files.edits):
            _write(path, content)
        self._content, self._edits = content, edits

    def mend(self, name: str) -> list[str]:
        """Makes the two copies, or restores either from the other. Returns what to tell."""
        files, edits = self._files, self.sound()
        bad = [path for path in (files.edits, files.edits_backup) if _content(path) != self._content]
        what = f"{name}: {files.edits} was {'damaged' if files.edits.exists() else 'missing'}."
        told = (
            [f"{what} All your edits are saved ({count_of(edits)})."]
            if edits is not None and files.edits in bad
            else []
        )
        if edits is None:
            edits = sound_edits(row for path in bad for row in _readable_rows(_content(path)))
            if files.was_opened:
                note_loss(files, what, edits)
        for path in bad:
            if path.exists() and _parsed(_content(path), path) is None:
                move(path, place_aside(files.folder, path.name))
        if files.edits in bad:
            self.save(edits)
        elif bad:
            with suppress(ProjectError):  # A project on a full disk can still be looked at.
                _write(files.edits_backup, _content(files.edits))
        return told


def count_of(edits: StoredEdits) -> int:
    """Of a person's edits to frames, whether they apply or not."""
    return sum(kind != EditKind.APPLIED and frame >= 0 for kind, frame, _ in edits)


def note_loss(files: SequenceFiles, what: str, saved: StoredEdits) -> None:
    """In a file, as whoever exports the sequence later must hear of it too."""
    text = f"{what} Some of your edits may be lost: {count_of(saved)} could be saved.\n"
    place_aside(files.folder, f"{files.edits.stem}.txt").write_text(text, "utf-8", "replace")


def loss_notices(files: SequenceFiles) -> list[str]:
    return [
        f"{note.read_text('utf-8', 'replace').strip()} Delete {note} once you have checked them."
        for note in files.loss_notes()
    ]


def sound_edits(rows: Iterable[Any]) -> StoredEdits:
    """From rows of a kind, a frame, a checksum and a value, of which any may be garbled."""
    return {(row[0], row[1], row[2]): row[3] for row in rows if _is_edit(row)}


def _is_edit(row: Any) -> bool:
    match row:
        case EditKind.PICK, int(), int(), {"partner": int(), "checksum": int(), "reference": reference}:
            return reference in list(Reference)
        case EditKind.REFERENCE, int(), int(), reference:
            return reference in list(Reference)
        case EditKind.MARKS | EditKind.PINS, int(), int(), [_, *_] as marks:
            with suppress(ValueError, TypeError, AttributeError):
                return all(isinstance(Mark.from_json(each).object, int) for each in marks)
        case EditKind.LOCK, int(), int(), lock:
            with suppress(KeyError, ValueError, TypeError):
                return Lock.from_json(lock).is_readable
        case EditKind.SPLIT, int(), int(), split:
            return split in SPLITS
        case EditKind.NUMBERING, int(), int(), numbering:
            with suppress(KeyError, ValueError, TypeError):
                return bool(Numbering.from_json(numbering).used)
        case EditKind.IGNORED, int(), int(), [_, *_] as regions:
            with suppress(TypeError):
                return all(len(each) == 4 and all(0 <= share <= 1 for share in each) for each in regions)
        case kind, int(), int(), int() | float():
            return kind in _SWITCHES_AND_NUMBERS
    return False


def _encoded(edits: StoredEdits) -> bytes:
    """JSON with an edit on each line, so that a damaged file gives up most of them."""
    rows = json.dumps([[*key, value] for key, value in edits.items()])[1:-1].replace('], ["', '],\n["')
    body = f"{rows}\n]}}\n".encode()
    return f'{{"mqc_format": {FORMAT}, "checksum": {zlib.crc32(body)}, "edits": [\n'.encode() + body


def _parsed(content: bytes, path: Path) -> StoredEdits | None:
    try:
        stored = json.loads(content)
        if stored["mqc_format"] > FORMAT:
            raise too_new(path, stored["mqc_format"])
        # Git and some copying tools change line ends.
        if stored["checksum"] == zlib.crc32(content.replace(b"\r", b"").partition(b"\n")[2]):
            return {(kind, frame, checksum): value for kind, frame, checksum, value in stored["edits"]}
    except (ValueError, KeyError, TypeError):
        pass
    return None


def _readable_rows(content: bytes) -> Iterable[Any]:
    for line in content.splitlines():
        with suppress(ValueError):
            yield json.loads(line.rstrip(b","))


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise ProjectError(f"Can't read {path}: {error.strerror}.") from error


def _write(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(exist_ok=True)
        write_whole(path, content)
    except OSError as error:
        raise ProjectError(f"Can't write {path}: {error.strerror}. What was saved before is kept.") from error
