"""Telling whether footage at a new place is a sequence's own, and carrying its edits over to a re-encoded copy."""

from contextlib import closing, suppress
from dataclasses import asdict
from typing import Any

from mqc.cache.database import Cache
from mqc.errors import FootageError, ProjectError
from mqc.footage.mask_fit import same_proportions
from mqc.footage.source import Selection, Source
from mqc.footage.survey import Survey, open_reader, take_survey
from mqc.imaging.geometry import Size
from mqc.marks.records import Mark
from mqc.progress import Report
from mqc.project.catalog import Entry
from mqc.project.edit_file import EditFile, EditKind, count_of
from mqc.project.migration.old_database import old_edits, old_survey
from mqc.project.paths import SequenceFiles
from mqc.project.surveys import save_survey, stored_survey

Pictures = set[tuple[int, int]]
"""Source frames with their checksums."""


def remembered_pictures(files: SequenceFiles) -> tuple[Selection, Pictures]:
    """A sequence's range, and the frames that its results or edits were made on."""
    if survey := _last_survey(files):
        return survey.selection, _pictures(survey)
    edits = EditFile(files).sound() or old_edits(files)[0]
    return Selection(), {(frame, checksum) for _, frame, checksum in edits if frame >= 0}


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
    file, old = EditFile(files), _last_survey(files)
    own = {key: value for key, value in (file.sound() or {}).items() if key[0] != EditKind.APPLIED}
    if not count_of(own):
        return None
    new, name = _survey(entry.source, entry.selection, report), entry.source.name
    shown = dict(_pictures(new))
    made_on = {checksum for _, frame, checksum in own if frame in shown}
    # Frames that were only moved, renumbered or in part replaced keep their checksums.
    if 2 * len(made_on & set(shown.values())) >= len(made_on):
        return None
    old = old or new
    if old.numbers != new.numbers or not same_proportions(old.size, new.size):
        return (
            f"{name}: your edits aren't carried over, as they were made on {len(old.numbers)} frames of "
            f"{old.size}, and this footage has {len(new.numbers)} of {new.size}. They are kept."
        )
    # An edit that was already made on the new pictures comes last, and wins.
    ordered = sorted(own.items(), key=lambda edit: edit[0][1:] in shown.items())
    edits = {
        (kind, frame, shown.get(frame, checksum)): _carried(kind, value, shown, old.size, new.size)
        for (kind, frame, checksum), value in ordered
    }
    file.save(edits)
    if files.cache.exists():
        with closing(Cache(files.cache)) as cache:
            save_survey(cache, new)
    carried = f"Your {count_of(edits)} edits are carried over."
    return f"{name}: its pictures differ, as after re-encoding. {carried} Run it again."


def _carried(kind: str, value: Any, shown: dict[int, int], old: Size, new: Size) -> object:
    if kind == EditKind.PICK:
        return value | {"checksum": shown.get(value["partner"], value["checksum"])}
    if kind in (EditKind.MARKS, EditKind.PINS):
        return [asdict(Mark.from_json(mark).scaled(old, new)) for mark in value]
    return value


def _last_survey(files: SequenceFiles) -> Survey | None:
    with suppress(ProjectError), closing(Cache(files.cache)) as cache:
        return stored_survey(cache)
    return old_survey(files) if files.old_database.exists() else None


def _survey(source: Source, selection: Selection, report: Report) -> Survey:
    with closing(open_reader(source)) as reader:
        return take_survey(source, reader, selection, report)


def _pictures(survey: Survey) -> Pictures:
    return set(enumerate(survey.checksums, survey.selection.start))
