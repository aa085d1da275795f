"""The tables of a sequence's SQLite file, version by version. docs/projects.md describes them."""

import re
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from mqc.errors import ProjectError

# Never change this, not even its order: salvage relies on where each table starts.
_VERSION_0 = """
CREATE TABLE survey (id INTEGER PRIMARY KEY CHECK (id = 0), json TEXT NOT NULL);
CREATE TABLE frames (frame INTEGER PRIMARY KEY, checksum INTEGER NOT NULL);
CREATE TABLE reference_maps (
    analysis TEXT, reference TEXT, frame INTEGER, area REAL NOT NULL, png BLOB NOT NULL,
    PRIMARY KEY (analysis, reference, frame));
CREATE TABLE motion_maps (
    analysis TEXT, frame INTEGER, partner INTEGER, kind TEXT NOT NULL, png BLOB NOT NULL,
    PRIMARY KEY (analysis, frame, partner));
CREATE TABLE scores (
    analysis TEXT, reference TEXT, frame INTEGER, partner INTEGER,
    score REAL NOT NULL, overlap REAL NOT NULL, kind TEXT NOT NULL, confidence REAL NOT NULL,
    PRIMARY KEY (analysis, reference, frame, partner)) WITHOUT ROWID;
CREATE TABLE symptoms (
    analysis TEXT, reference TEXT, frame INTEGER, partner INTEGER, json TEXT NOT NULL,
    PRIMARY KEY (analysis, reference, frame, partner)) WITHOUT ROWID;
CREATE TABLE flows (
    analysis TEXT, frame INTEGER, partner INTEGER, disposable INTEGER NOT NULL,
    peak REAL NOT NULL, png BLOB NOT NULL, PRIMARY KEY (analysis, frame, partner));
CREATE INDEX disposable_flows ON flows (disposable);
CREATE TABLE auto_picks (
    analysis TEXT, frame INTEGER, partner INTEGER NOT NULL, reference TEXT NOT NULL,
    PRIMARY KEY (analysis, frame));
CREATE TABLE timings (analysis TEXT PRIMARY KEY, seconds REAL NOT NULL);
CREATE TABLE segment_runs (
    run TEXT PRIMARY KEY, inputs TEXT NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL, shown INTEGER NOT NULL,
    outcome TEXT, seconds REAL, color_seconds REAL);
CREATE TABLE final_maps (run TEXT, frame INTEGER, png BLOB NOT NULL, PRIMARY KEY (run, frame));
CREATE TABLE pseudo_labels (
    run TEXT, frame INTEGER, score REAL NOT NULL, png BLOB NOT NULL, PRIMARY KEY (run, frame));
CREATE TABLE edits (
    kind TEXT, frame INTEGER, checksum INTEGER, json TEXT NOT NULL, PRIMARY KEY (kind, frame, checksum));
CREATE TABLE choices (name TEXT PRIMARY KEY, value TEXT NOT NULL);
"""

_REPAIRS = """
CREATE TABLE repairs (
    analysis TEXT, frame INTEGER, partner INTEGER, outline TEXT NOT NULL,
    peak REAL NOT NULL, flow_png BLOB NOT NULL, map_png BLOB NOT NULL, PRIMARY KEY (analysis, frame, partner))
"""

_MARKS = (
    """
CREATE TABLE outlines (
    analysis TEXT, track TEXT, frame INTEGER, sureness REAL NOT NULL, png BLOB NOT NULL,
    PRIMARY KEY (analysis, track, frame))
""",
    """UPDATE edits SET kind = 'marks', json = '[{"box": ' || json || '}]' WHERE kind = 'box'""",
    "UPDATE choices SET value = 'marked' WHERE name = 'reference' AND value = 'box'",
)

_SEGMENT_CHOICES = (
    "ALTER TABLE segment_runs ADD COLUMN seed INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE segment_runs ADD COLUMN refined INTEGER NOT NULL DEFAULT 1",
)

MIGRATIONS: tuple[tuple[str, ...], ...] = ((_REPAIRS,), _MARKS, (), _SEGMENT_CHOICES)
"""Entry n holds the statements that take a file from version n to n + 1. Only ever append to it.

An empty entry raises the project's format alone, as a new kind of edit or reference, or a new setting, needs.
"""


@dataclass(frozen=True)
class TableSchema:
    """Its columns tell how a table is invalidated, checked and salvaged, so a new one needs no code for that."""

    name: str
    types: Mapping[str, str]
    """By column."""
    nullable: frozenset[str]

    @property
    def owner(self) -> str | None:
        """For results, the column by which they are computed again: `run` or `frame`."""
        if "run" in self.types:
            return "run"
        return "frame" if {"analysis", "frame"} <= self.types.keys() else None

    @property
    def select(self) -> str:
        return f"SELECT {', '.join(self.types)} FROM {self.name}"

    @property
    def has_pictures(self) -> bool:
        return "BLOB" in self.types.values()


def latest_version() -> int:
    return len(MIGRATIONS)


def latest_format() -> int:
    """The number in project.json. Format 1 has the tables of version 0."""
    return latest_version() + 1


def statements(start: int | None, stop: int) -> tuple[str, ...]:
    """Those that lead from version `start`, which is None for an empty file, to version `stop`."""
    first = _VERSION_0.split(";")[:-1] if start is None else ()
    return (*first, *(statement for migration in MIGRATIONS[start:stop] for statement in migration))


def tables(version: int) -> Mapping[str, TableSchema]:
    """In the order in which they were made."""
    return _tables(statements(None, version))


def tables_named_since(version: int) -> set[str]:
    """Of that version's tables, those that a later migration may read or change."""
    return set(re.findall(r"\w+", " ".join(statements(version, latest_version())))) & tables(version).keys()


def too_new(path: Path, project_format: int) -> ProjectError:
    return ProjectError(
        f"{path} has project format {project_format}, and this version reads up to {latest_format()}. "
        "Upgrade mqc-gui to open it; it was left untouched."
    )


@cache
def _tables(script: tuple[str, ...]) -> Mapping[str, TableSchema]:
    with closing(sqlite3.connect(":memory:")) as empty:
        for statement in script:
            empty.execute(statement)
        found = {}
        for (name,) in empty.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            described = empty.execute(f"PRAGMA table_info({name})")
            columns = [(column, declared, required or key) for _, column, declared, required, _, key in described]
            nullable = frozenset(column for column, _, required in columns if not required)
            found[name] = TableSchema(name, {column: declared for column, declared, _ in columns}, nullable)
        return found
