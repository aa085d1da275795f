"""project.json: the format version, the settings, and the list of sequences."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from mqc.errors import ProjectError
from mqc.files import normalized, write_whole
from mqc.footage.source import Selection, Source
from mqc.project.identity import Identity
from mqc.settings import Settings

FORMAT_VERSION = 1
CATALOG_FILE = "project.json"
_FORMAT_KEY = "mqc_format"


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


def is_project(path: Path) -> bool:
    return (path / CATALOG_FILE).is_file()


def read_catalog(folder: Path) -> Catalog:
    path = folder / CATALOG_FILE
    if not is_project(folder):
        raise ProjectError(f"{folder} isn't a project: it has no {CATALOG_FILE}. `mqc run` makes one.")
    try:
        fields = json.loads(path.read_bytes())
        if fields[_FORMAT_KEY] > FORMAT_VERSION:
            raise ProjectError(
                f"{folder} has project format {fields[_FORMAT_KEY]}, and this version reads up to "
                f"{FORMAT_VERSION}. Upgrade mqc-gui to open it; it was left untouched."
            )
        entries = tuple(_entry(entry, folder) for entry in fields["sequences"])
        settings = Settings(**fields["settings"])
        return Catalog(settings, fields["models"], entries, fields.get("compared_models", {}))
    except OSError as error:
        raise ProjectError(f"Can't read {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise ProjectError(f"Can't read {path}: it is damaged, or another program's ({error!r}).") from error


def write_catalog(folder: Path, catalog: Catalog) -> None:
    sequences = [
        {"number": entry.number, "selection": asdict(entry.selection)}
        | asdict(entry.source)
        | {name: _place(getattr(entry.source, name), folder) for name in ("path", "masks", "reference_maps", "flows")}
        for entry in catalog.entries
    ]
    fields = {
        _FORMAT_KEY: FORMAT_VERSION,
        "settings": asdict(catalog.settings),
        "models": catalog.models,
        "compared_models": catalog.compared_models,
        "sequences": sequences,
    }
    try:
        write_whole(folder / CATALOG_FILE, json.dumps(fields, indent=2, default=str).encode())
    except OSError as error:
        raise ProjectError(f"Can't write {folder / CATALOG_FILE}: {error.strerror}.") from error


def _entry(fields: dict[str, Any], folder: Path) -> Entry:
    source = Source(
        name=fields["name"],
        path=_find(fields["path"], folder),
        masks=fields["masks"] and _find(fields["masks"], folder),
        masks_given=fields["masks_given"],
        dataset=fields["dataset"],
        split=fields["split"],
        reference_maps=_find(fields["reference_maps"], folder) if fields.get("reference_maps") else None,
        flows=_find(fields["flows"], folder) if fields.get("flows") else None,
    )
    return Entry(int(fields["number"]), source, Selection(**fields["selection"]))


def _place(path: Path | None, folder: Path) -> list[str] | None:
    """The absolute path, then the relative one, which finds footage that moved along with its project."""
    if path is None:
        return None
    places = [str(path)]
    with suppress(ValueError):  # Windows has no relative path to another drive.
        places.append(Path(os.path.relpath(path, folder)).as_posix())
    return places


def _find(places: list[str], folder: Path) -> Path:
    paths = [normalized(folder / place) for place in places]
    return next((path for path in paths if path.exists()), paths[0])
