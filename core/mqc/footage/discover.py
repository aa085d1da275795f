"""What a path holds: one sequence, a folder of them, or a data set in a published layout."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from mqc.errors import FootageError
from mqc.files import normalized
from mqc.footage.file_names import MASK_ENDING, pattern_of
from mqc.footage.listing import (
    IMAGE_SUFFIXES,
    frames_and_masks,
    is_multi_page,
    list_frames,
    list_images,
    visible_entries,
)
from mqc.footage.source import Source

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".qt", ".mkv", ".webm", ".avi", ".divx", ".3gp", ".3g2", ".wmv", ".asf", ".flv", ".f4v"}
    | {".ts", ".mts", ".m2ts", ".m2t", ".mpg", ".mpeg", ".mpe", ".m1v", ".m2v", ".vob", ".mod", ".tod", ".wtv"}
    | {".h264", ".264", ".avc", ".h265", ".265", ".hevc", ".h263", ".mjpeg", ".mjpg", ".mj2", ".ivf", ".obu"}
    | {".ogv", ".ogm", ".mxf", ".y4m", ".dv", ".nut", ".rm", ".rmvb", ".gif", ".apng"}
)
DAVIS = "DAVIS"
SEGTRACK = "SegTrack"
_TREE_ROOT = "JPEGImages"
_GROUND_TRUTH = "GroundTruth"
_MASK_TREES = {"Annotations": DAVIS, "Annotations_unsupervised": DAVIS, _GROUND_TRUTH: SEGTRACK}
_FRAME_FOLDERS = ("Imgs", "frames", "Frame", "images")
_MASK_FOLDERS = ("ground-truth", "GT_object_level", "masks", "GT", _GROUND_TRUTH)
_PREVIEW = re.compile(r"(?<![a-z])(thumb(nail)?|poster|cover|preview)s?(?![a-z])", re.I)
_LEAST_FRAMES_BESIDE_VIDEOS = 10


def discover(
    path: Path, *, split: str | None = None, masks: Path | None = None, notify: Callable[[str], None] = lambda _: None
) -> list[Source]:
    """`masks` replaces the masks that are found: one sequence's folder, or a folder with one for each.

    `notify` is told of the files and folders that are skipped.
    """
    path = normalized(path)
    try:
        folder = _sequences_folder(path)
        sources = found = _find(folder)
        if split is not None:
            sources = _in_split(sources, split, path)
        if masks is not None:
            sources = with_masks(sources, normalized(masks))
        if skipped := _skipped(folder, [*found, *sources]):
            names = ", ".join(entry.relative_to(folder).as_posix() for entry in skipped[:3])
            more = f" and {len(skipped) - 3} more" if len(skipped) > 3 else ""
            notify(f"Skipped {len(skipped)} of the files and folders in {folder}: {names}{more}.")
    except OSError as error:
        raise FootageError(f"Can't read {error.filename}: {error.strerror}.") from error
    return sources


def _sequences_folder(path: Path) -> Path:
    """Where a data set keeps its sequences, or else `path` itself."""
    if (path / _TREE_ROOT).is_dir():
        path /= _TREE_ROOT
    if path.name == _TREE_ROOT:
        return _child(path, ("480p", "1080p", "Full-Resolution")) or path
    if (path / _GROUND_TRUTH).is_dir() and not _sequence(path):
        folders = [entry for entry in visible_entries(path) if entry.is_dir() and entry.name != _GROUND_TRUTH]
        if not any(map(_sequence, folders)):
            holders = [folder for folder in folders if any(each.masks for each in _children(folder))]
            return holders[0] if len(holders) == 1 else path
    return path


def _find(path: Path) -> list[Source]:
    if not path.exists():
        raise FootageError(f"{path} doesn't exist.")
    if not path.is_dir():
        if path.suffix.lower() in IMAGE_SUFFIXES and not is_multi_page(path):
            raise FootageError(f"{path} is a single picture, and flow needs two frames. Open its folder.")
        return [Source(name=path.stem, path=path)]
    sources, own = _children(path), _sequence(path)
    videos = [source for source in sources if not source.path.is_dir()]
    if own:
        frames = list_frames(own.path)
        if not videos:
            sources = [own] if own.path != path or len(frames) > len(sources) else sources
        elif len(videos) == 1 and len(frames) > 1 and _shows_the_frames(videos[0], own, frames):
            sources = [own]
        else:
            others = [source for source in sources if source.path != own.path]
            sources = [own, *others] if own.masks or _are_frames(frames, videos) else others
    if not sources:
        raise FootageError(f"{path} holds no frames, videos or folders of frames.")
    names = Counter(source.name for source in sources)
    return [replace(source, name=source.path.name) if names[source.name] > 1 else source for source in sources]


def _children(folder: Path) -> list[Source]:
    entries = [entry for entry in visible_entries(folder) if entry.name not in _MASK_FOLDERS]
    return [source for entry in entries if not _PREVIEW.fullmatch(entry.name) and (source := _sequence(entry))]


def _shows_the_frames(video: Source, own: Source, frames: list[Path]) -> bool:
    """A sequence's folder often holds a preview, or the video that its frames came from."""
    if _PREVIEW.search(frames[0].stem):
        return False
    if _PREVIEW.search(video.name) or own.masks:
        return True
    return (own.path != video.path.parent or video.name == own.name) and _are_frames(frames, [video])


def _are_frames(pictures: list[Path], videos: list[Source]) -> bool:
    """As opposed to the videos' thumbnails, or photos from the same camera."""
    pattern, count = Counter(pattern_of(picture.stem) for picture in pictures).most_common(1)[0]
    if _PREVIEW.search(pattern) or any(pattern_of(video.name) == pattern for video in videos if len(videos) > 1):
        return False
    least = 2 if pictures[0].parent.name in ("frames", "Frame", "Imgs") else _LEAST_FRAMES_BESIDE_VIDEOS
    return count >= max(least, 0.9 * len(pictures))


def _skipped(folder: Path, sources: list[Source]) -> list[Path]:
    if not folder.is_dir():
        return []
    frame_folders = {source.path for source in sources if source.path.is_dir()}
    places = [place for source in sources for place in (source.path, source.masks) if place]
    used = {*places, *(parent for place in places for parent in place.parents)}
    used |= {file for each in frame_folders for files in frames_and_masks(each) for file in files}
    return [entry for each in sorted({folder, *frame_folders}) for entry in visible_entries(each) if entry not in used]


def _sequence(path: Path) -> Source | None:
    if not path.is_dir():
        is_video = path.suffix.lower() in VIDEO_SUFFIXES or (is_multi_page(path) and not MASK_ENDING.search(path.stem))
        return Source(name=path.stem, path=path) if is_video else None
    frames = _child(path, _FRAME_FOLDERS)
    if frames is None or not list_frames(frames):
        frames = path
    files, masks_beside = frames_and_masks(frames)
    if not files:
        return None
    beside = frames if masks_beside else None
    if frames.name in _FRAME_FOLDERS:
        home = frames.parent
        masks = _child(home, _MASK_FOLDERS) or beside
        return Source(name=home.name, path=frames, masks=masks, dataset=home.parent.name)
    if root := dataset_root(frames):
        for tree, dataset in _MASK_TREES.items():
            if (masks := root / tree / frames.relative_to(root / _TREE_ROOT)).is_dir():
                return Source(name=frames.name, path=frames, masks=masks, dataset=dataset)
    masks = _child(frames, _MASK_FOLDERS) or beside
    truth = frames.parent.parent / _GROUND_TRUTH
    if masks is None and truth.is_dir() and (shared := _child(truth, (frames.name,)) or _flat_masks(frames, truth)):
        return Source(name=frames.name, path=frames, masks=shared, dataset=frames.parent.name)
    return Source(name=frames.name, path=frames, masks=masks)


def _flat_masks(frames: Path, masks: Path) -> Path | None:
    """`masks`, if it has some for these frames among other sequences', as ViSal's does. Only names can tell."""
    stems = {path.stem for path in list_images(masks)} if frames.is_dir() else set()
    named = next((path for path in list_images(frames) if path.stem in stems), None) if stems else None
    if named is None or sum((other / named.name).exists() for other in frames.parent.iterdir()) > 1:
        return None
    return masks


def _child(folder: Path, names: tuple[str, ...]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_dir()), None)


def dataset_root(frames: Path) -> Path | None:
    return next((folder.parent for folder in frames.parents[:2] if folder.name == _TREE_ROOT), None)


def _in_split(sources: list[Source], split: str, path: Path) -> list[Source]:
    root = dataset_root(sources[0].path) or path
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
    if len(sources) == 1:
        return [replace(sources[0], masks=masks, masks_given=True)]
    found = [replace(source, masks=_flat_masks(source.path, masks)) for source in found]
    if not any(source.masks for source in found):
        raise FootageError(f"{masks} has no folder named after a sequence, such as {sources[0].name}.")
    return found
