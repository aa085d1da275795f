"""Where a project's files lie."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path

CATALOG_FILE = "project.json"
LOCK_FILE = "writer.lock"
BACKUPS = "backup"
DAMAGED = "damaged"
_SEQUENCES = "sequences"


@dataclass(frozen=True)
class SequenceFiles:
    folder: Path
    """The project's."""
    number: int

    @property
    def database(self) -> Path:
        return self.folder / _SEQUENCES / f"{self.number:05d}.sqlite"

    @property
    def edits_backup(self) -> Path:
        """It is there from the first opening on, which tells a lost database from one that was never made."""
        return self.folder / BACKUPS / f"{self.number:05d}.json"

    @property
    def overview(self) -> Path:
        return self.folder / "overview" / f"{self.number:05d}.json"

    @property
    def has_database(self) -> bool:
        return self.database.is_file() and self.database.stat().st_size > 0

    def loss_notes(self) -> list[Path]:
        return sorted((self.folder / DAMAGED).glob(f"{self.number:05d}*.txt"))


def stored_numbers(folder: Path) -> set[int]:
    """Of the sequences that have files, whether the catalog lists them or not."""
    files = (*folder.glob(f"{_SEQUENCES}/*.sqlite"), *folder.glob(f"{BACKUPS}/*.json"))
    return {int(file.stem) for file in files if len(file.stem) >= 5 and file.stem.isdecimal()}


def place_aside(folder: Path, name: str) -> Path:
    """A free place among the project's damaged files."""
    (folder / DAMAGED).mkdir(exist_ok=True)
    first = folder / DAMAGED / name
    places = (first.with_stem(f"{first.stem}-{copy}") if copy > 1 else first for copy in count(1))
    return next(place for place in places if not place.exists())
