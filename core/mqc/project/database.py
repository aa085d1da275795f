"""A sequence's SQLite file."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from mqc.errors import DamagedError, FootageError, ProjectError, how_to_recover
from mqc.footage.survey import Survey
from mqc.project import schema
from mqc.project.codec import is_intact_png
from mqc.project.schema import TableSchema

_BUSY_SECONDS = 60
_PLAUSIBLE_VERSIONS = range(1000)
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Database:
    """Each thread opens its own. It keeps the rollback journal, as WAL fails on network file systems."""

    def __init__(self, path: Path, *, writable: bool) -> None:
        """Opens the file as it is, in whatever version. All but the damage check and salvage use `current`."""
        self.path = path
        self.is_migrated_copy = False
        # A reader opens for writing too, where it may: only a writer can roll back after a crash.
        self._uri = f"{_file_uri(path)}?mode={'rwc' if writable else 'rw'}"
        self._connection = self._connect(self._uri)
        self.rows(f"PRAGMA query_only = {not writable:d}")

    @classmethod
    def current(cls, path: Path, *, writable: bool) -> Self:
        """With the latest tables. A writer makes or migrates the file, and a reader leaves it as it is."""
        with ExitStack() as stack:
            database = stack.enter_context(closing(cls(path, writable=writable)))
            if writable:
                database.migrate()
            elif database.version() != schema.latest_version():
                database._migrate_copy()
            stack.pop_all()
        return database

    def version(self, attached: str = "main") -> int:
        ((version,),) = self.rows(f"PRAGMA {attached}.user_version")
        if version not in _PLAUSIBLE_VERSIONS:
            raise self.damaged("its version can't be read")
        if version > schema.latest_version():
            raise schema.too_new(self.path, version + 1)
        return int(version)

    def tables(self) -> Mapping[str, TableSchema]:
        """Those that the file's version has."""
        return schema.tables(self.version())

    def is_empty(self) -> bool:
        return not self.rows("SELECT 1 FROM sqlite_master LIMIT 1")

    def migrate(self, version: int | None = None) -> None:
        """To the latest version by default, in one transaction. An empty file gets its tables."""
        version = schema.latest_version() if version is None else version
        if self.is_empty() or self.version() < version:
            with self.transaction():  # Another connection may have come first, so it looks again.
                self._apply(None if self.is_empty() else self.version(), version)

    def allow_caching(self) -> None:
        """Lets a reader add computed results, which SQLite keeps safe beside a writer's. It migrates the file."""
        if self.is_migrated_copy:
            with closing(Database(self.path, writable=True)) as writer:
                writer.migrate()
            self._reconnect(self._uri)
            self.is_migrated_copy = False
        self.rows("PRAGMA query_only = 0")

    def rows(self, query: str, *values: object) -> list[Any]:
        with self._explained():
            return self._connection.execute(query, values).fetchall()

    def stream(self, query: str) -> Iterator[Any]:
        """As `rows`, but those before a damaged one arrive."""
        with self._explained():
            yield from self._connection.execute(query)

    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            self.each(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)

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
            for name, table in self.tables().items():
                if table.owner == "frame":
                    for column in table.types.keys() & {"frame", "partner"}:
                        self.rows(f"DELETE FROM {name} WHERE {column} {among}", changed)
            self.delete_runs("SELECT run FROM segment_runs, json_each(?) WHERE value BETWEEN first AND last", changed)
            self.each("REPLACE INTO frames VALUES (?, ?)", current)
            self.rows("REPLACE INTO survey VALUES (0, ?)", json.dumps(survey.to_json()))

    def delete_runs(self, query: str, *values: object) -> None:
        """Those that the query selects, from every table."""
        runs = self.rows(query, *values)
        for name, table in self.tables().items():
            if table.owner == "run":
                self.each(f"DELETE FROM {name} WHERE run = ?", runs)

    def close(self) -> None:
        self._connection.close()

    def _connect(self, uri: str) -> sqlite3.Connection:
        try:
            return sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None)
        except sqlite3.Error as error:
            raise ProjectError(f"Can't open {self.path}: {error}.") from error

    def _has_its_tables(self) -> bool:
        """A garbled name of a table or column gives the same error code as many faults that aren't the file's."""
        try:
            ((version,),) = self._connection.execute("PRAGMA user_version")
            for table in schema.tables(version).values():
                self._connection.execute(f"{table.select} LIMIT 0")
        except sqlite3.Error:
            return False
        return True

    def _reconnect(self, uri: str) -> None:
        self.close()
        self._connection = self._connect(uri)

    def _apply(self, start: int | None, stop: int) -> None:
        for statement in (*schema.statements(start, stop), f"PRAGMA user_version = {stop}"):
            self.rows(statement)

    def _migrate_copy(self) -> None:
        """Copies the tables that the migrations name into a temporary database, and migrates that.

        SQLite looks for a table there first, and then in the attached file.
        """
        self._reconnect("")
        self.rows("ATTACH ? AS stored", self._uri)
        with self.transaction(write=False):
            version = self.version("stored")
            copied = schema.tables_named_since(version)
            self._apply(None, version)
            for table in copied:
                self.rows(f"INSERT INTO main.{table} SELECT * FROM stored.{table}")
            self._apply(version, schema.latest_version())
            for table in schema.tables(version).keys() - copied:
                self.rows(f"DROP TABLE main.{table}")
        self.rows("PRAGMA query_only = 1")
        self.is_migrated_copy = True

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
            if (code or 0) & 0xFF in _DAMAGE_CODES or (code == sqlite3.SQLITE_ERROR and not self._has_its_tables()):
                raise self.damaged(str(error)) from error
            raise ProjectError(f"Can't use {self.path}: {error}. What was saved before is kept.") from error


def _file_uri(path: Path) -> str:
    """SQLite refuses a URI with a host, so a Windows share's server goes into the path."""
    parts = urlsplit(path.absolute().as_uri())
    return f"file://{parts.netloc and '//' + parts.netloc}{parts.path}"
