"""Where an export's files go: into a scratch folder first, and from there into a new folder or an earlier export."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from mqc.errors import ExportError
from mqc.export.origin import Origin
from mqc.export.staging import become, scratch_beside
from mqc.export.update import UNFINISHED_FILE, Changes, EarlierExport, checksum, checksum_at, write_checksums


def _stamp(folder: Path, path: str) -> str:
    """Empty if there is no such file."""
    try:
        status = (folder / path).stat()
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns}"


@dataclass(kw_only=True)
class Destination:
    folder: Path
    stage: Path
    earlier: EarlierExport | None
    origin: Origin
    """Of the new export. Its files are filled in here."""
    known: Origin | None
    """Of the earlier one."""
    _checksums: dict[str, str] = field(default_factory=dict)

    @classmethod
    @contextmanager
    def opened(cls, folder: Path, earlier: EarlierExport | None, project: Path) -> Iterator["Destination"]:
        """Leaving it before `finish` leaves nothing behind, and an earlier export as it was."""
        with scratch_beside(folder) as stage:
            yield cls(
                folder=folder,
                stage=stage,
                earlier=earlier,
                origin=Origin.of(project, folder),
                known=Origin.read(folder),
            )

    def keeps(self, path: str, key: str) -> bool:
        """Whether the earlier export holds this file, unaltered and made from the same things. If so, it stays."""
        known_key, digest = self.known.files.get(path, ("", "")) if self.known else ("", "")
        if not (self.known and known_key == key and (stamp := _stamp(self.folder, path))):
            return False
        if kept := stamp == self.known.stamps.get(path) or checksum_at(self.folder / path) == digest:
            self._checksums[path], self.origin.files[path], self.origin.stamps[path] = digest, (key, digest), stamp
        return kept

    def write(self, path: str, content: bytes, key: str = "") -> None:
        """Any thread may call it. What an earlier export already holds isn't written again."""
        digest = self._checksums[path] = checksum(content)
        self.origin.files[path] = key, digest
        if self.earlier is None or checksum_at(self.folder / path) != digest:
            (self.stage / path).parent.mkdir(parents=True, exist_ok=True)
            with (self.stage / path).open("xb") as file:  # Two names must never meet, even on a disk that ignores case.
                file.write(content)
            self.origin.stamps[path] = _stamp(self.stage, path)  # Moving it keeps its time.

    def finish(self) -> Changes | None:
        """What an update changed. Tables and videos may have been written straight into the stage."""
        files = {file.relative_to(self.stage).as_posix(): file for file in self.stage.rglob("*")}
        direct = (path for path in files.keys() - self._checksums.keys() if files[path].is_file())
        self._checksums |= {path: checksum(files[path].read_bytes()) for path in direct}
        if self.earlier is None:
            write_checksums(self.stage, self._checksums.items())
            self.origin.write(self.stage)
            become(self.stage, self.folder)
            return None
        try:
            self.origin.write(self.folder)  # A key counts only beside its file's checksum, so this may come first.
            return self.earlier.update(self.stage, self._checksums)
        except OSError as error:
            if not (self.folder / UNFINISHED_FILE).exists():
                raise
            raise ExportError(
                f"Can't finish updating {self.folder}: {error.strerror}. It holds both old and new files, and "
                f"{UNFINISHED_FILE} says so. Export into it again."
            ) from error
