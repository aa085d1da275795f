"""Which project and footage an export came from, so that a namesake from elsewhere doesn't replace it."""

import csv
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from mqc.errors import ExportError
from mqc.export.frames import frame_file
from mqc.export.manifest import MANIFEST_FILE, as_cell
from mqc.export.update import EarlierExport, checksum
from mqc.files import normalized
from mqc.footage.clip import Clip
from mqc.project.catalog import is_project
from mqc.project.relinking import shows_most

ORIGIN_FILE = "origin.json"
_SAMPLES = 16


def footage_origin(clip: Clip) -> dict[str, object]:
    frames = range(0, len(clip), len(clip) // _SAMPLES + 1)
    return {
        "place": _digest(clip.source.path),
        "pictures": [[clip.numbers[each], clip.checksum(each)] for each in frames],
    }


def origin_text(project: Path, export: Path, footage: Mapping[str, object]) -> str:
    """`footage` is by sequence."""
    place = str(project)
    with suppress(ValueError):  # Windows has no relative path to another drive.
        place = Path(os.path.relpath(project, export)).as_posix()
    return json.dumps({"project": place, "footage": footage})


def check_origin(earlier: EarlierExport, project: Path, name: str, clip: Clip) -> None:
    """A project may have moved, and its footage may have moved or changed in place."""
    if name not in earlier.sequences:
        return
    try:
        origin = json.loads((earlier.folder / ORIGIN_FILE).read_bytes())
        other, same = normalized(earlier.folder / origin["project"]), _is_same_footage(origin["footage"][name], clip)
    except (OSError, ValueError, KeyError, TypeError):
        other, same = project, _has_same_frame(earlier, name, clip)
    if is_project(other) and not other.samefile(project):
        raise ExportError(f"{earlier.folder} was exported from another project, {other}. Choose a new folder.")
    if not same:
        raise ExportError(f"{earlier.folder} holds other footage of the name {name}. Choose a new folder.")


def _is_same_footage(origin: Any, clip: Clip) -> bool:
    known = {(number, value) for number, value in origin["pictures"] if number in clip.numbers}
    shown = {(number, clip.survey.checksum(number)) for number, _ in known}
    return origin["place"] == _digest(clip.source.path) or shows_most(known, shown)


def _has_same_frame(earlier: EarlierExport, name: str, clip: Clip) -> bool:
    """For an export that doesn't say where it came from. One without frames can't tell."""
    with (earlier.folder / MANIFEST_FILE).open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row.get("sequence") == as_cell(name) and row.get("image")]
    frames = {str(number): frame for frame, number in enumerate(clip.numbers)}
    if not (rows := [row for row in rows if row.get("source_frame") in frames]):
        return True
    row = rows[len(rows) // 2]
    image = frame_file(clip, frames[row["source_frame"]], Path(row["image"]).suffix)()
    return (row["image"], checksum(image)) in earlier.own_files()


def _digest(place: Path) -> str:
    return checksum(os.fsencode(place))[:16]
