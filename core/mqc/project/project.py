"""A project: a folder with a catalog, and each sequence's edits and cache."""

import os
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from filelock import FileLock

from mqc.cache.database import Cache, mend
from mqc.errors import FootageError, ProjectError
from mqc.files import PARTIAL
from mqc.footage.source import Source
from mqc.progress import Report, silent
from mqc.project.catalog import (
    Catalog,
    Entry,
    back_up_catalog,
    backup_of,
    is_project,
    raise_format,
    read_catalog,
    record_places,
    write_catalog,
)
from mqc.project.edit_file import EditFile, StoredEdits
from mqc.project.entries import Frames, added, merged
from mqc.project.identity import identify
from mqc.project.lock import lock
from mqc.project.migration.old_database import migrate_edits
from mqc.project.migration.results import migrate_results
from mqc.project.paths import CATALOG_FILE, LOCK_FILE, SequenceFiles, stored_numbers
from mqc.project.relinking import carry_edits, has_moved_to
from mqc.project.remaining import Remaining, is_started, remaining_work
from mqc.project.sequence import OpenSequence
from mqc.project.stamp import source_stamp
from mqc.project.surveys import open_clip
from mqc.settings import AUTO, Settings

_one_at_a_time = threading.Lock()
"""Held while a sequence's files are checked, as the window's threads open the same ones."""


class Project:
    """A folder of sequences with their settings. Any number of programs may read it, and one may write it."""

    def __init__(self, folder: Path | str, *, writable: bool = False, migrates: bool = False) -> None:
        """A reader sees an older project through a temporary copy, unless it `migrates` it, to store results there."""
        self.folder = Path(folder).resolve()
        self.writable = writable
        self._migrates = writable or (migrates and os.access(self.folder, os.W_OK))
        self._copies: list[TemporaryDirectory[str]] = []
        read_catalog(self.folder)  # A newer format is refused before the lock file touches it.
        self._lock = lock(self.folder) if writable else None
        self.catalog = read_catalog(self.folder)
        self.notices: list[str] = []
        """What to tell whoever opened it for writing."""
        self.revision = 0
        """It rises when sequences that are open no longer show what is on disk."""
        self._recoveries: dict[int, list[str]] = {}
        self._stamps: dict[Source, str] = {}
        self._pinned: dict[int, StoredEdits] | None = None
        if self._migrates:
            raise_format(self.folder, locked=writable)
        if writable:
            self.notices += self._unaccounted_files()
            record_places(self.folder, self.catalog)
            back_up_catalog(self.folder)

    @classmethod
    def open_or_create(cls, folder: Path) -> Self:
        if not is_project(folder):
            try:
                folder.mkdir(parents=True, exist_ok=True)
                names = {path.name for path in folder.iterdir() if not path.name.startswith(".")}
            except OSError as error:
                raise ProjectError(f"Can't make the project {folder}: {error.strerror}.") from error
            if names - {LOCK_FILE, CATALOG_FILE, CATALOG_FILE + PARTIAL}:
                raise ProjectError(f"{folder} holds other files and isn't a project. Choose a new or empty folder.")
            held = lock(folder)
            try:
                if not is_project(folder):
                    write_catalog(folder, Catalog())
            finally:
                held.release()
        return cls(folder, writable=True)

    @property
    def settings(self) -> Settings:
        return self.catalog.settings

    @property
    def names(self) -> list[str]:
        return list(self.catalog.by_name)

    def entry(self, name: str) -> Entry:
        if entry := self.catalog.by_name.get(name):
            return entry
        raise ProjectError(f"{self.folder} has no sequence {name!r}. It has: {', '.join(self.names)}.")

    def files(self, name: str) -> SequenceFiles:
        return SequenceFiles(self.folder, self.entry(name).number)

    def sequence(self, name: str, report: Report = silent) -> OpenSequence:
        """Opening reads the footage through if it is new or has changed."""
        entry = self.entry(name)
        if self.writable and entry.source not in self._stamps:
            self._stamps[entry.source] = source_stamp(entry.source)
        with _one_at_a_time:
            files, recoveries = self._ready(name, report)
        if not files.cache.exists():
            raise ProjectError(f"{name} hasn't been analyzed yet, or its cache was deleted. Run it.")
        with ExitStack() as stack:
            cache = stack.enter_context(closing(Cache(files.cache)))
            clip = stack.enter_context(closing(open_clip(entry, cache, report, writable=self.writable)))
            sequence = OpenSequence(files, clip, cache, self.catalog, recoveries)
            if not self.writable:
                pinned = {} if self._pinned is None else self._pinned
                sequence.pinned = pinned.setdefault(entry.number, sequence.edits.stored)
            stack.pop_all()
        return sequence

    def check(self, name: str, report: Report = silent) -> list[str]:
        """For a writer. Mends what is damaged in a sequence's files, once, and returns what to tell."""
        with _one_at_a_time:
            return self._mended(name, report) if self.files(name).was_opened else []

    def check_again(self) -> None:
        """Each sequence's file is checked anew when it is next opened."""
        self._recoveries.clear()
        self.revision += 1

    def notice_changes(self, name: str) -> bool:
        """Whether the sequence's frames, masks or imports have changed on disk since it was opened or last asked."""
        source = self.entry(name).source
        stamp = source_stamp(source)
        changed = self._stamps.get(source, stamp) != stamp
        self._stamps[source] = stamp
        self.revision += changed
        return changed

    def frozen(self) -> "Project":
        """A reader for long work that later changes mustn't disturb.

        It keeps the catalog as it is now, and each sequence's edits as they are when it first opens that.
        """
        reader = copy(self)
        reader.writable, reader._lock, reader._pinned = False, None, {}
        reader._recoveries = dict(self._recoveries)
        return reader

    def delegated(self) -> "Project":
        """A writer for another process, while this one holds the lock. It must leave the catalog alone."""
        writer = copy(self)
        writer._lock = None
        return writer

    def is_started(self, name: str) -> bool:
        return is_started(self.files(name))

    def remaining(self, name: str, *, compared: bool = False) -> Remaining:
        """With the present models, or the `compared` ones. Roughly, as it reads no footage."""
        return remaining_work(self.files(name), self.entry(name), self.catalog, compared=compared)

    def configure(self, settings: Settings) -> None:
        """Adopts the settings, and the models as they are now. What other models computed is kept, unused."""
        settings = settings.with_flow_of(self.settings)
        compared = identify(other) if (other := settings.compared()) else {}
        self.save(replace(self.catalog, settings=settings, models=identify(settings), compared_models=compared))

    def settle_flow(self, flow: str) -> None:
        """Records what `auto` turned out to mean, unless a model was chosen meanwhile."""
        if self.settings.flow == AUTO:
            self.configure(replace(self.settings, flow=flow))

    def add(self, sources: Sequence[Source], selection: Frames | None = None, report: Report = silent) -> list[str]:
        """Returns the sources' names in the project. A known source keeps what isn't given anew.

        Footage is known if it is at the same place, or has the name and the pictures of footage that is gone.
        """

        def has_moved(entry: Entry, source: Source) -> bool:
            return has_moved_to(SequenceFiles(self.folder, entry.number), source, report)

        # A file that no entry names may hold another sequence's edits.
        entries, names = added(
            self.catalog.entries, sources, selection, taken=stored_numbers(self.folder), has_moved=has_moved
        )
        self._save_entries(entries)
        return names

    def take_back(self, before: Catalog, names: Collection[str], *, removes: Collection[str] = ()) -> None:
        """These sequences become what they were `before`. Of those added since, it `removes` some, files and all."""
        removed = {name: self.files(name) for name in {*removes} - {entry.source.name for entry in before.entries}}
        restored = {entry.source.name: entry for entry in before.entries if entry.source.name in names}
        self._save_entries(
            restored.get(entry.source.name, entry) for entry in self.catalog.entries if entry.source.name not in removed
        )
        for files in removed.values():
            for path in (files.cache, files.edits, files.edits_backup):
                path.unlink(missing_ok=True)

    def forget_imports(self, names: Collection[str]) -> None:
        """These sequences go back to the models' own flows and color maps. What was computed is kept."""
        self._change_sources(names, lambda source: replace(source, reference_maps=None, flows=None))

    def relink(self, sources: Sequence[Source], name: str | None = None) -> list[str]:
        """Points sequences at the sources of the same name, or sequence `name` at the one source."""
        by_name = {source.name: source for source in sources}
        target = name or (self.names[0] if len(self.names) == 1 else None)
        if target and len(sources) == 1:
            by_name = {target: sources[0]}
        names = [self.entry(name).source.name] if name else self.names
        moved = [name for name in names if name in by_name]
        if not moved:
            raise ProjectError(f"None of these is named like a sequence of {self.folder}: {', '.join(by_name)}.")
        self._change_sources(moved, lambda source: merged(source, by_name[source.name]))
        return moved

    def carry_edits(self, names: Iterable[str], report: Report = silent) -> list[str]:
        """After these sequences were relinked, for those whose footage is now re-encoded. Returns what to tell."""
        notices: list[str | None] = []
        for name in names:
            with suppress(FootageError):  # It is reported when the sequence is opened.
                notices += [*self.check(name, report), carry_edits(self.files(name), self.entry(name), report)]
        self.revision += 1
        return [notice for notice in notices if notice]

    def save(self, catalog: Catalog) -> None:
        if not self.writable:
            raise ProjectError(f"{self.folder} was opened for reading only.")
        if catalog != self.catalog:
            write_catalog(self.folder, catalog)
            self.catalog = catalog

    def close(self) -> None:
        if self._lock:
            self._lock.release()
        while self._copies:
            self._copies.pop().cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _save_entries(self, entries: Iterable[Entry]) -> None:
        self.save(replace(self.catalog, entries=tuple(entries)))

    def _change_sources(self, names: Collection[str], change: Callable[[Source], Source]) -> None:
        self._save_entries(
            replace(entry, source=change(entry.source)) if entry.source.name in names else entry
            for entry in self.catalog.entries
        )

    def _ready(self, name: str, report: Report) -> tuple[SequenceFiles, list[str]]:
        """The files to open, migrated and for a writer mended, and what to tell of that."""
        files = into = self.files(name)
        recoveries = self._mended(name, report) if self.writable else self._recoveries.get(files.number, [])
        if not files.old_database.exists():
            return files, recoveries
        if not self._migrates:
            self._copies += [] if self._copies else [TemporaryDirectory()]
            into = SequenceFiles(Path(self._copies[0].name), files.number)
        with FileLock(into.folder / f"migration-{LOCK_FILE}"):  # A reader may migrate beside the writer.
            if files.old_database.exists():
                migrate_edits(files, into, name)
                migrate_results(files, into, self.entry(name).source)
        return into, recoveries

    def _mended(self, name: str, report: Report) -> list[str]:
        files = self.files(name)
        is_old = files.old_database.exists()
        if files.number not in self._recoveries or not (is_old or files.cache.exists()):
            migrate_edits(files, files, name)
            told = self._recoveries[files.number] = EditFile(files).mend(name)
            if not is_old and mend(files.cache, report):
                told.append(
                    f"{name}: {files.cache} was damaged, so some results are computed again. Your edits are safe."
                )
            self.revision += bool(told)
        return self._recoveries[files.number]

    def _unaccounted_files(self) -> list[str]:
        """Without its backups, a project can't tell lost edits from a sequence that was never opened."""
        if backup_of(self.folder).exists():
            return []
        absent = [name for name in self.names if not self.files(name).was_opened]
        told = (
            f"{self.folder} has no files for {', '.join(absent)}. That is as it should be for a sequence that was "
            "never analyzed. Otherwise they are gone, and its edits are lost."
        )
        return [told] if absent else []
