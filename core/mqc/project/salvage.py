"""Replacing a lost or damaged SQLite file with all that can be saved of it."""

import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mqc.errors import DamagedError, ProjectError, how_to_recover
from mqc.files import PARTIAL, move
from mqc.progress import Report
from mqc.project import damage
from mqc.project.database import Database
from mqc.project.paths import SequenceFiles, place_aside
from mqc.project.schema import TableSchema
from mqc.project.stored_edits import StoredEdits, read_backup, write_backup

_JOURNAL = "-journal"
_EDIT_TABLES = ("edits", "choices")
_ALL_RESULTS = "Its results and applied proposals are"
# Places in SQLite's file header: https://www.sqlite.org/fileformat.html
_PAGE_SIZE, _PAGE_COUNT = slice(16, 18), slice(28, 32)

one_at_a_time = threading.Lock()
"""Held while a file is checked, as the window's threads open the same ones."""


def is_lost(files: SequenceFiles) -> bool:
    return files.edits_backup.exists() and not files.has_database


def check_sequence(files: SequenceFiles, report: Report, *, writable: bool) -> None:
    """Raises DamagedError. A writer also migrates the file, and brings the copy of the edits up to date."""
    if is_lost(files):
        raise DamagedError(f"{files.database} is missing or empty. {how_to_recover(files.folder)}")
    if writable:
        files.database.parent.mkdir(exist_ok=True)
    with closing(Database(files.database, writable=writable)) as database:
        if not (writable and database.is_empty()):
            damage.check(database, report, structure=writable)
        if writable:
            database.migrate()
            stored, backup = StoredEdits.read(database), read_backup(files.edits_backup)
            if backup and stored | backup != stored:
                raise database.damaged("it lacks edits that were made")
            if backup != stored:
                with suppress(ProjectError):  # A project on a full disk can still be looked at.
                    write_backup(files.edits_backup, stored)


def salvage(files: SequenceFiles, name: str, report: Report) -> str:
    """Returns what to tell the user, beside `loss_notices`. The old file stays until the new one is whole."""
    path, backup = files.database, read_backup(files.edits_backup)
    rebuilt = path.with_name(path.name + PARTIAL)
    path.parent.mkdir(exist_ok=True)
    rebuilt.unlink(missing_ok=True)
    try:
        with closing(Database(rebuilt, writable=True)) as new, readable(path) as old:
            # Rows are copied in the version that they have, so that migrations meet only sound ones.
            new.migrate(old.version() if old else None)
            with new.transaction():
                whole = [old and _copy(old, new, new.tables()[name]) for name in _EDIT_TABLES]
                results = _copy_results(old, new, report) if old else _ALL_RESULTS
            new.migrate()
            stored = StoredEdits.read(new) | (backup or StoredEdits())
            with new.transaction():
                for table, rows in stored.rows().items():
                    new.insert(table, rows)
        aside = place_aside(files.folder, path.name) if path.exists() else None
        what = f"{name}: {path} was " + (f"damaged, and is kept as {aside}." if aside else "missing.")
        if backup or all(whole):
            told = f"{what} All your edits are saved ({len(stored.edits)})."
        else:
            told, loss = f"{name}:", f"Some of your edits may be lost: {len(stored.edits)} could be saved."
            # Whoever exports this later must hear of it too.
            place_aside(files.folder, f"{path.stem}.txt").write_text(f"{what} {loss}\n", "utf-8", "replace")
        if backup is None and files.edits_backup.exists():
            files.edits_backup.rename(place_aside(files.folder, files.edits_backup.name))
        write_backup(files.edits_backup, stored)
        if aside:
            move(path, aside)
        if (journal := path.with_name(path.name + _JOURNAL)).exists():
            journal.rename(place_aside(files.folder, journal.name))
        move(rebuilt, path)
    finally:
        rebuilt.unlink(missing_ok=True)
    return f"{told} {results} computed again."


def loss_notices(files: SequenceFiles) -> list[str]:
    return [
        f"{note.read_text('utf-8', 'replace').strip()} Delete {note} once you have checked them."
        for note in files.loss_notes()
    ]


@contextmanager
def readable(path: Path) -> Iterator[Database | None]:
    """The file, however damaged, or None if there is nothing to read."""
    with ExitStack() as stack:
        database = None
        if path.is_file() and path.stat().st_size:
            database = _opened(path, stack)
            if database is None:
                scratch = Path(stack.enter_context(TemporaryDirectory(dir=path.parent)))
                database = _opened(_with_new_first_page(path, scratch), stack)
        yield database


def _opened(path: Path, stack: ExitStack) -> Database | None:
    with suppress(DamagedError):
        database = stack.enter_context(closing(Database(path, writable=False)))
        database.rows("PRAGMA writable_schema = ON")  # Without it, SQLite refuses all of a file that is cut short.
        database.version()
        database.rows("SELECT * FROM edits, choices, frames, auto_picks LIMIT 0")
        return database
    return None


def _with_new_first_page(path: Path, scratch: Path) -> Path:
    """A copy that reads as version 0, whose tables start at the same pages in every file. What came later is lost."""
    with closing(Database(scratch / "empty", writable=True)) as database:
        database.migrate(0)
    empty = bytearray((scratch / "empty").read_bytes())
    empty[_PAGE_COUNT] = bytes(4)  # SQLite then goes by the file's size.
    with shutil.copyfile(path, scratch / "copy").open("r+b") as copy:
        copy.write(empty[: int.from_bytes(empty[_PAGE_SIZE])])
    return scratch / "copy"


def _copy(old: Database, new: Database, table: TableSchema) -> bool:
    """Copies the sound rows, and returns whether they are all of the table's."""
    try:
        rows = damage.all_rows(old, table)
        whole = old.rows(f"PRAGMA integrity_check({table.name})") == [("ok",)]
    except DamagedError:
        rows, whole = _rows_one_by_one(old, table), False
    sound = [row for row in rows if damage.is_sound(table, row)]
    new.insert(table.name, sound)
    return whole and len(sound) == len(rows)


def _rows_one_by_one(database: Database, table: TableSchema) -> list[damage.Row]:
    """The table and the index of its key each list the rows, and either may be the damaged one."""
    rowids: set[int] = set()
    for source in (table.name, f"{table.name} NOT INDEXED"):
        with suppress(ProjectError):  # Some tables have no rowid.
            for (rowid,) in database.stream(f"SELECT rowid FROM {source}"):
                rowids.add(rowid)
    rows = []
    for rowid in sorted(rowids):
        with suppress(DamagedError):
            rows += database.rows(f"{table.select} WHERE rowid = ?", rowid)
    return rows


def _copy_results(old: Database, new: Database, report: Report) -> str:
    """Returns the start of a sentence on what is lost."""
    tables = {name: table for name, table in new.tables().items() if name not in _EDIT_TABLES}
    if not _copy(old, new, tables.pop("frames")):  # Nothing says which pictures the results are of.
        new.rows("DELETE FROM frames")
        return _ALL_RESULTS
    survey = tables.pop("survey")
    with suppress(DamagedError):
        if damage.agrees(old.survey(), new.rows("SELECT * FROM frames")):
            new.insert("survey", damage.all_rows(old, survey))
    has_picks = _copy(old, new, tables.pop("auto_picks"))
    # Each of these rows stands alone. In the other tables, the rows of one frame or run need each other.
    for name in ("symptoms", *(name for name, table in tables.items() if table.owner is None)):
        _copy(old, new, tables.pop(name))
    for owner in ("frame", "run"):
        together = [table for table in tables.values() if table.owner == owner]
        spoiled = _copy_together(old, new, together, report)
        if spoiled is not None and owner == "frame":
            spoiled.update(damage.frames_without_maps(new))
        for table in together:
            if spoiled is None:
                new.rows(f"DELETE FROM {table.name}")
            else:
                new.each(f"DELETE FROM {table.name} WHERE {owner} = ?", [(each,) for each in spoiled])
    return "Its damaged results are" if has_picks else "Its damaged results and applied proposals are"


def _copy_together(old: Database, new: Database, tables: Sequence[TableSchema], report: Report) -> set[Any] | None:
    """Returns the frames or runs that lost a row, or None if there is no telling which did."""
    spoiled = set()
    try:
        for table in tables:
            if table.has_pictures:
                for owner, row in damage.picture_rows(old, table, report):
                    if row:
                        new.insert(table.name, [row])
                    else:
                        spoiled.add(owner)
            elif not _copy(old, new, table):
                return None
    except DamagedError:
        return None
    return spoiled
