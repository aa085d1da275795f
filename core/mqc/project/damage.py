"""Finding damage in a sequence's SQLite file. SQLite checks its own structure, but not what the rows hold."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from mqc.diagnosis.symptoms import Symptoms
from mqc.errors import DamagedError
from mqc.footage.survey import Survey
from mqc.pick.records import FlowKind
from mqc.progress import Report, tracked
from mqc.project.codec import is_intact_png
from mqc.project.database import Database
from mqc.project.schema import TableSchema
from mqc.project.stored_edits import is_choice, is_edit
from mqc.reference.base import Reference
from mqc.segment.cues import Outcome

Row = tuple[Any, ...]

_KINDS = frozenset(FlowKind)
_TYPES = {"TEXT": str, "INTEGER": int, "REAL": float, "BLOB": bytes}


def _is_symptoms(text: str) -> bool:
    try:
        return all(isinstance(value, int | float) for value in vars(Symptoms(**json.loads(text))).values())
    except (ValueError, TypeError):
        return False


# A file is checked before it is migrated, so these must hold for the rows of every version.
_RULES: Mapping[str, Callable[[Row], bool]] = {
    "reference_maps": lambda row: 0 <= row[3] <= 1,
    "outlines": lambda row: 0 <= row[3] <= 1,
    "motion_maps": lambda row: row[3] in _KINDS,
    "scores": lambda row: 0 <= round(row[4], 3) <= 1 and row[6] in _KINDS,
    "symptoms": lambda row: _is_symptoms(row[4]),
    "auto_picks": lambda row: row[3] in list(Reference),
    "segment_runs": lambda row: row[5] in (None, *Outcome),
    "edits": lambda row: is_edit(*row),
    "choices": lambda row: is_choice(*row),
}


def check(database: Database, report: Report, *, structure: bool) -> None:
    """Reads the whole file, and raises DamagedError. Checking the `structure` keeps writers waiting meanwhile."""
    tables = database.tables()
    if structure and database.rows("PRAGMA integrity_check(1)") != [("ok",)]:
        raise database.damaged("its pages don't fit together")
    for name, table in tables.items():
        if table.has_pictures:
            sound = all(row for _, row in picture_rows(database, table, report))
        else:
            sound = all(is_sound(table, row) for row in all_rows(database, table))
        if not sound:
            raise database.damaged(f"its table {name} can't be read")
    with database.transaction(write=False):
        if not agrees(database.survey(), database.rows("SELECT * FROM frames")):
            raise database.damaged("its checksums disagree")
        if frames_without_maps(database):
            raise database.damaged("some of its maps are missing")


def all_rows(database: Database, table: TableSchema) -> list[Row]:
    return database.rows(table.select)


def picture_rows(database: Database, table: TableSchema, report: Report) -> Iterator[tuple[Any, Row | None]]:
    """One at a time, each with its frame or run, and None in place of a damaged one."""
    owners = database.rows(f"SELECT rowid, {table.owner} FROM {table.name}")
    for rowid, owner in tracked(owners, "Checking the results", report) if owners else ():
        try:
            for row in database.rows(f"{table.select} WHERE rowid = ?", rowid):
                yield owner, row if is_sound(table, row) else None
        except DamagedError:
            yield owner, None


def is_sound(table: TableSchema, row: Row) -> bool:
    for (column, declared), value in zip(table.types.items(), row, strict=True):
        if value is None and column in table.nullable:
            continue
        if not isinstance(value, _TYPES[declared]) or (isinstance(value, bytes) and not is_intact_png(value)):
            return False
    return table.name not in _RULES or _RULES[table.name](row)


def agrees(survey: Survey | None, frames: list[Row]) -> bool:
    """The survey and the table of frames hold the same checksums."""
    stored: dict[int, int] = dict(frames)
    return survey is None or all(stored.get(number) == survey.checksum(number) for number in survey.numbers)


def frames_without_maps(database: Database) -> list[int]:
    """Those that have a score, but not the reference that it was taken against."""
    scored = "SELECT reference, frame FROM scores WHERE reference != 'screening'"  # Formats 1 to 4 had such scores.
    query = f"{scored} EXCEPT SELECT reference, frame FROM reference_maps"
    return [frame for _, frame in database.rows(query)]
