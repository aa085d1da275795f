"""The lock that a project's one writer holds."""

from pathlib import Path

from filelock import FileLock, Timeout

from mqc.errors import ProjectError
from mqc.project.paths import LOCK_FILE


def lock(folder: Path) -> FileLock:
    """The system releases it if the process dies, so it never goes stale."""
    held = FileLock(folder / LOCK_FILE, blocking=False, thread_local=False)
    try:
        held.acquire()
    except Timeout as error:
        raise ProjectError(f"{folder} is in use by another window or command. Close that one first.") from error
    except OSError as error:
        raise ProjectError(f"Can't write to {folder}: {error.strerror}.") from error
    return held
