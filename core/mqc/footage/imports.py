"""Saliency maps and adjacent flows that the user already has."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mqc.errors import FootageError
from mqc.files import normalized
from mqc.flow.files import FLOW_SUFFIXES
from mqc.footage.companions import files_by_frame, files_in, folder_for, one_for_each
from mqc.footage.flow_names import forward_flows
from mqc.footage.listing import IMAGE_SUFFIXES
from mqc.footage.pairing import paired_with_frames
from mqc.footage.source import Source
from mqc.imaging.picture_files import map_stretch
from mqc.imaging.stretch import WHOLE_16_BITS, Stretch
from mqc.keys import digest, file_stamps

_SUFFIXES = {"reference_maps": IMAGE_SUFFIXES, "flows": FLOW_SUFFIXES}


@dataclass(frozen=True)
class Imported:
    files: dict[int, Path]
    """By source frame."""
    stamp: str
    stretch: Stretch | None = None
    """For maps of more than 8 bits."""


def with_imports(sources: Sequence[Source], **roots: Path | str | None) -> list[Source]:
    """Each keyword is a field of `Source`. Its root has a folder for each sequence, or is a lone sequence's own."""
    found = list(sources)
    for field, root in roots.items():
        for position, source in enumerate(found if root else ()):
            folder = folder_for(normalized(Path(str(root))), source.name, _SUFFIXES[field], alone=len(found) == 1)
            if folder is None:
                raise FootageError(f"{root} has no {field.replace('_', ' ')} for {source.name}.")
            change: dict[str, Any] = {field: folder}
            found[position] = replace(source, **change)
    return found


def imported_maps(folder: Path, stems: Sequence[str] | None, numbers: range, count: int = 0) -> Imported:
    maps = _covering(folder, files_by_frame(folder, IMAGE_SUFFIXES, stems, count), numbers, stems)
    stretch = map_stretch(maps.files.values())
    stamp = maps.stamp if stretch in (None, WHOLE_16_BITS) else digest(maps.stamp, stretch)
    return Imported(maps.files, stamp, stretch)


def imported_flows(folder: Path, stems: Sequence[str] | None, numbers: range, count: int = 0) -> Imported:
    """From each frame to the next, so the last has none."""
    if numbers.step != 1:
        raise FootageError(f"The flows in {folder} lead to the very next frame, and so need a stride of 1.")
    # Flow scripts often write a colored PNG beside each .flo.
    suffixes: Collection[str] = {".flo"} if any(folder.glob("*.flo")) else FLOW_SUFFIXES
    files = files_in(folder, suffixes)
    starts = forward_flows([file.stem for file in files], stems or ())
    if files and not starts:
        raise FootageError(
            f"By their names, such as {files[0].name}, the flows in {folder} lead backward. They lie on the later "
            "frame, so negating them doesn't give the flows from each frame to the next. Compute those."
        )
    forward = [file for file in files if file.stem in starts]
    paired = paired_with_frames(forward, stems, count, rename=starts.__getitem__, flows=True)
    return _covering(folder, one_for_each(folder, paired), numbers[:-1], stems)


def _covering(folder: Path, files: dict[int, Path], numbers: range, stems: Sequence[str] | None) -> Imported:
    if lacking := [number for number in numbers if number not in files]:
        first = stems[lacking[0]] if stems else lacking[0]
        raise FootageError(f"{folder} has no file for {len(lacking)} frames; the first is frame {first}.")
    return Imported(files, digest(file_stamps(list(files.values())), list(files)))
