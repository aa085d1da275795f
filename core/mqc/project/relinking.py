"""Telling whether footage at a new place is a sequence's own, and carrying its edits over to a re-encoded copy."""

import json
from contextlib import closing, suppress
from dataclasses import asdict

from mqc.errors import DamagedError, FootageError
from mqc.footage.mask_fit import same_proportions
from mqc.footage.source import Selection, Source
from mqc.footage.survey import Survey, open_reader, take_survey
from mqc.imaging.geometry import Size
from mqc.marks.records import Mark
from mqc.progress import Report
from mqc.project.catalog import Entry
from mqc.project.database import Database
from mqc.project.paths import SequenceFiles
from mqc.project.salvage import readable
from mqc.project.stored_edits import StoredEdits, read_backup, write_backup

Pictures = set[tuple[int, int]]
"""Source frames with their checksums."""


def remembered_pictures(files: SequenceFiles) -> tuple[Selection, Pictures]:
    """A sequence's range, and the frames that its results or edits were made on."""
    stored = read_backup(files.edits_backup)
    with readable(files.database) as database:
        with suppress(DamagedError):
            if database and (survey := database.survey()):
                return survey.selection, _pictures(survey)
        with suppress(DamagedError):
            stored = stored or (StoredEdits.read(database) if database else None)
    return Selection(), {(frame, checksum) for _, frame, checksum in (stored or StoredEdits()).edits}


def pictures_of(source: Source, selection: Selection, report: Report) -> Pictures:
    with suppress(FootageError):
        return _pictures(_survey(source, selection, report))
    return set()


def shows_most(remembered: Pictures, shown: Pictures) -> bool:
    return 2 * len(remembered & shown) > len(remembered)


def has_moved_to(files: SequenceFiles, source: Source, report: Report) -> bool:
    """Whether `source` is the sequence's footage. Any will do for a sequence that has nothing to lose."""
    selection, remembered = remembered_pictures(files)
    return not remembered or shows_most(remembered, pictures_of(source, selection, report))


def carry_edits(files: SequenceFiles, entry: Entry, report: Report) -> str | None:
    """Moves the edits onto the same frames of the entry's footage, if that is re-encoded. Returns what to tell."""
    if not files.has_database:
        return None
    with closing(Database.current(files.database, writable=True)) as database:
        stored, old = StoredEdits.read(database), database.survey()
        if not stored.edits:
            return None
        new, name = _survey(entry.source, entry.selection, report), entry.source.name
        shown = dict(_pictures(new))
        made_on = {checksum for _, frame, checksum in stored.edits if frame in shown}
        # Frames that were only moved, renumbered or in part replaced keep their checksums.
        if 2 * len(made_on & set(shown.values())) >= len(made_on):
            return None
        old = old or new
        if old.numbers != new.numbers or not same_proportions(old.size, new.size):
            return (
                f"{name}: your edits aren't carried over, as they were made on {len(old.numbers)} frames of "
                f"{old.size}, and this footage has {len(new.numbers)} of {new.size}. They are kept."
            )
        edits = {
            (kind, frame, shown.get(frame, checksum)): _carried(kind, text, shown, old.size, new.size)
            # An edit that was already made on the new pictures comes last, and wins.
            for (kind, frame, checksum), text in sorted(
                stored.edits.items(), key=lambda edit: edit[0][1:] in shown.items()
            )
        }
        carried = StoredEdits(edits, stored.choices)
        with database.transaction():
            database.rows("DELETE FROM edits")
            database.insert("edits", carried.rows()["edits"])
            write_backup(files.edits_backup, carried)
        database.save_survey(new)
    return f"{name}: its pictures differ, as after re-encoding. Your {len(edits)} edits are carried over. Run it again."


def _carried(kind: str, text: str, shown: dict[int, int], old: Size, new: Size) -> str:
    value = json.loads(text)
    if kind == "pick":
        value["checksum"] = shown.get(value["partner"], value["checksum"])
    elif kind == "marks":
        value = [asdict(Mark.from_json(mark).scaled(old, new)) for mark in value]
    return json.dumps(value)


def _survey(source: Source, selection: Selection, report: Report) -> Survey:
    with closing(open_reader(source)) as reader:
        return take_survey(source, reader, selection, report)


def _pictures(survey: Survey) -> Pictures:
    return set(enumerate(survey.checksums, survey.selection.start))
