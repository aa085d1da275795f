"""Updating an earlier export. Its list of checksums tells its own files from those that a user added or altered."""

import csv
import hashlib
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path, PurePosixPath

from mqc.errors import ExportError
from mqc.export import set_aside
from mqc.export.layouts import LAYOUTS
from mqc.export.manifest import MANIFEST_FILE
from mqc.export.options import ExportOptions, SegmentOptions
from mqc.files import move, write_whole
from mqc.progress import listed

DESCRIPTION_FILE = "export.json"
MASKS_DESCRIPTION_FILE = "segment.json"
CHECKSUMS_FILE = "checksums.csv"
UNFINISHED_FILE = "UPDATE-UNFINISHED.txt"
_UNFINISHED = "An update of this export was cut short, so it holds both old and new files. Export into it again.\n"
_SPARE_MANIFEST = "manifest.new.csv"
_MOST_NAMED = 3


@dataclass
class Changes:
    written: int = 0
    removed: int = 0
    kept: list[str] = field(default_factory=list)
    """The user's files, where the export would have written one."""
    set_aside: list[str] = field(default_factory=list)
    """The user's files that no longer belong where they were."""

    def __str__(self) -> str:
        text = f"{self.written:,} file{'s' * (self.written != 1)} written, {self.removed:,} removed."
        if self.kept:
            named = listed(self.kept, _MOST_NAMED)
            text += f" You added or altered these, so they stay as they are and aren't up to date: {named}."
        if self.set_aside:
            named = listed(self.set_aside, _MOST_NAMED)
            text += (
                f" These files of yours no longer belong to the export, and are now in {set_aside.FOLDER}/: {named}."
            )
        return text + f" The new manifest is {_SPARE_MANIFEST}." * (MANIFEST_FILE in self.kept)


@dataclass(frozen=True, kw_only=True)
class EarlierExport:
    folder: Path
    options: ExportOptions | SegmentOptions
    sequences: tuple[str, ...]

    def sequences_with(self, wanted: Sequence[str], known: Iterable[str]) -> tuple[str, ...]:
        """An update takes no sequence away. No `wanted` ones stands for all."""
        self.check_covers(known)
        return tuple(dict.fromkeys([*self.sequences, *wanted])) if wanted else ()

    def check_covers(self, names: Iterable[str]) -> None:
        if lacking := sorted({*self.sequences} - {*names}):
            raise ExportError(
                f"{self.folder} holds {lacking[0]}, which this project can't export. Choose a new folder."
            )

    def check(self, options: ExportOptions | SegmentOptions) -> None:
        """Another kind of export would replace it, and not update it."""
        if _kind(options) != _kind(self.options):
            raise ExportError(f"{self.folder} holds {_kind(self.options)}. Choose that or a new folder.")
        if options.adjacent != self.options.adjacent:
            held = "a control set of adjacent flows" if self.options.adjacent else "picked flows, not a control set"
            raise ExportError(f"{self.folder} holds {held}. Choose a new folder.")

    def own_files(self) -> set[tuple[str, str]]:
        """Paths with their checksums. One that leads out of the folder is none of ours."""
        with (self.folder / CHECKSUMS_FILE).open(encoding="utf-8-sig", errors="surrogateescape", newline="") as lines:
            rows = [(row.get("path") or "", row.get("sha256") or "") for row in csv.DictReader(lines)]
        return {
            (path, digest)
            for path, digest in rows
            if path and not (file := Path(path)).anchor and ".." not in file.parts
        }

    def update(self, stage: Path, checksums: Mapping[str, str]) -> Changes:
        """`checksums` are of all the new files, of which `stage` holds at least those that differ."""
        own, changes = self.own_files(), Changes()
        write_whole(self.folder / UNFINISHED_FILE, _UNFINISHED.encode())
        # Until the end, a file is ours in either version.
        write_checksums(self.folder, own | set(checksums.items()))
        old, new = {path for path, _ in own}, dict(checksums)
        for path in set_aside.files_of_frames(self.folder / set_aside.FOLDER, self._images(new.keys() - old)):
            if not (self.folder / path).exists():  # Its frame is back.
                self._move(self.folder / set_aside.FOLDER / path, path)
                self._prune(f"{set_aside.FOLDER}/{path}")
        staged = list(stage.rglob("*"))
        for path in sorted(checksums.keys() & {file.relative_to(stage).as_posix() for file in staged}):
            found = checksum_at(self.folder / path)
            if found is None or (found != checksums[path] and (path, found) in own):
                self._move(stage / path, path)
                changes.written += 1
            elif found != checksums[path]:
                changes.kept.append(path)
                if path == MANIFEST_FILE:
                    self._move(stage / path, _SPARE_MANIFEST)
                    new[_SPARE_MANIFEST] = checksums[path]
        of_removed_frames = set_aside.files_of_frames(self.folder, self._images(old - new.keys()))
        for path in sorted({*old, *of_removed_frames} - new.keys()):
            if (found := checksum_at(self.folder / path)) is None:
                continue
            if (path, found) in own:
                (self.folder / path).unlink()
                changes.removed += 1
            else:
                set_aside.put_aside(self.folder, path)
                changes.set_aside.append(path)
            self._prune(path)
        for folder in filter(Path.is_dir, staged):  # A trainer may open an empty one.
            (self.folder / folder.relative_to(stage)).mkdir(parents=True, exist_ok=True)
        kept = set(changes.kept)
        write_checksums(self.folder, {*new.items(), *(each for each in own if each[0] in kept)})
        (self.folder / UNFINISHED_FILE).unlink()
        return changes

    def _images(self, paths: Iterable[str]) -> list[str]:
        patterns = LAYOUTS[self.options.layout].image_patterns if isinstance(self.options, ExportOptions) else ()
        return [path for path in paths if any(fnmatchcase(path, pattern) for pattern in patterns)]

    def _move(self, file: Path, path: str) -> None:
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        move(file, self.folder / path)

    def _prune(self, path: str) -> None:
        """Removes the folders that a file has left empty."""
        with suppress(OSError):  # It stops at the first folder that isn't empty.
            for parent in PurePosixPath(path).parents[:-1]:
                (self.folder / parent).rmdir()


def earlier_export(folder: Path) -> EarlierExport | None:
    """None for a new or empty folder. Any other that holds no export is refused."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return None
    if (file := description_in(folder)) is None:
        raise ExportError(f"{folder} isn't empty, and isn't an earlier export. Choose a new folder.")
    if not (folder / CHECKSUMS_FILE).is_file():
        raise ExportError(
            f"{folder} has no {CHECKSUMS_FILE}, so its own files can't be told from yours. Choose a new folder."
        )
    try:
        described = json.loads(file.read_bytes())
        sequences = tuple(each["name"] for each in described["sequences"])
        # An export that doesn't say so has the camera's motion, whatever its layout's default.
        kind = partial(ExportOptions, camera=True) if file.name == DESCRIPTION_FILE else SegmentOptions
        options = kind(**described["options"])
        return EarlierExport(folder=folder, options=options, sequences=sequences)
    except (ValueError, KeyError, TypeError) as error:
        raise ExportError(f"Can't read {file}: it is damaged. Choose a new folder.") from error


def description_in(folder: Path) -> Path | None:
    """The file that makes it an export, of flows or of final masks."""
    return next(
        (file for name in (DESCRIPTION_FILE, MASKS_DESCRIPTION_FILE) if (file := folder / name).is_file()), None
    )


def _kind(options: ExportOptions | SegmentOptions) -> str:
    return f"a {options.layout} export" if isinstance(options, ExportOptions) else "an export of final masks"


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def checksum_at(path: Path) -> str | None:
    return checksum(path.read_bytes()) if path.is_file() else None


def write_checksums(folder: Path, rows: Iterable[tuple[str, str]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows([("sha256", "path"), *((digest, path) for path, digest in sorted(rows))])
    write_whole(folder / CHECKSUMS_FILE, text.getvalue().encode(errors="surrogateescape"))
