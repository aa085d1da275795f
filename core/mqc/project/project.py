"""A project: a folder with a catalog and one SQLite file a sequence."""

from collections.abc import Collection, Sequence
from contextlib import closing
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from mqc.errors import ProjectError
from mqc.files import PARTIAL
from mqc.footage.source import Selection, Source
from mqc.progress import Report, silent
from mqc.project.catalog import CATALOG_FILE, Catalog, Entry, is_project, read_catalog, write_catalog
from mqc.project.database import Database
from mqc.project.identity import identify
from mqc.project.sequence import OpenSequence
from mqc.settings import Settings
from mqc.zoo import AUTO

_LOCK_FILE = "writer.lock"
_SEQUENCES = "sequences"


class Project:
    """Any number of programs may read a project, and one may write it."""

    def __init__(self, folder: Path | str, *, writable: bool = False) -> None:
        self.folder = Path(folder).resolve()
        self.writable = writable
        read_catalog(self.folder)  # A newer format is refused before the lock file touches it.
        self._lock = _lock(self.folder) if writable else None
        self.catalog = read_catalog(self.folder)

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
            lock = _lock(folder)
            try:
                if not is_project(folder):
                    write_catalog(folder, Catalog())
            finally:
                lock.release()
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
        entry = self.entry(name)
        path = self._file(name)
        if self.writable:
            path.parent.mkdir(exist_ok=True)
        return OpenSequence(path, entry, self.catalog, writable=self.writable, report=report)

    def frozen(self) -> "Project":
        """A reader with the catalog as it is now, for long work that later changes mustn't disturb."""
        reader = copy(self)
        reader.writable, reader._lock = False, None
        return reader

    def delegated(self) -> "Project":
        """A writer for another process, while this one holds the lock. It must leave the catalog alone."""
        writer = copy(self)
        writer._lock = None
        return writer

    def frames_analyzed(self, name: str) -> int:
        """Roughly, and without reading the footage: it counts every frame that any models have seen."""
        if not self._file(name).exists():
            return 0
        with closing(Database(self._file(name), writable=self.writable)) as database:
            return int(database.rows("SELECT count(DISTINCT frame) FROM reference_maps")[0][0])

    def configure(self, settings: Settings) -> None:
        """Adopts the settings, and the models as they are now. What other models computed is kept, unused."""
        settings = settings.with_flow_of(self.settings)
        compared = identify(other) if (other := settings.compared()) else {}
        self.save(replace(self.catalog, settings=settings, models=identify(settings), compared_models=compared))

    def settle_flow(self, flow: str) -> None:
        """Records what `auto` turned out to mean, unless a model was chosen meanwhile."""
        if self.settings.flow == AUTO:
            self.configure(replace(self.settings, flow=flow))

    def add(self, sources: Sequence[Source], selection: Selection | None = None) -> list[str]:
        """Returns the sources' names in the project. A known source keeps what isn't given anew.

        Footage is known if it is at the same place, or has the name of a sequence whose footage is gone.
        """
        entries = {entry.source.name: entry for entry in self.catalog.entries}
        by_place = {entry.source.path.resolve(): name for name, entry in entries.items()}
        names = []
        for source in sources:
            moved = source.name in entries and not entries[source.name].source.path.exists()
            name = by_place.get(source.path.resolve()) or (source.name if moved else _free_name(source.name, entries))
            if known := entries.get(name):
                entries[name] = Entry(known.number, _merge(known.source, source), selection or known.selection)
            else:
                entries[name] = Entry(len(entries), replace(source, name=name), selection or Selection())
            names.append(name)
        self.save(replace(self.catalog, entries=tuple(entries.values())))
        return names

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

    def _file(self, name: str) -> Path:
        return self.folder / _SEQUENCES / f"{self.entry(name).number:05d}.sqlite"

    def save(self, catalog: Catalog) -> None:
        if not self.writable:
            raise ProjectError(f"{self.folder} was opened for reading only.")
        if catalog != self.catalog:
            write_catalog(self.folder, catalog)
            self.catalog = catalog


def _lock(folder: Path) -> FileLock:
    """The system releases it if the process dies, so it never goes stale."""
    lock = FileLock(folder / _LOCK_FILE, blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout as error:
        raise ProjectError(f"{folder} is in use by another window or command. Close that one first.") from error
    except OSError as error:
        raise ProjectError(f"Can't write to {folder}: {error.strerror}.") from error
    return lock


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


def _free_name(name: str, taken: Collection[str]) -> str:
    options = (name if count == 1 else f"{name} ({count})" for count in range(1, len(taken) + 2))
    return next(option for option in options if option not in taken)
