"""Keeping a user's files of frames that an update removes. Left in place, they would shift a loader's pairs."""

from collections.abc import Iterable
from itertools import count
from pathlib import Path, PurePosixPath

from mqc.files import move

FOLDER = "set-aside"


def files_of_frames(root: Path, images: Iterable[str]) -> list[str]:
    """All under `root` that are named as these frames' images are: masks, edge maps and the like."""
    if not (frames := set(map(_frame_of, images))):
        return []
    paths = (file.relative_to(root).as_posix() for file in root.rglob("*") if file.is_file())
    return sorted(path for path in paths if _frame_of(path) in frames and not path.startswith(f"{FOLDER}/"))


def put_aside(export: Path, path: str) -> None:
    """An earlier file there is renamed, and not replaced."""
    place = export / FOLDER / path
    place.parent.mkdir(parents=True, exist_ok=True)
    if place.exists():
        names = (place.with_name(f"{place.name}.{copy}") for copy in count(1))
        move(place, next(name for name in names if not name.exists()))
    move(export / path, place)


def _frame_of(path: str) -> tuple[str, str]:
    """A bare number needs its sequence's folder."""
    parts = PurePosixPath(path)
    return parts.stem, parts.parent.name if parts.stem.isdecimal() else ""
