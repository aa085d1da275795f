"""Small file operations that several steps share."""

import hashlib
import os
import shutil
import time
from functools import lru_cache
from pathlib import Path

PARTIAL = ".partial"
_PAUSES = (0.02, 0.1, 0.4, 1.5)


def write_whole(path: Path, data: bytes) -> None:
    """After a crash or a full disk, `path` holds either its old bytes or all the new ones."""
    partial = path.with_name(path.name + PARTIAL)
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    move(partial, path)


def move(source: Path, target: Path) -> None:
    """Renames, replacing a file. On Windows that fails for as long as a virus scanner or an indexer has either open."""
    for pause in _PAUSES:
        try:
            source.replace(target)
            return
        except PermissionError:
            time.sleep(pause)
    source.replace(target)


def normalized(path: Path) -> Path:
    """Absolute, with links left as they are: a link's name and neighbors say what the footage is."""
    return Path(os.path.normpath(path.absolute()))


def file_hash(path: Path) -> str:
    """A file is read again only once it has changed."""
    status = path.stat()
    return _hash(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(64)
def _hash(path: Path, stamp: object) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def free_bytes(path: Path) -> int:
    """On the disk where `path` is, or will be."""
    path = path.absolute()
    return shutil.disk_usage(next(folder for folder in (path, *path.parents) if folder.exists())).free
