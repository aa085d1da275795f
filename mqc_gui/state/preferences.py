"""What the window remembers between runs."""

import json
from base64 import b64decode, b64encode
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QByteArray, QSettings

from mqc.keys import lasting_name
from mqc_gui.state.places import home

_RECENT = 8


class Place(NamedTuple):
    sequence: str
    frame: int
    toggles: list[str]
    """The View menu's commands that aren't as they are at first."""


class Preferences:
    def __init__(self) -> None:
        self._store = QSettings(str(home() / "window.ini"), QSettings.Format.IniFormat)

    def text(self, key: str, default: str) -> str:
        return str(self._store.value(key, default))

    def layout(self, key: str) -> QByteArray:
        value = self._store.value(f"layout/{key}")
        return value if isinstance(value, QByteArray) else QByteArray()

    def set_layout(self, key: str, value: QByteArray) -> None:
        self.set(f"layout/{key}", value)

    def set(self, key: str, value: str | QByteArray) -> None:
        self._store.setValue(key, value)
        self._store.sync()

    def recent(self) -> list[Path]:
        return [Path(line) for line in self.text("recent", "").splitlines()]

    def place(self, project: Path) -> Place | None:
        stored = self.text(_key(project, "view"), "")
        return Place(*json.loads(stored)) if stored else None

    def set_place(self, project: Path, place: Place) -> None:
        self.set(_key(project, "view"), json.dumps(place))

    def last_export(self, project: Path) -> Path | None:
        return Path(stored) if (stored := self.text(_key(project, "export"), "")) else None

    def export_applies_proposals(self, project: Path) -> bool:
        return self.text(_key(project, "applies"), "True") == "True"

    def set_last_export(self, project: Path, folder: Path, *, applies: bool) -> None:
        self.set(_key(project, "export"), str(folder))
        self.set(_key(project, "applies"), str(applies))

    def progress(self, project: Path) -> tuple[str, bytes]:
        """What is left to do in it, and a picture."""
        return self.text(_key(project, "left"), ""), b64decode(self.text(_key(project, "picture"), ""))

    def set_progress(self, project: Path, left: str, thumbnail: bytes) -> None:
        self.set(_key(project, "left"), left)
        self.set(_key(project, "picture"), b64encode(thumbnail).decode())

    def label(self, project: Path) -> str:
        return self.text(_key(project, "label"), f"{project.name}\n{project.parent}")

    def remember(self, project: Path, label: str) -> None:
        """`label` names its footage, in the list of recent projects."""
        self.set(_key(project, "label"), label)
        others = [path for path in self.recent() if path != project]
        self.set("recent", "\n".join(map(str, [project, *others][:_RECENT])))


def _key(project: Path, name: str) -> str:
    return f"projects/{lasting_name(str(project))}/{name}"
