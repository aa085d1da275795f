"""The way back from a lost or damaged project.json."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from mqc.errors import CatalogError, ProjectError
from mqc.files import write_whole
from mqc.footage.source import Source
from mqc.progress import Report
from mqc.project.catalog import Catalog, Entry, backup_of, has_backup, read_catalog, write_catalog
from mqc.project.edit_file import loss_notices
from mqc.project.entries import free_name
from mqc.project.lock import lock
from mqc.project.paths import CATALOG_FILE, SequenceFiles, place_aside, stored_numbers
from mqc.project.project import Project
from mqc.project.relinking import pictures_of, remembered_pictures, shows_most


def recover(folder: Path, sources: Sequence[Source], report: Report) -> list[str]:
    """Returns what to tell the user. Sequences that no catalog lists are looked for among `sources`."""
    folder = folder.resolve()
    notices: list[str] = []
    try:
        read_catalog(folder)
    except CatalogError:
        with lock(folder):
            notices += _restore_catalog(folder, sources, report)
    with Project(folder, writable=True) as project:
        if found := _recognized(folder, project.catalog.entries, sources, report):
            project.save(replace(project.catalog, entries=(*project.catalog.entries, *found)))
            notices.append(f"Found again: {', '.join(entry.source.name for entry in found)}.")
        notices += project.notices
        for name in project.names:
            notices += project.check(name, report)
            notices += loss_notices(SequenceFiles(folder, project.entry(name).number))
        notices += [
            f"{SequenceFiles(folder, number).edits} belongs to no sequence, so its edits aren't in use. "
            "Name its footage: mqc recover PROJECT INPUT"
            for number in _unlisted(folder, project.catalog.entries)
        ]
    return notices


def _restore_catalog(folder: Path, sources: Sequence[Source], report: Report) -> Iterator[str]:
    path, backup = folder / CATALOG_FILE, backup_of(folder)
    restores = has_backup(folder)
    entries = [] if restores else _recognized(folder, (), sources, report)
    if not restores and not entries and stored_numbers(folder):
        raise ProjectError(
            f"{path} has no usable backup, and "
            + ("this footage isn't the project's. " if sources else "only the footage tells the sequences apart. ")
            + "Name the project's footage: mqc recover PROJECT INPUT"
        )
    for damaged in (path,) if restores else (path, backup):
        if damaged.exists():
            yield f"The damaged {damaged} is kept as {damaged.rename(place_aside(folder, CATALOG_FILE))}."
    if restores:
        write_whole(path, backup.read_bytes())
        yield f"{path} is restored as the program last saved or opened it."
    else:
        write_catalog(folder, Catalog(entries=tuple(entries)))
        yield (
            f"{path} is made anew for {', '.join(entry.source.name for entry in entries) or 'no sequence'}. Its "
            "settings are lost: choose the models, masks and imports again, and their results are reused."
        )


def _unlisted(folder: Path, entries: Sequence[Entry]) -> list[int]:
    return sorted(stored_numbers(folder) - {entry.number for entry in entries})


def _recognized(folder: Path, listed: Sequence[Entry], sources: Sequence[Source], report: Report) -> list[Entry]:
    """An unlisted file belongs to the footage that shows most of the pictures whose checksums it holds."""
    shown_by = cache(partial(pictures_of, report=report))
    entries = list(listed)
    for number in _unlisted(folder, listed) if sources else ():
        selection, pictures = remembered_pictures(SequenceFiles(folder, number))
        taken = {entry.source.path for entry in entries}
        shown = {each: shown_by(each, selection) for each in sources if each.path not in taken}
        source = max(shown, key=lambda each: len(pictures & shown[each]), default=None)
        if source and shows_most(pictures, shown[source]):
            name = free_name(source.name, [entry.source.name for entry in entries])
            entries.append(Entry(number, replace(source, name=name), selection))
    return entries[len(listed) :]
