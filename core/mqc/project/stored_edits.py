"""A sequence's edits as they are stored, and their second copy outside the database."""

import json
import sqlite3
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mqc.errors import ProjectError
from mqc.files import write_whole
from mqc.marks.records import Mark
from mqc.project import schema
from mqc.project.database import Database
from mqc.reference.base import Reference


@dataclass(frozen=True)
class StoredEdits:
    edits: Mapping[tuple[str, int, int], str] = field(default_factory=dict)
    """JSON by kind, source frame and checksum."""
    choices: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, database: Database) -> "StoredEdits":
        return cls.of(database.rows("SELECT * FROM edits ORDER BY frame"), database.rows("SELECT * FROM choices"))

    @classmethod
    def read_kind(cls, database: Database, kind: str) -> "StoredEdits":
        """Every step in the window asks for a few edits, and a long clip may have thousands of others."""
        return cls.of(database.rows("SELECT * FROM edits WHERE kind = ? ORDER BY frame", kind), [])

    @classmethod
    def of(cls, edits: list[Any], choices: list[Any]) -> "StoredEdits":
        """From the rows of the two tables."""
        return cls({(kind, frame, checksum): text for kind, frame, checksum, text in edits}, dict(choices))

    def __or__(self, other: "StoredEdits") -> "StoredEdits":
        return StoredEdits({**self.edits, **other.edits}, {**self.choices, **other.choices})

    def rows(self) -> dict[str, list[tuple[object, ...]]]:
        """By table."""
        return {"edits": [(*key, text) for key, text in self.edits.items()], "choices": [*self.choices.items()]}


def write_backup(path: Path, stored: StoredEdits) -> None:
    try:
        path.parent.mkdir(exist_ok=True)
        write_whole(path, json.dumps({"version": schema.latest_version(), **stored.rows()}).encode())
    except OSError as error:
        raise ProjectError(f"Can't write {path}: {error.strerror}. What was saved before is kept.") from error


def read_backup(path: Path) -> StoredEdits | None:
    """In the latest version. None if it is missing or damaged."""
    try:
        tables = json.loads(path.read_bytes())
        sound = all(is_edit(*row) for row in tables["edits"]) and all(is_choice(*row) for row in tables["choices"])
        if (version := tables.get("version", 0)) > schema.latest_version():
            raise schema.too_new(path, version + 1)
        return _migrated(StoredEdits.of(tables["edits"], tables["choices"]), version) if sound else None
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None


def _migrated(stored: StoredEdits, version: int) -> StoredEdits:
    """By the database's own statements, so that the two copies still agree after a migration rewrites edits."""
    if not (migrations := schema.statements(version, schema.latest_version())):
        return stored
    with closing(sqlite3.connect(":memory:")) as scratch:
        for statement in schema.statements(None, version):
            scratch.execute(statement)
        for table, rows in stored.rows().items():
            for row in rows:
                scratch.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
        for statement in migrations:
            scratch.execute(statement)
        return StoredEdits.of(*(scratch.execute(f"SELECT * FROM {table}").fetchall() for table in stored.rows()))


def is_edit(kind: object, frame: object, checksum: object, text: Any) -> bool:
    """Of any version."""
    try:
        value = json.loads(text)
    except (ValueError, TypeError):
        return False
    match kind, frame, checksum, value:
        case "pick", int(), int(), {"partner": int(), "checksum": int(), "reference": reference}:
            return reference in list(Reference)
        case "excluded" | "repair_off" | "cut", int(), int(), int():
            return True
        case "threshold", int(), int(), int() | float():
            return True
        case "box", int(), int(), [_, _, _, _]:
            return all(isinstance(side, int | float) for side in value)
        case "marks", int(), int(), [_, *_]:
            with suppress(ValueError, TypeError, AttributeError):
                return all(isinstance(Mark.from_json(each).object, int) for each in value)
    return False


def is_choice(name: object, value: object) -> bool:
    return (name == "reference" and value in list(Reference)) or (name == "reviewed" and value in ("true", "false"))
