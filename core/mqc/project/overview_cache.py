"""Overviews kept as small files, since opening thousands of sequences would take minutes."""

import json
from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import asdict, fields
from pathlib import Path

from mqc.keys import digest, file_stamps
from mqc.models.identity import quality_weights
from mqc.pick.review import Summary
from mqc.progress import Report
from mqc.project.overview import Overview, current_overview
from mqc.project.project import Project
from mqc.project.review_list import ListedFrame
from mqc.project.stamp import source_stamp

_RULES = 4
"""Raise it when the same results would give another overview."""


def read_overview(project: Project, name: str, report: Report) -> Overview | None:
    """None for a sequence that hasn't been started."""
    files, entry, catalog = project.files(name), project.entry(name), project.catalog
    # It is taken first, so that a file that is written meanwhile doesn't pass for the one that was read.
    stamp = digest(
        file_stamps([path for path in (files.cache, files.edits) if path.exists()]),
        _RULES,
        quality_weights(),
        catalog.settings,
        catalog.models,
        entry,
        source_stamp(entry.source),
    )
    if cached := _read(files.overview, stamp):
        return cached
    if not project.is_started(name):
        return None
    with project.sequence(name, report) as sequence:
        overview = current_overview(sequence)
    with suppress(OSError):  # A project on a full disk can still be looked at.
        _write(files.overview, stamp, overview)
    return overview


def _write(path: Path, stamp: str, overview: Overview) -> None:
    columns = [field.name for field in fields(ListedFrame)]
    stored = vars(overview) | {
        "summary": asdict(overview.summary),
        "thumbnail": b64encode(overview.thumbnail).decode(),
        "listed": [[getattr(each, column) for column in columns] for each in overview.listed],
    }
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({stamp: stored}))


def _read(path: Path, stamp: str) -> Overview | None:
    """None if it is missing, outdated or damaged."""
    try:
        stored = json.loads(path.read_bytes())[stamp]
        parts = {
            "summary": Summary(**stored["summary"]),
            "thumbnail": b64decode(stored["thumbnail"]),
            "listed": [ListedFrame(*row) for row in stored["listed"]],
        }
        return Overview(**stored | parts)
    except (OSError, ValueError, KeyError, TypeError, IndexError):
        return None
