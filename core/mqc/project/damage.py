"""Finding damage in a sequence's SQLite file. SQLite checks its own structure, but not what the rows hold."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from mqc.diagnosis.symptoms import Symptoms
from mqc.errors import DamagedError
from mqc.footage.survey import Survey
from mqc.pick import screening
from mqc.pick.records import FlowKind, Reference
from mqc.progress import Report, tracked
from mqc.project.codec import is_intact_png
from mqc.project.database import Database, columns_of
from mqc.project.stored_edits import is_choice, is_edit
from mqc.segment.cues import Outcome

Row = tuple[Any, ...]

# By table, the column that a damaged picture is recomputed by.
PICTURE_TABLES = {
    "reference_maps": "frame",
    "motion_maps": "frame",
    "flows": "frame",
    "final_maps": "run",
    "pseudo_labels": "run",
}
_KINDS = frozenset(FlowKind)
_TYPES = {"TEXT": str, "INTEGER": int, "REAL": float, "BLOB": bytes}
_FILLED_LATER = {"segment_runs": ("outcome", "seconds", "color_seconds")}


def _is_symptoms(text: str) -> bool:
    try:
        return all(isinstance(value, int | float) for value in vars(Symptoms(**json.loads(text))).values())
    except (ValueError, TypeError):
        return False


_RULES: Mapping[str, Callable[[Row], bool]] = {
    "reference_maps": lambda row: 0 <= row[3] <= 1,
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
    if structure and database.rows("PRAGMA integrity_check(1)") != [("ok",)]:
        raise database.damaged("its pages don't fit together")
    present = {name for (name,) in database.rows("SELECT name FROM sqlite_master")}
    for table in filter(present.__contains__, columns_of()):
        if table in PICTURE_TABLES:
            sound = all(row for _, row in picture_rows(database, table, report))
        else:
            sound = all(is_sound(table, row) for row in all_rows(database, table))
        if not sound:
            raise database.damaged(f"its table {table} can't be read")
    with database.transaction(write=False):
        if not agrees(database.survey(), database.rows("SELECT * FROM frames")):
            raise database.damaged("its checksums disagree")
        if frames_without_maps(database):
            raise database.damaged("some of its maps are missing")


def all_rows(database: Database, table: str) -> list[Row]:
    return database.rows(f"SELECT {', '.join(columns_of()[table])} FROM {table}")


def picture_rows(database: Database, table: str, report: Report) -> Iterator[tuple[Any, Row | None]]:
    """One at a time, each with its frame or run, and None in place of a damaged one."""
    query = f"SELECT {', '.join(columns_of()[table])} FROM {table} WHERE rowid = ?"
    owners = database.rows(f"SELECT rowid, {PICTURE_TABLES[table]} FROM {table}")
    for rowid, owner in tracked(owners, "Checking the results", report) if owners else ():
        try:
            for row in database.rows(query, rowid):
                yield owner, row if is_sound(table, row) else None
        except DamagedError:
            yield owner, None


def is_sound(table: str, row: Row) -> bool:
    for (column, declared), value in zip(columns_of()[table].items(), row, strict=True):
        if value is None and column in _FILLED_LATER.get(table, ()):
            continue
        if not isinstance(value, _TYPES[declared]) or (isinstance(value, bytes) and not is_intact_png(value)):
            return False
    return table not in _RULES or _RULES[table](row)


def agrees(survey: Survey | None, frames: list[Row]) -> bool:
    """The survey and the table of frames hold the same checksums."""
    stored: dict[int, int] = dict(frames)
    return survey is None or all(stored.get(number) == survey.checksum(number) for number in survey.numbers)


def frames_without_maps(database: Database) -> list[int]:
    """Those that have a score, but not the reference that it was taken against."""
    scored = "SELECT reference, frame FROM scores WHERE reference != ?"
    query = f"{scored} EXCEPT SELECT reference, frame FROM reference_maps"
    return [frame for _, frame in database.rows(query, screening.KEY)]
