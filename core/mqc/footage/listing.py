"""Listing a folder's files."""

from pathlib import Path

from natsort import natsorted, ns

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm"})


def visible_entries(folder: Path) -> list[Path]:
    """In natural order (2 before 10), without hidden files such as macOS's `._*`."""
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    return natsorted(entries, key=lambda path: path.stem, alg=ns.IGNORECASE)


def list_images(folder: Path) -> list[Path]:
    return [path for path in visible_entries(folder) if path.suffix.lower() in IMAGE_SUFFIXES]


def list_frames(folder: Path) -> list[Path]:
    """A sequence's frames, in the order of time."""
    return list_images(folder)
