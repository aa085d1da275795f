"""Whether a sequence's files have changed, by their names, sizes and modification times."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mqc.flow.files import FLOW_SUFFIXES
from mqc.footage.listing import IMAGE_SUFFIXES
from mqc.footage.source import Source
from mqc.keys import digest

_SUFFIXES = tuple(IMAGE_SUFFIXES | FLOW_SUFFIXES)


def source_stamp(source: Source) -> str:
    """Of the frames, masks and imports. It reads no file, and files may come and go meanwhile."""
    places = ((source.path, 0), (source.masks, 1), (source.reference_maps, 0), (source.flows, 0))
    stamps = []
    for file in sorted(file for place, depth in places if place for file in _files(place, depth)):
        with suppress(OSError):
            status = Path(file).stat()
            stamps.append((file, status.st_size, status.st_mtime_ns))
    return digest(stamps)


def _files(place: Path, depth: int) -> Iterator[str]:
    """Masks may lie in one folder an object, at a `depth` of 1."""
    if place.is_file():
        yield str(place)
        return
    with suppress(OSError), os.scandir(place) as entries:
        for entry in entries:
            if entry.name.startswith("."):
                continue
            if entry.name.lower().endswith(_SUFFIXES):
                yield entry.path
            elif depth and entry.is_dir():
                yield from _files(Path(entry.path), depth - 1)
