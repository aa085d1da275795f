"""A project: a folder with a catalog and one SQLite file a sequence."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing, suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Self

from mqc.errors import DamagedError, FootageError, ProjectError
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
from mqc.project.database import Database
from mqc.project.entries import Frames, added, merged
from mqc.project.identity import identify
from mqc.project.lock import lock
from mqc.project.paths import CATALOG_FILE, LOCK_FILE, SequenceFiles, stored_numbers
from mqc.project.relinking import carry_edits, has_moved_to
from mqc.project.remaining import Remaining, frames_analyzed, remaining_work
from mqc.project.salvage import check_sequence, is_lost, one_at_a_time, salvage
from mqc.project.sequence import OpenSequence
from mqc.project.stamp import source_stamp
from mqc.project.stored_edits import StoredEdits
from mqc.settings import AUTO, Settings


class Project:
    """Any number of programs may read a project, and one may write it."""

    def __init__(self, folder: Path | str, *, writable: bool = False) -> None:
        self.folder = Path(folder).resolve()
        self.writable = writable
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
        if writable:
            self.notices += self._unaccounted_files()
            raise_format(self.folder, locked=True)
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
        entry, files = self.entry(name), self.files(name)
        if not self.writable and not files.has_database and not is_lost(files):
            raise ProjectError(f"{name} hasn't been analyzed yet.")
        if self.writable and entry.source not in self._stamps:
            self._stamps[entry.source] = source_stamp(entry.source)
        recoveries = self._checked(files, name, report)
        if self._pinned is not None and entry.number not in self._pinned:
            with closing(Database.current(files.database, writable=False)) as database:
                self._pinned[entry.number] = StoredEdits.read(database)
        pinned = None if self._pinned is None else self._pinned[entry.number]
        return OpenSequence(
            files, entry, self.catalog, writable=self.writable, report=report, recoveries=recoveries, pinned=pinned
        )

    def check(self, name: str, report: Report = silent) -> list[str]:
        """Looks for damage, once. A writer recovers it, and returns what to tell; a reader raises DamagedError."""
        files = self.files(name)
        return self._checked(files, name, report) if files.has_database or is_lost(files) else []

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

    def frames_analyzed(self, name: str) -> int:
        """Roughly, and without reading the footage: it counts every frame that any models have seen."""
        self.check(name)
        return frames_analyzed(self.files(name))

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
            files.edits_backup.unlink(missing_ok=True)
            files.database.unlink(missing_ok=True)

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

    def _checked(self, files: SequenceFiles, name: str, report: Report) -> list[str]:
        with one_at_a_time:
            if files.number not in self._recoveries or is_lost(files):
                try:
                    check_sequence(files, report, writable=self.writable)
                    self._recoveries[files.number] = []
                except DamagedError:
                    if not self.writable:
                        raise
                    self._recoveries[files.number] = [salvage(files, name, report)]
                    self.revision += 1
            return self._recoveries[files.number]

    def _unaccounted_files(self) -> list[str]:
        """Without its backups, a project can't tell a lost file from one that was never made."""
        if backup_of(self.folder).exists():
            return []
        absent = [name for name in self.names if not (files := self.files(name)).has_database and not is_lost(files)]
        told = (
            f"{self.folder} has no results for {', '.join(absent)}. That is as it should be for a sequence that was "
            "never analyzed. Otherwise its file in sequences/ is gone, and its edits are lost."
        )
        return [told] if absent else []
