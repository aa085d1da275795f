"""What a path holds: one sequence, a folder of them, or a data set in a published layout."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from mqc.errors import FootageError
from mqc.files import normalized
from mqc.footage.listing import IMAGE_SUFFIXES, list_images, visible_entries
from mqc.footage.source import Source

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".3gp", ".ts", ".mts", ".m2ts", ".mpg", ".mpeg"}
    | {".wmv", ".flv", ".ogv", ".mxf", ".y4m", ".gif"}
)
DAVIS = "DAVIS"
SEGTRACK = "SegTrack"
_TREE_ROOT = "JPEGImages"
_MASK_TREES = {"Annotations": DAVIS, "Annotations_unsupervised": DAVIS, "GroundTruth": SEGTRACK}
_FRAME_FOLDERS = ("Imgs", "frames", "Frame", "images")
_MASK_FOLDERS = ("ground-truth", "GT_object_level", "masks", "GT")


def discover(path: Path, *, split: str | None = None, masks: Path | None = None) -> list[Source]:
    """`masks` replaces the masks that are found: one sequence's folder, or a folder with one for each."""
    path = normalized(path)
    try:
        sources = _find(path)
        if split is not None:
            sources = _in_split(sources, split, path)
        return sources if masks is None else with_masks(sources, normalized(masks))
    except OSError as error:
        raise FootageError(f"Can't read {error.filename}: {error.strerror}.") from error


def _find(path: Path) -> list[Source]:
    if not path.exists():
        raise FootageError(f"{path} doesn't exist.")
    if not path.is_dir():
        if path.suffix.lower() in IMAGE_SUFFIXES:
            raise FootageError(f"{path} is a single picture, and flow needs two frames. Open its folder.")
        return [Source(name=path.stem, path=path)]
    if (path / _TREE_ROOT).is_dir():
        path /= _TREE_ROOT
    if path.name == _TREE_ROOT:
        path = _child(path, ("480p", "1080p", "Full-Resolution")) or path
    children = [source for entry in visible_entries(path) if (source := _sequence(entry))]
    own = _sequence(path)
    # A poster beside videos doesn't make a frame folder, nor does a preview video among frames unmake one.
    if own and (own.path != path or len(list_images(path)) > len(children)):
        return [own]
    if not children:
        raise FootageError(f"{path} holds no frames, videos or folders of frames.")
    names = Counter(source.name for source in children)
    return [replace(source, name=source.path.name) if names[source.name] > 1 else source for source in children]


def _sequence(path: Path) -> Source | None:
    if not path.is_dir():
        return Source(name=path.stem, path=path) if path.suffix.lower() in VIDEO_SUFFIXES else None
    frames = _child(path, _FRAME_FOLDERS)
    if frames is None or not list_images(frames):
        frames = path
    if not list_images(frames):
        return None
    if frames.name in _FRAME_FOLDERS:
        home = frames.parent
        return Source(name=home.name, path=frames, masks=_child(home, _MASK_FOLDERS), dataset=home.parent.name)
    if root := _dataset_root(frames):
        for tree, dataset in _MASK_TREES.items():
            if (masks := root / tree / frames.relative_to(root / _TREE_ROOT)).is_dir():
                return Source(name=frames.name, path=frames, masks=masks, dataset=dataset)
    return Source(name=frames.name, path=frames, masks=_child(frames, _MASK_FOLDERS))


def _child(folder: Path, names: tuple[str, ...]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_dir()), None)


def _dataset_root(frames: Path) -> Path | None:
    return next((folder.parent for folder in frames.parents[:2] if folder.name == _TREE_ROOT), None)


def _in_split(sources: list[Source], split: str, path: Path) -> list[Source]:
    root = _dataset_root(sources[0].path) or path
    # DAVIS 2017 ships a 2016 list too; 480p/ sorts last, and the newest list is the download's own.
    lists = {file.relative_to(root / "ImageSets").with_suffix("").as_posix(): file for file in _lists(root)}
    matches = [file for name, file in lists.items() if split in (name, file.stem)]
    if not matches:
        known = f"Its splits are: {', '.join(lists)}" if lists else "It has no lists under ImageSets/"
        raise FootageError(f"{path} has no split {split!r}. {known}.")
    lines = [line.strip() for line in matches[-1].read_text("utf-8-sig", "replace").splitlines()]
    # A line is a name, starred in SegTrack, or in DAVIS 2016 a frame's path and its mask's.
    names = {Path(line.split()[0]).parent.name if "/" in line else line.lstrip("*") for line in lines if line}
    if not names:
        raise FootageError(f"{matches[-1]} lists no sequences.")
    chosen = [replace(source, split=matches[-1].stem) for source in sources if source.name in names]
    missing = sorted(names - {source.name for source in chosen})
    if not chosen or (missing and len(sources) > 1):
        raise FootageError(f"{matches[-1]} lists sequences that {path} doesn't have: {', '.join(missing[:5])}.")
    return chosen


def _lists(root: Path) -> list[Path]:
    return sorted(file for file in (root / "ImageSets").rglob("*.txt") if not file.name.startswith("."))


def with_masks(sources: list[Source], masks: Path) -> list[Source]:
    if not masks.is_dir():
        raise FootageError(f"The masks folder {masks} doesn't exist.")
    found = [replace(source, masks=_child(masks, (source.name,)), masks_given=True) for source in sources]
    if any(source.masks for source in found):
        return found
    if len(sources) > 1:
        raise FootageError(f"{masks} has no folder named after a sequence, such as {sources[0].name}.")
    return [replace(sources[0], masks=masks, masks_given=True)]
