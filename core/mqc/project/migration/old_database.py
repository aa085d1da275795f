"""The SQLite file in which formats 1 to 4 held a sequence's edits and results together."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

from mqc.cache.database import connect
from mqc.errors import FootageError, ProjectError
from mqc.footage.survey import Survey
from mqc.project.edit_file import WHOLE_SEQUENCE, EditFile, StoredEdits, note_loss, sound_edits
from mqc.project.paths import SequenceFiles

_PASSING_FAULTS = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN)


class OldDatabase:
    def __init__(self, files: SequenceFiles) -> None:
        self._path = files.old_database
        self._connection = connect(self._path, "rw")
        self.is_damaged = False
        self._tables = {name for (name,) in self.rows("sqlite_master", "name", "type = 'table'")}

    def rows(self, table: str, columns: str, condition: str = "1", *values: object) -> Iterator[Any]:
        """Those before any damage. An earlier format may lack the table."""
        try:
            self._connection.execute(
                "PRAGMA writable_schema = ON"
            )  # Else SQLite refuses all of a file that is cut short.
            if table in ("sqlite_master", "edits") or table in self._tables:
                yield from self._connection.execute(f"SELECT {columns} FROM {table} WHERE {condition}", values)
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _PASSING_FAULTS:
                raise ProjectError(f"Can't read {self._path}: {error}. It is left as it is.") from error
            self.is_damaged = True

    def survey(self) -> Survey | None:
        with suppress(ValueError, KeyError, TypeError, FootageError):
            for (text,) in self.rows("survey", "json"):
                return Survey.from_json(json.loads(text))
        return None

    def close(self) -> None:
        self._connection.close()


def old_survey(files: SequenceFiles) -> Survey | None:
    with closing(OldDatabase(files)) as database:
        return database.survey()


def old_edits(files: SequenceFiles) -> tuple[StoredEdits, bool]:
    """From the database and its backup, and whether they are surely all."""
    edits, whole = [], False
    if files.old_database.exists():
        with closing(OldDatabase(files)) as database:
            edits = _converted(list(database.rows("edits", "*")), list(database.rows("choices", "*")))
            whole = not database.is_damaged and len(sound_edits(edits)) == len(edits)
    with suppress(OSError, ValueError, KeyError, TypeError):
        backup = json.loads(files.edits_backup.read_bytes())
        if "mqc_format" not in backup:
            edits, whole = edits + _converted(backup["edits"], backup["choices"]), True
    return sound_edits(edits), whole


def migrate_edits(files: SequenceFiles, into: SequenceFiles, name: str) -> None:
    """It does nothing once the edits have their own file, or if there never were any."""
    if into.edits.exists():
        return
    if (migrated := EditFile(files).sound()) is not None:  # Its results are still to come.
        if into != files:
            EditFile(into).save(migrated)
        return
    edits, whole = old_edits(files)
    if not whole and files.old_database.exists():
        note_loss(into, f"{name}: {files.old_database} was damaged.", edits)
    if whole or files.old_database.exists():
        EditFile(into).save(edits)


def _converted(edits: list[Any], choices: list[Any]) -> list[Any]:
    rows: list[Any] = []
    for kind, frame, checksum, text in edits:
        value = None
        with suppress(ValueError, TypeError):
            value = json.loads(text)
        rows.append(("marks", frame, checksum, [{"box": value}]) if kind == "box" else (kind, frame, checksum, value))
    values = {"box": "marked", "true": True, "false": False}
    return rows + [(name, *WHOLE_SEQUENCE, values.get(value, value)) for name, value in choices]
