"""Making a folder appear whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from mqc.errors import ExportError
from mqc.files import PARTIAL, move

_MARKER = "mqc-export.lock"
_CONTENT = "content"


class _LeftBesideError(ExportError):
    """The export is whole, but still in its scratch folder."""


def become(content: Path, target: Path) -> None:
    try:
        with suppress(FileNotFoundError):
            target.rmdir()  # Fails if files have appeared there meanwhile.
        move(content, target)
    except OSError as error:
        raise _LeftBesideError(
            f"The export is finished, but can't be renamed to {target}: {error.strerror}. "
            f"It is in {content}: move that yourself, or export again."
        ) from error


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
    content, keeps = stage / _CONTENT, False
    try:
        lock.acquire()
        for left in (path for path in stage.iterdir() if path.is_dir()):
            shutil.rmtree(left, ignore_errors=True)
        content.mkdir()
        yield content
    except _LeftBesideError:
        keeps = True
        raise
    finally:
        if lock.is_locked:
            if not keeps:
                shutil.rmtree(content, ignore_errors=True)
            with suppress(OSError):
                lock.release()
                # The marker lets the next export clear whatever couldn't be removed.
                if not content.exists():
                    (stage / _MARKER).unlink(missing_ok=True)
        with suppress(OSError):
            stage.rmdir()
