"""A project: a folder with a catalog and one SQLite file a sequence."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import closing, suppress
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from mqc.errors import DamagedError, MqcError, ProjectError
from mqc.files import PARTIAL
from mqc.footage.clip import Clip
from mqc.footage.source import Selection, Source
from mqc.footage.survey import open_reader
from mqc.models.registry import AUTO
from mqc.pick.records import Reference
from mqc.progress import Report, silent
from mqc.project.catalog import (
    Catalog,
    Entry,
    back_up_catalog,
    backup_of,
    free_name,
    is_project,
    read_catalog,
    record_places,
    write_catalog,
)
from mqc.project.database import Database
from mqc.project.identity import identify
from mqc.project.layout import CATALOG_FILE, SequenceFiles, stored_numbers
from mqc.project.salvage import check_sequence, is_lost, one_at_a_time, salvage
from mqc.project.sequence import OpenSequence, results_of
from mqc.project.stamp import source_stamp
from mqc.project.stored_edits import StoredEdits
from mqc.settings import Settings

_LOCK_FILE = "writer.lock"

Frames = Selection | Mapping[str, int]
"""A range, or those of `start`, `stop` and `stride` that are to change."""


@dataclass(frozen=True)
class Remaining:
    """How many frames still need each."""

    flows: int = 0
    color_maps: int = 0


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
            if names - {_LOCK_FILE, CATALOG_FILE, CATALOG_FILE + PARTIAL}:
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
        return [entry.source.name for entry in self.catalog.entries]

    def entry(self, name: str) -> Entry:
        for entry in self.catalog.entries:
            if entry.source.name == name:
                return entry
        raise ProjectError(f"{self.folder} has no sequence {name!r}. It has: {', '.join(self.names)}.")

    def sequence(self, name: str, report: Report = silent) -> OpenSequence:
        """Opening reads the footage through if it is new or has changed."""
        entry, files = self.entry(name), self._files(name)
        if not self.writable and not files.has_database and not is_lost(files):
            raise ProjectError(f"{name} hasn't been analyzed yet.")
        if self.writable and entry.source not in self._stamps:
            self._stamps[entry.source] = source_stamp(entry.source)
        recoveries = self._checked(files, name, report)
        if self._pinned is not None and entry.number not in self._pinned:
            with closing(Database(files.database, writable=False)) as database:
                self._pinned[entry.number] = StoredEdits.read(database)
        pinned = None if self._pinned is None else self._pinned[entry.number]
        return OpenSequence(
            files, entry, self.catalog, writable=self.writable, report=report, recoveries=recoveries, pinned=pinned
        )

    def check(self, name: str, report: Report = silent) -> list[str]:
        """Looks for damage, once. A writer recovers it, and returns what to tell; a reader raises DamagedError."""
        files = self._files(name)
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
        if not (files := self._files(name)).has_database:
            return 0
        with closing(Database(files.database, writable=self.writable)) as database:
            return int(database.rows("SELECT count(DISTINCT frame) FROM reference_maps")[0][0])

    def remaining(self, name: str, *, compared: bool = False) -> Remaining:
        """With the present models, or the `compared` ones. Roughly, as it reads no footage."""
        entry, files = self.entry(name), self._files(name)
        models = self.catalog.compared_models if compared else self.catalog.models
        with closing(open_reader(entry.source)) as reader:
            wanted = set(entry.selection.of(reader.declared_count))
            # A file that is missing or damaged is counted as empty.
            with suppress(MqcError), closing(Database(files.database, writable=False)) as database:
                if survey := database.survey():
                    clip = Clip(entry.source, reader, survey)
                    if (survey.stamp, survey.selection) == (reader.stamp(), entry.selection):
                        wanted = set(clip.numbers)
                    results = results_of(database, clip, self.settings.working_size, models, imports=not compared)
                    done = results.analyzed_frames(), results.reference_areas(Reference.COLOR)
                    return Remaining(*(len(wanted - {clip.numbers[frame] for frame in each}) for each in done))
        return Remaining(len(wanted), len(wanted))

    def configure(self, settings: Settings) -> None:
        """Adopts the settings, and the models as they are now. What other models computed is kept, unused."""
        settings = settings.with_flow_of(self.settings)
        compared = identify(other) if (other := settings.compared()) else {}
        self.save(replace(self.catalog, settings=settings, models=identify(settings), compared_models=compared))

    def settle_flow(self, flow: str) -> None:
        """Records what `auto` turned out to mean, unless a model was chosen meanwhile."""
        if self.settings.flow == AUTO:
            self.configure(replace(self.settings, flow=flow))

    def add(self, sources: Sequence[Source], selection: Frames | None = None) -> list[str]:
        """Returns the sources' names in the project. A known source keeps what isn't given anew.

        Footage is known if it is at the same place, or has the name of a sequence whose footage is gone.
        """
        entries = {entry.source.name: entry for entry in self.catalog.entries}
        by_place = {entry.source.path.resolve(): name for name, entry in entries.items()}
        # A file that no entry names may hold another sequence's edits.
        number = max({-1, *stored_numbers(self.folder), *(entry.number for entry in entries.values())})
        names = []
        for source in sources:
            moved = source.name in entries and not entries[source.name].source.path.exists()
            name = by_place.get(source.path.resolve()) or (source.name if moved else free_name(source.name, entries))
            if known := entries.get(name):
                entries[name] = Entry(known.number, _merge(known.source, source), selected(known.selection, selection))
            else:
                number += 1
                entries[name] = Entry(number, replace(source, name=name), selected(Selection(), selection))
            names.append(name)
        self.save(replace(self.catalog, entries=tuple(entries.values())))
        return names

    def take_back(self, before: Catalog, names: Collection[str], *, removes: Collection[str] = ()) -> None:
        """These sequences become what they were `before`. Of those added since, it `removes` some, files and all."""
        known = {entry.source.name: entry for entry in before.entries}
        removed = [self._files(name) for name in removes if name not in known]
        entries = (
            known.get(entry.source.name, entry) if entry.source.name in names else entry
            for entry in self.catalog.entries
            if entry.source.name in known or entry.source.name not in removes
        )
        self.save(replace(self.catalog, entries=tuple(entries)))
        for files in removed:
            files.edits_backup.unlink(missing_ok=True)
            files.database.unlink(missing_ok=True)

    def forget_imports(self, names: Collection[str]) -> None:
        """These sequences go back to the models' own flows and color maps. What was computed is kept."""
        entries = (
            replace(entry, source=replace(entry.source, reference_maps=None, flows=None))
            if entry.source.name in names
            else entry
            for entry in self.catalog.entries
        )
        self.save(replace(self.catalog, entries=tuple(entries)))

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
        entries = (
            replace(entry, source=_merge(entry.source, by_name[entry.source.name]))
            if entry.source.name in moved
            else entry
            for entry in self.catalog.entries
        )
        self.save(replace(self.catalog, entries=tuple(entries)))
        return moved

    def close(self) -> None:
        if self._lock:
            self._lock.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _files(self, name: str) -> SequenceFiles:
        return SequenceFiles(self.folder, self.entry(name).number)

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
        absent = [name for name in self.names if not (files := self._files(name)).has_database and not is_lost(files)]
        told = (
            f"{self.folder} has no results for {', '.join(absent)}. That is as it should be for a sequence that was "
            "never analyzed. Otherwise its file in sequences/ is gone, and its edits are lost."
        )
        return [told] if absent else []

    def save(self, catalog: Catalog) -> None:
        if not self.writable:
            raise ProjectError(f"{self.folder} was opened for reading only.")
        if catalog != self.catalog:
            write_catalog(self.folder, catalog)
            self.catalog = catalog


def lock(folder: Path) -> FileLock:
    """The system releases it if the process dies, so it never goes stale."""
    held = FileLock(folder / _LOCK_FILE, blocking=False, thread_local=False)
    try:
        held.acquire()
    except Timeout as error:
        raise ProjectError(f"{folder} is in use by another window or command. Close that one first.") from error
    except OSError as error:
        raise ProjectError(f"Can't write to {folder}: {error.strerror}.") from error
    return held


def _merge(old: Source, new: Source) -> Source:
    old_masks_stand = old.masks_given and not new.masks_given and old.masks is not None and old.masks.exists()
    masks = old if old_masks_stand else new
    return replace(
        new,
        name=old.name,
        masks=masks.masks,
        masks_given=masks.masks_given,
        split=new.split or old.split,
        reference_maps=new.reference_maps or old.reference_maps,
        flows=new.flows or old.flows,
    )


def selected(current: Selection, frames: Frames | None) -> Selection:
    return frames if isinstance(frames, Selection) else replace(current, **frames or {})
