"""Finding the files that another program made for a sequence's frames, such as saliency maps or flows."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from mqc.errors import FootageError
from mqc.footage.listing import visible_entries
from mqc.footage.pairing import paired_with_frames


def folder_for(root: Path, name: str, suffixes: Collection[str], *, alone: bool) -> Path | None:
    """`root/name`, or `root/dataset/name`. A sequence that is `alone` may have its files in `root` itself."""
    if not root.is_dir():
        raise FootageError(f"The folder {root} doesn't exist.")
    parents = [root, *(entry for entry in visible_entries(root) if entry.is_dir())]
    options = [*(parent / name for parent in parents), *[root] * alone]
    return next((folder for folder in options if folder.is_dir() and files_in(folder, suffixes)), None)


def files_by_frame(folder: Path, suffixes: Collection[str], stems: Sequence[str] | None, count: int) -> dict[int, Path]:
    """By source frame. Each file has its frame's name or number."""
    return one_for_each(folder, paired_with_frames(files_in(folder, suffixes), stems, count))


def one_for_each(folder: Path, paired: Mapping[int, Sequence[Path]]) -> dict[int, Path]:
    """Each frame's only file. Two are an error."""
    if not paired:
        raise FootageError(f"No file in {folder} has a frame's name or number.")
    if rivals := next((each for each in paired.values() if len(each) > 1), None):
        raise FootageError(f"{rivals[0]} and {rivals[1].name} belong to the same frame. Remove one.")
    return {frame: each[0] for frame, each in paired.items()}


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    if not folder.is_dir():
        raise FootageError(f"The folder {folder} doesn't exist.")
    return [path for path in visible_entries(folder) if path.suffix.lower() in suffixes]
