"""The SQLite file that holds a sequence's results. It knows nothing of what they are."""

import json
import sqlite3
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from mqc.errors import DamagedError, ProjectError, how_to_recover
from mqc.progress import Report, batches, tracked

Address = tuple[str, int, int, int]
"""A series' key, the source's numbers of a frame and its partner, and a checksum of their pictures."""

_TABLES = {
    "results": "series TEXT, frame INTEGER, partner INTEGER, pictures INTEGER, facts TEXT, checksum INTEGER, data BLOB,"
    " PRIMARY KEY (series, frame, partner, pictures)",
    "notes": "name TEXT PRIMARY KEY, json TEXT, checksum INTEGER",
}
_COLUMNS = "series, frame, partner, pictures, facts, data, checksum"
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_BUSY_SECONDS = 60
_CHECKED_TOGETHER = 64
_LEAST_SPARE_BYTES = 200e6
_SPARE_SHARE = 3


class Cache:
    """One thread's connection to a sequence's results. It uses no WAL, which fails on network file systems."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        if create:
            path.parent.mkdir(exist_ok=True)
        # A reader opens for writing too, where it may: only a writer can roll back after a crash.
        self._connection = connect(path, "rwc" if create else "rw")
        if create and not path.stat().st_size:
            with self.transaction():
                for name, columns in _TABLES.items():
                    self._rows(f"CREATE TABLE IF NOT EXISTS {name} ({columns})")

    def get(self, address: Address) -> tuple[Any, bytes] | None:
        """A result's facts and data."""
        query = f"SELECT {_COLUMNS} FROM results WHERE series = ? AND frame = ? AND partner = ? AND pictures = ?"
        for *row, checksum in self._rows(query, *address):
            if _checksum(*row) != checksum:
                raise self._damaged("one of its results can't be read")
            return json.loads(row[-2]), row[-1]
        return None

    def facts(self, series: str, first: int, last: int) -> Iterator[tuple[int, int, int, Any]]:
        """Of the results whose frames lie from `first` to `last`, each after its frame, partner and pictures."""
        query = "SELECT frame, partner, pictures, facts FROM results WHERE series = ? AND frame BETWEEN ? AND ?"
        rows = self._rows(query, series, first, last)
        try:
            parsed = json.loads(f"[{','.join(row[3] for row in rows)}]")
        except (ValueError, TypeError) as error:
            raise self._damaged("some of its results can't be read") from error
        return (
            (frame, partner, pictures, facts)
            for (frame, partner, pictures, _), facts in zip(rows, parsed, strict=False)
        )

    def put(self, results: Sequence[tuple[Address, Any, bytes]]) -> None:
        """A result that a person may have seen stays, even if another batch or device would round it otherwise."""
        rows = [(*address, json.dumps(facts), data) for address, facts, data in results]
        with self._explained():
            insert = f"INSERT OR IGNORE INTO results ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)"
            self._connection.executemany(insert, [(*row, _checksum(*row)) for row in rows])

    def has_results(self, stage: str) -> bool:
        """Under any of that stage's keys."""
        return bool(self._rows("SELECT 1 FROM results WHERE series GLOB ? LIMIT 1", f"{stage}:*"))

    def note(self, name: str) -> Any:
        """A small value that belongs to no frame, or None."""
        for text, checksum in self._rows("SELECT json, checksum FROM notes WHERE name = ?", name):
            if _checksum(name, text, b"") != checksum:
                raise self._damaged(f"its note {name} can't be read")
            return json.loads(text)
        return None

    def set_note(self, name: str, value: object) -> None:
        self._rows("REPLACE INTO notes VALUES (?, ?, ?)", name, text := json.dumps(value), _checksum(name, text, b""))

    def trim(self, series: str, count: int) -> None:
        """Keeps only the latest results of a series."""
        oldest = "SELECT rowid FROM results WHERE series = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?"
        self._rows(f"DELETE FROM results WHERE rowid IN ({oldest})", series, count)

    def collect(self, reached: Collection[str]) -> None:
        """Deletes the oldest series that aren't `reached`. The newer ones stay, for an undo or a change back."""
        sizes = dict(self._rows("SELECT series, sum(length(data)) FROM results GROUP BY 1 ORDER BY max(rowid) DESC"))
        spare = max(_SPARE_SHARE * sum(sizes.get(series, 0) for series in reached), _LEAST_SPARE_BYTES)
        for series in (series for series in sizes if series not in reached):
            if (spare := spare - sizes[series]) < 0:
                self._rows("DELETE FROM results WHERE series = ?", series)

    def drop_damaged(self, report: Report) -> bool:
        """Deletes all results of each frame that has a damaged one. Raises DamagedError if that isn't enough."""
        if self._rows("PRAGMA integrity_check(1)") != [("ok",)]:
            raise self._damaged("its pages don't fit together")
        for (name,) in self._rows("SELECT name FROM notes"):
            self.note(name)
        frames = set()
        groups = batches([rowid for (rowid,) in self._rows("SELECT rowid FROM results ORDER BY 1")], _CHECKED_TOGETHER)
        for rowids in tracked(groups, "Checking the results", report) if groups else ():
            rows = self._rows(f"SELECT {_COLUMNS} FROM results WHERE rowid BETWEEN ? AND ?", rowids[0], rowids[-1])
            frames |= {row[1] for *row, checksum in rows if _checksum(*row) != checksum}
        for frame in frames:
            self._rows("DELETE FROM results WHERE frame IS ?", frame)
        return bool(frames)

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """Everything inside is saved together or not at all, and reads inside see one state."""
        if self._connection.in_transaction:
            yield
            return
        self._rows("BEGIN IMMEDIATE" if write else "BEGIN")
        with self._explained(), self._connection:
            yield

    def close(self) -> None:
        self._connection.close()

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._explained():
            return self._connection.execute(query, values).fetchall()

    def _damaged(self, cause: str) -> DamagedError:
        return DamagedError(f"{self.path} is damaged: {cause}. {how_to_recover(self.path.parents[1])}")

    def _has_its_tables(self) -> bool:
        """A garbled name of a table or column gives the same error code as many faults that aren't the file's."""
        try:
            self._connection.execute(f"SELECT {_COLUMNS} FROM results LIMIT 0")
            self._connection.execute("SELECT name, json, checksum FROM notes LIMIT 0")
        except sqlite3.Error:
            return False
        return True

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeDecodeError as error:  # SQLite's own message quotes the garbled text.
            raise self._damaged("its list of tables can't be read") from error
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", None)
            if code is None and isinstance(error, sqlite3.OperationalError):
                raise self._damaged("its text can't be read") from error
            if (code or 0) & 0xFF in _DAMAGE_CODES or (code == sqlite3.SQLITE_ERROR and not self._has_its_tables()):
                raise self._damaged(str(error)) from error
            raise ProjectError(f"Can't use {self.path}: {error}. What was saved before is kept.") from error


def mend(path: Path, report: Report) -> bool:
    """Makes a cache, or drops what is damaged in one, down to the whole file. Returns whether anything was."""
    try:
        with closing(Cache(path, create=True)) as cache:
            return cache.drop_damaged(report)
    except DamagedError:
        for file in (path.with_name(f"{path.name}-journal"), path):
            file.unlink(missing_ok=True)
        Cache(path, create=True).close()
        return True


def connect(path: Path, mode: str) -> sqlite3.Connection:
    parts = urlsplit(path.absolute().as_uri())
    # SQLite refuses a URI with a host, so a Windows share's server goes into the path.
    uri = f"file://{parts.netloc and '//' + parts.netloc}{parts.path}?mode={mode}"
    try:
        return sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None)
    except sqlite3.Error as error:
        raise ProjectError(f"Can't open {path}: {error}.") from error


def _checksum(*row: Any) -> int:
    """Its last value is the data."""
    return zlib.crc32(row[-1], zlib.crc32(" ".join(map(str, row[:-1])).encode())) if isinstance(row[-1], bytes) else -1
