"""Making a folder appear whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from mqc.errors import ExportError
from mqc.files import PARTIAL

_MARKER = "mqc-export.lock"
_CONTENT = "unfinished"


def check_target(target: Path) -> None:
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise ExportError(f"{target} exists and isn't empty. Choose a new folder.")


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yields a folder that becomes `target` on success."""
    with scratch_beside(target) as content:
        check_target(target)
        yield content
        become(content, target)


def become(content: Path, target: Path) -> None:
    with suppress(FileNotFoundError):
        target.rmdir()  # Fails if files have appeared there meanwhile.
    content.rename(target)


@contextmanager
def scratch_beside(target: Path) -> Iterator[Path]:
    """Yields an empty folder on the same disk, and removes it. It clears what a killed export to `target` left."""
    stage = target.with_name(target.name + PARTIAL)
    try:
        stage.mkdir(parents=True, exist_ok=True)
        if (names := {path.name for path in stage.iterdir()}) and _MARKER not in names:
            raise ExportError(f"{stage} is in the way, and no export made it. Choose another folder.")
        with _owned(stage) as content:
            yield content
    except Timeout as error:
        raise ExportError(f"Another export to {target} is running.") from error
    except OSError as error:
        raise ExportError(f"Can't export to {target}: {error.strerror}. Nothing was written there.") from error


@contextmanager
def _owned(stage: Path) -> Iterator[Path]:
    """Its cleanup never raises."""
    lock = FileLock(stage / _MARKER, blocking=False)
    content = stage / _CONTENT
    try:
        lock.acquire()
        shutil.rmtree(content, ignore_errors=True)
        content.mkdir()
        yield content
    finally:
        if lock.is_locked:
            shutil.rmtree(content, ignore_errors=True)
            with suppress(OSError):
                lock.release()
                # The marker lets the next export clear whatever couldn't be removed.
                if not content.exists():
                    (stage / _MARKER).unlink(missing_ok=True)
        with suppress(OSError):
            stage.rmdir()
