"""What an export was made from, so that an update renders only what changed, and a namesake can't replace it."""

import csv
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mqc.errors import ExportError
from mqc.export.frames import frame_file
from mqc.export.manifest import MANIFEST_FILE, as_cell
from mqc.export.update import EarlierExport, checksum
from mqc.files import normalized, write_whole
from mqc.footage.clip import Clip
from mqc.keys import digest
from mqc.project.catalog import is_project
from mqc.project.export_inputs import export_inputs
from mqc.project.relinking import shows_most
from mqc.project.sequence import OpenSequence

ORIGIN_FILE = "origin.json"
_SAMPLES = 16


@dataclass(frozen=True)
class Origin:
    project: str
    """Its path from the export's folder."""
    footage: dict[str, Any] = field(default_factory=dict)
    """By sequence."""
    inputs: dict[str, str] = field(default_factory=dict)
    """By sequence, the key of all that it was made from."""
    flows: dict[str, list[str]] = field(default_factory=dict)
    """By sequence and frame, the short key of the flow that was written, if any was."""
    files: dict[str, tuple[str, str]] = field(default_factory=dict)
    """By path, the key of what a file was made from, and its checksum."""
    stamps: dict[str, str] = field(default_factory=dict)
    """By path, a file's size and time when it had that checksum. They spare an update reading it."""

    @classmethod
    def of(cls, project: Path, export: Path) -> "Origin":
        with suppress(ValueError):  # Windows has no relative path to another drive.
            project = Path(os.path.relpath(project, export))
        return cls(project.as_posix())

    @classmethod
    def read(cls, export: Path) -> "Origin | None":
        try:
            return cls(**json.loads((export / ORIGIN_FILE).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def add(self, sequence: OpenSequence, flows: Sequence[str] = ()) -> None:
        name, clip = sequence.name, sequence.clip
        self.inputs[name], self.flows[name] = export_inputs(sequence), list(flows)
        frames = range(0, len(clip), len(clip) // _SAMPLES + 1)
        pictures = [[clip.numbers[frame], clip.checksum(frame)] for frame in frames]
        self.footage[name] = {"place": digest(clip.source.path), "pictures": pictures}

    def write(self, export: Path) -> None:
        write_whole(export / ORIGIN_FILE, json.dumps(vars(self), sort_keys=True).encode())


def check_origin(earlier: EarlierExport, origin: Origin | None, project: Path, clip: Clip) -> None:
    """A project may have moved, and its footage may have moved or changed in place."""
    if (name := clip.source.name) not in earlier.sequences:
        return
    if origin and is_project(other := normalized(earlier.folder / origin.project)) and not other.samefile(project):
        raise ExportError(f"{earlier.folder} was exported from another project, {other}. Choose a new folder.")
    footage = origin and origin.footage.get(name)
    if not (_is_same_footage(footage, clip) if footage else _has_same_frame(earlier, name, clip)):
        raise ExportError(f"{earlier.folder} holds other footage of the name {name}. Choose a new folder.")


def _is_same_footage(origin: Any, clip: Clip) -> bool:
    known = {(number, value) for number, value in origin["pictures"] if number in clip.numbers}
    shown = {(number, clip.survey.checksum(number)) for number, _ in known}
    return origin["place"] == digest(clip.source.path) or shows_most(known, shown)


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
