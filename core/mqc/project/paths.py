"""Where a project's files lie, and which format they have."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path

from mqc.errors import ProjectError

FORMAT = 8
"""Raise it with any change to what project.json, the edits or the cache hold, and add the migration."""
CATALOG_FILE = "project.json"
LOCK_FILE = "writer.lock"
BACKUPS = "backup"
DAMAGED = "damaged"
_EDITS, _CACHE, _OLD_SEQUENCES = "edits", "cache", "sequences"
OLD_CATALOG = f"{_OLD_SEQUENCES}/{CATALOG_FILE}"


@dataclass(frozen=True)
class SequenceFiles:
    folder: Path
    """The project's."""
    number: int

    @property
    def edits(self) -> Path:
        """It and its backup are there from the first opening on, which tells lost edits from none."""
        return self._file(_EDITS, ".json")

    @property
    def edits_backup(self) -> Path:
        return self._file(BACKUPS, ".json")

    @property
    def segment_choice(self) -> Path:
        """Apart from the other edits, as `mqc segment` may run beside a window."""
        return self._file(_EDITS, ".segment.json")

    @property
    def cache(self) -> Path:
        return self._file(_CACHE, ".sqlite")

    @property
    def overview(self) -> Path:
        return self._file(_CACHE, ".overview.json")

    @property
    def old_database(self) -> Path:
        """Of formats 1 to 4. It is there until the sequence is migrated."""
        return self._file(_OLD_SEQUENCES, ".sqlite")

    @property
    def was_opened(self) -> bool:
        return any(path.exists() for path in (self.edits, self.edits_backup, self.cache, self.old_database))

    def loss_notes(self) -> list[Path]:
        return sorted((self.folder / DAMAGED).glob(f"{self.number:05d}*.txt"))

    def _file(self, folder: str, ending: str) -> Path:
        return self.folder / folder / f"{self.number:05d}{ending}"


def stored_numbers(folder: Path) -> set[int]:
    """Of the sequences that have files, whether the catalog lists them or not."""
    patterns = (f"{_EDITS}/*.json", f"{BACKUPS}/*.json", f"{_CACHE}/*.sqlite", f"{_OLD_SEQUENCES}/*.sqlite")
    stems = (file.stem for pattern in patterns for file in folder.glob(pattern))
    return {int(stem) for stem in stems if len(stem) >= 5 and stem.isdecimal()}


def has_sequences(folder: Path) -> bool:
    return any(folder.glob(f"{_EDITS}/[0-9]*.json")) or any(folder.glob(f"{_OLD_SEQUENCES}/[0-9]*.sqlite"))


def too_new(path: Path, project_format: int) -> ProjectError:
    return ProjectError(
        f"{path} has project format {project_format}, and this version reads up to {FORMAT}. "
        "Upgrade mqc-gui to open it; it was left untouched."
    )


def place_aside(folder: Path, name: str) -> Path:
    """A free place among the project's damaged files."""
    (folder / DAMAGED).mkdir(exist_ok=True)
    first = folder / DAMAGED / name
    places = (first.with_stem(f"{first.stem}-{copy}") if copy > 1 else first for copy in count(1))
    return next(place for place in places if not place.exists())
