"""A sequence's SQLite file. docs/projects.md describes the tables."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from mqc.errors import DamagedError, FootageError, ProjectError, how_to_recover
from mqc.footage.survey import Survey
from mqc.project.codec import is_intact_png

_SCHEMA = """
CREATE TABLE IF NOT EXISTS survey (id INTEGER PRIMARY KEY CHECK (id = 0), json TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS frames (frame INTEGER PRIMARY KEY, checksum INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS reference_maps (
    analysis TEXT, reference TEXT, frame INTEGER, area REAL NOT NULL, png BLOB NOT NULL,
    PRIMARY KEY (analysis, reference, frame));
CREATE TABLE IF NOT EXISTS motion_maps (
    analysis TEXT, frame INTEGER, partner INTEGER, kind TEXT NOT NULL, png BLOB NOT NULL,
    PRIMARY KEY (analysis, frame, partner));
CREATE TABLE IF NOT EXISTS scores (
    analysis TEXT, reference TEXT, frame INTEGER, partner INTEGER,
    score REAL NOT NULL, overlap REAL NOT NULL, kind TEXT NOT NULL, confidence REAL NOT NULL,
    PRIMARY KEY (analysis, reference, frame, partner)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS symptoms (
    analysis TEXT, reference TEXT, frame INTEGER, partner INTEGER, json TEXT NOT NULL,
    PRIMARY KEY (analysis, reference, frame, partner)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS flows (
    analysis TEXT, frame INTEGER, partner INTEGER, disposable INTEGER NOT NULL,
    peak REAL NOT NULL, png BLOB NOT NULL, PRIMARY KEY (analysis, frame, partner));
CREATE INDEX IF NOT EXISTS disposable_flows ON flows (disposable);
CREATE TABLE IF NOT EXISTS auto_picks (
    analysis TEXT, frame INTEGER, partner INTEGER NOT NULL, reference TEXT NOT NULL,
    PRIMARY KEY (analysis, frame));
CREATE TABLE IF NOT EXISTS timings (analysis TEXT PRIMARY KEY, seconds REAL NOT NULL);
CREATE TABLE IF NOT EXISTS segment_runs (
    run TEXT PRIMARY KEY, inputs TEXT NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL, shown INTEGER NOT NULL,
    outcome TEXT, seconds REAL, color_seconds REAL);
CREATE TABLE IF NOT EXISTS final_maps (run TEXT, frame INTEGER, png BLOB NOT NULL, PRIMARY KEY (run, frame));
CREATE TABLE IF NOT EXISTS pseudo_labels (
    run TEXT, frame INTEGER, score REAL NOT NULL, png BLOB NOT NULL, PRIMARY KEY (run, frame));
CREATE TABLE IF NOT EXISTS edits (
    kind TEXT, frame INTEGER, checksum INTEGER, json TEXT NOT NULL, PRIMARY KEY (kind, frame, checksum));
CREATE TABLE IF NOT EXISTS choices (name TEXT PRIMARY KEY, value TEXT NOT NULL);
"""
_PAIR_TABLES = ("motion_maps", "scores", "symptoms", "flows", "auto_picks")
SEGMENT_TABLES = ("final_maps", "pseudo_labels", "segment_runs")
FRAME_TABLES = ("reference_maps", "motion_maps", "scores", "flows")
"""A frame's rows in these need each other."""
_BUSY_SECONDS = 60
# SQLITE_ERROR is what a garbled table or column name gives.
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


@cache
def columns_of() -> Mapping[str, Mapping[str, str]]:
    """By table, each column's declared type."""
    with closing(sqlite3.connect(":memory:")) as empty:
        empty.executescript(_SCHEMA)
        tables = empty.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {name: dict(empty.execute("SELECT name, type FROM pragma_table_info(?)", (name,))) for (name,) in tables}


class Database:
    """Each thread opens its own. It keeps the rollback journal, as WAL fails on network file systems."""

    def __init__(self, path: Path, *, writable: bool) -> None:
        self.path = path
        # A reader opens for writing too, where it may: only a writer can roll back after a crash.
        uri = f"{path.absolute().as_uri()}?mode={'rwc' if writable else 'rw'}"
        with self._explained():
            self._connection = sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None)
        try:
            with self._explained():
                self._connection.executescript(f"BEGIN; {_SCHEMA} COMMIT;" if writable else "PRAGMA query_only = 1")
            if writable and not self.rows("SELECT 1 FROM pragma_table_info('scores') WHERE name = 'confidence'"):
                self.rows("ALTER TABLE scores ADD COLUMN confidence REAL NOT NULL DEFAULT 1")
        except ProjectError:
            self.close()
            raise

    def allow_caching(self) -> None:
        """Lets a reader add computed results, which SQLite keeps safe beside a writer's."""
        with self._explained():
            self._connection.executescript(f"PRAGMA query_only = 0; {_SCHEMA}")

    def rows(self, query: str, *values: object) -> list[Any]:
        with self._explained():
            return self._connection.execute(query, values).fetchall()

    def stream(self, query: str) -> Iterator[Any]:
        """As `rows`, but those before a damaged one arrive."""
        with self._explained():
            yield from self._connection.execute(query)

    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        self.each(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(columns_of()[table]))})", rows)

    def intact(self, png: bytes) -> bytes:
        """For a picture that was just read, as the file may be damaged while it is open."""
        if not is_intact_png(png):
            raise self.damaged("one of its pictures can't be read")
        return png

    def damaged(self, cause: str) -> DamagedError:
        return DamagedError(f"{self.path} is damaged: {cause}. {how_to_recover(self.path.parents[1])}")

    def each(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        with self._explained():
            self._connection.executemany(statement, rows)

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """Everything inside is saved together or not at all, and reads inside see one state."""
        self.rows("BEGIN IMMEDIATE" if write else "BEGIN")
        with self._explained(), self._connection:
            yield

    def survey(self) -> Survey | None:
        rows = self.rows("SELECT json FROM survey")
        try:
            return Survey.from_json(json.loads(rows[0][0])) if rows else None
        except (ValueError, KeyError, TypeError, FootageError) as error:
            raise self.damaged("its table survey can't be read") from error

    def was_computed_from(self, survey: Survey) -> bool:
        """Whether the stored results are of the pictures that this survey saw."""
        stored = dict(self.rows("SELECT frame, checksum FROM frames"))
        return all(stored.get(number) == survey.checksum(number) for number in survey.numbers)

    def save_survey(self, survey: Survey) -> None:
        """Drops whatever was computed from a frame that now looks different. People's edits stay."""
        current = [(number, survey.checksum(number)) for number in survey.numbers]
        with self.transaction():
            stored = dict(self.rows("SELECT frame, checksum FROM frames"))
            changed = json.dumps([number for number, value in current if stored.get(number, value) != value])
            among = "IN (SELECT value FROM json_each(?))"
            self.rows(f"DELETE FROM reference_maps WHERE frame {among}", changed)
            for table in _PAIR_TABLES:
                self.rows(f"DELETE FROM {table} WHERE frame {among} OR partner {among}", changed, changed)
            spoiled = "SELECT run FROM segment_runs, json_each(?) WHERE value BETWEEN first AND last"
            for table in SEGMENT_TABLES:
                self.rows(f"DELETE FROM {table} WHERE run IN ({spoiled})", changed)
            self.each("REPLACE INTO frames VALUES (?, ?)", current)
            self.rows("REPLACE INTO survey VALUES (0, ?)", json.dumps(survey.to_json()))

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeDecodeError as error:  # SQLite's own message quotes the garbled text.
            raise self.damaged("its list of tables can't be read") from error
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", None)
            if code is None and isinstance(error, sqlite3.OperationalError):
                raise self.damaged("its text can't be read") from error
            if code is not None and code & 0xFF in _DAMAGE_CODES:
                raise self.damaged(str(error)) from error
            raise ProjectError(f"Can't use {self.path}: {error}. What was saved before is kept.") from error
