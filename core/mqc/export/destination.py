"""Where an export's files go: into a scratch folder first, and from there into a new folder or an earlier export."""

from dataclasses import dataclass, field
from pathlib import Path

from mqc.errors import ExportError
from mqc.export.staging import become
from mqc.export.update import UNFINISHED_FILE, Changes, EarlierExport, checksum, checksum_at, write_checksums


@dataclass(kw_only=True)
class Destination:
    folder: Path
    stage: Path
    earlier: EarlierExport | None
    _checksums: dict[str, str] = field(default_factory=dict)

    def write(self, path: str, content: bytes) -> None:
        """Any thread may call it. What an earlier export already holds isn't written again."""
        self._checksums[path] = checksum(content)
        if self.earlier is None or checksum_at(self.folder / path) != self._checksums[path]:
            (self.stage / path).parent.mkdir(parents=True, exist_ok=True)
            with (self.stage / path).open("xb") as file:  # Two names must never meet, even on a disk that ignores case.
                file.write(content)

    def finish(self) -> Changes | None:
        """What an update changed. Tables may have been written straight into the stage's root."""
        self._checksums |= {file.name: checksum(file.read_bytes()) for file in self.stage.iterdir() if file.is_file()}
        if self.earlier is None:
            write_checksums(self.stage, self._checksums.items())
            become(self.stage, self.folder)
            return None
        try:
            return self.earlier.update(self.stage, self._checksums)
        except OSError as error:
            if not (self.folder / UNFINISHED_FILE).exists():
                raise
            raise ExportError(
                f"Can't finish updating {self.folder}: {error.strerror}. It holds both old and new files, and "
                f"{UNFINISHED_FILE} says so. Export into it again."
            ) from error
