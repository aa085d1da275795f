"""Digests of data, for the keys that results are stored under."""

import hashlib
import json
from dataclasses import fields
from pathlib import Path
from typing import Any

_DIGITS = 16


def digest(*parts: object) -> str:
    """Of the parts as JSON, so that it depends on their values and on no class's name."""
    return _hashed(json.dumps(parts, sort_keys=True, default=_as_data))


def file_stamps(files: list[Path]) -> list[tuple[str, int, int]]:
    """They change when a file is edited, added or renamed. No file is read."""
    return [(path.name, (status := path.stat()).st_size, status.st_mtime_ns) for path in files]


def lasting_name(text: str | list[str]) -> str:
    """A digest that names folders and models on users' disks, and so must never change."""
    return _hashed(f"([], ({text!r},))")


def _as_data(value: Any) -> object:
    if isinstance(value, range):
        return [value.start, len(value), value.step]
    # `asdict` would copy every corner of a mask.
    return str(value) if isinstance(value, Path) else {each.name: getattr(value, each.name) for each in fields(value)}


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:_DIGITS]
