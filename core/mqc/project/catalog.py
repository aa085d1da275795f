"""project.json: the format version, the settings, and the list of sequences."""

import json
import os
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, get_args, get_type_hints

from mqc.errors import CatalogError, MqcError, ProjectError
from mqc.files import normalized, write_whole
from mqc.footage.source import Selection, Source
from mqc.models.identity import Identity
from mqc.project.lock import lock
from mqc.project.paths import BACKUPS, CATALOG_FILE, FORMAT, OLD_CATALOG, has_sequences, too_new
from mqc.settings import Settings

_FORMAT_KEY = "mqc_format"
_PLACES = ("path", "masks", "reference_maps", "flows")

Record = TypeVar("Record", Settings, Selection, Source)


@dataclass(frozen=True)
class Entry:
    number: int
    """Names the sequence's file, since its own name may be anything."""
    source: Source
    selection: Selection


@dataclass(frozen=True)
class Catalog:
    settings: Settings = field(default_factory=Settings)
    models: Identity = field(default_factory=dict)
    entries: tuple[Entry, ...] = ()
    compared_models: Identity = field(default_factory=dict)

    @cached_property
    def by_name(self) -> dict[str, Entry]:
        return {entry.source.name: entry for entry in self.entries}


def is_project(path: Path) -> bool:
    """One that has lost its project.json counts too."""
    return (path / CATALOG_FILE).is_file() or backup_of(path).is_file() or has_sequences(path)


def read_catalog(folder: Path) -> Catalog:
    if not is_project(folder):
        raise ProjectError(f"{folder} isn't a project: it has no {CATALOG_FILE}. `mqc run` makes one.")
    return _read(folder / CATALOG_FILE, folder)


def _read(path: Path, folder: Path) -> Catalog:
    way_back = f"`mqc recover` on {folder} restores it, and keeps your edits."
    try:
        return _parsed(json.loads(path.read_bytes()), folder.resolve())
    except ProjectError:
        raise
    except FileNotFoundError as error:
        raise CatalogError(f"{path} is missing. {way_back}") from error
    except OSError as error:
        raise ProjectError(f"Can't read {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, AttributeError, MqcError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise CatalogError(f"Can't read {path}: {cause}. Correct it; or else {way_back}") from error


def _parsed(fields: dict[str, Any], folder: Path) -> Catalog:
    if _of_type(fields[_FORMAT_KEY], _FORMAT_KEY, int) > FORMAT:
        raise too_new(folder, fields[_FORMAT_KEY])
    entries = tuple(_entry(entry, folder) for entry in _of_type(fields["sequences"], "sequences", list))
    if not len({each.number for each in entries}) == len({each.source.name for each in entries}) == len(entries):
        raise ValueError("two sequences have the same name or number")
    models = _of_type(fields["models"], "models", dict)
    compared = _of_type(fields["compared_models"], "compared_models", dict)
    # Format 1 had no repair, and a project goes on exporting what was reviewed in it.
    settings = {"repair": False} | _of_type(fields["settings"], "settings", dict)
    return Catalog(_record(Settings, settings), models, entries, compared)


def write_catalog(folder: Path, catalog: Catalog) -> None:
    fields = {
        _FORMAT_KEY: FORMAT,
        "settings": asdict(catalog.settings),
        "models": catalog.models,
        "compared_models": catalog.compared_models,
        "sequences": [_entry_fields(entry, folder) for entry in catalog.entries],
    }
    _write(folder, fields)


def raise_format(folder: Path, *, locked: bool) -> None:
    """Before any sequence's file is migrated, so that older programs refuse the project. `locked`: by the caller."""
    if _stored_fields(folder)[_FORMAT_KEY] < FORMAT:
        # A writer of this version would have raised it, so any other that holds the lock is an older program.
        with nullcontext() if locked else lock(folder):
            with suppress(FileNotFoundError):  # No sequence was ever opened.
                write_whole(folder / OLD_CATALOG, (folder / CATALOG_FILE).read_bytes())
            _write(folder, _stored_fields(folder) | {_FORMAT_KEY: FORMAT})


def old_catalog(folder: Path) -> Catalog:
    """As it was before the format rose. Sequences are migrated later, when a run may have changed the settings."""
    with suppress(CatalogError):
        return _read(folder / OLD_CATALOG, folder)
    return read_catalog(folder)


def _stored_fields(folder: Path) -> Any:
    return json.loads((folder / CATALOG_FILE).read_bytes())


def _write(folder: Path, fields: dict[str, Any]) -> None:
    try:
        write_whole(folder / CATALOG_FILE, json.dumps(fields, indent=2, default=str).encode())
    except OSError as error:
        raise ProjectError(f"Can't write {folder / CATALOG_FILE}: {error.strerror}.") from error
    back_up_catalog(folder)


def record_places(folder: Path, catalog: Catalog) -> None:
    """After a move or a copy, so that the project never falls back on the footage at its old place."""
    places = (getattr(entry.source, name) for entry in catalog.entries for name in _PLACES)
    stored = _stored_fields(folder)["sequences"]
    current = [_entry_fields(entry, folder) for entry in catalog.entries]
    if stored != current and all(place.exists() for place in places if place):
        with suppress(ProjectError):
            write_catalog(folder, catalog)


def back_up_catalog(folder: Path) -> None:
    """Call it only when project.json is sound."""
    backup = backup_of(folder)
    with suppress(OSError):  # A project on a full disk can still be looked at.
        content = (folder / CATALOG_FILE).read_bytes()
        if not backup.exists() or backup.read_bytes() != content:
            backup.parent.mkdir(exist_ok=True)
            write_whole(backup, content)


def backup_of(folder: Path) -> Path:
    return folder / BACKUPS / CATALOG_FILE


def has_backup(folder: Path) -> bool:
    try:
        _read(backup_of(folder), folder)
    except CatalogError:
        return False
    return True


def _entry_fields(entry: Entry, folder: Path) -> dict[str, Any]:
    places = {name: _place(getattr(entry.source, name), folder) for name in _PLACES}
    return {"number": entry.number, "selection": asdict(entry.selection)} | asdict(entry.source) | places


def _entry(fields: dict[str, Any], folder: Path) -> Entry:
    named = {name: fields[name] for name in ("name", "path", "masks", "masks_given", "dataset", "split")}
    places = {name: _find(fields[name], folder) if fields[name] else None for name in _PLACES}
    selection = _record(Selection, _of_type(fields["selection"], "selection", dict))
    return Entry(_of_type(fields["number"], "number", int), _record(Source, named | places), selection)


def _record(kind: type[Record], values: dict[str, Any]) -> Record:
    """People edit the file, and to Python "false" is true."""
    hints = get_type_hints(kind)
    for name, value in values.items():
        if name not in hints:
            raise ValueError(f"{name!r} isn't one of {', '.join(hints)}")
        types = get_args(hints[name]) or (hints[name],)
        _of_type(value, name, *types, *(str for each in types if issubclass(each, str | Path)))
    return kind(**values)


def _of_type(value: Any, name: str, *types: type) -> Any:
    if not isinstance(value, types) or (isinstance(value, bool) and bool not in types):
        wanted = {int: "a whole number", bool: "true or false", list: "a list", dict: "an object"}.get(types[0], "text")
        raise ValueError(f"{name} is {json.dumps(value)}, and must be {wanted}")
    return value


def _place(path: Path | None, folder: Path) -> list[str] | None:
    """The absolute path, then the relative one, which finds footage that moved along with its project."""
    if path is None:
        return None
    places = [str(path)]
    with suppress(ValueError):  # Windows has no relative path to another drive.
        places.append(Path(os.path.relpath(path, folder)).as_posix())
    return places


def _find(places: list[str] | str, folder: Path) -> Path:
    """The relative place wins, so that a project that was copied with its footage reads the copy."""
    places = [places] if isinstance(places, str) else places
    paths = [normalized(folder / place) for place in places]
    tail = tuple(part for part in Path(places[-1]).parts if part != "..")
    # If the two end differently, a person has changed the first.
    ordered = paths[::-1] if paths[0].parts[len(paths[0].parts) - len(tail) :] == tail else paths
    return next((path for path in ordered if path.exists()), paths[0])
