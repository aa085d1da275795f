"""What the window remembers between runs."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings

from mqc_gui.state.places import home

_RECENT = 8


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

    def remember(self, project: Path) -> None:
        others = [path for path in self.recent() if path != project]
        self.set("recent", "\n".join(map(str, [project, *others][:_RECENT])))
