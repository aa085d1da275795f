"""Asking for files, starting in the folder that was used last."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from mqc.export.layout import Naming
from mqc.export.names import folder_names
from mqc_gui.state.preferences import Preferences
from mqc_gui.views import dialogs


class FileChooser:
    def __init__(self, parent: QWidget, preferences: Preferences) -> None:
        self._parent, self._preferences = parent, preferences

    def open(self, title: str, use: Callable[[Path], object], *, folder: bool) -> None:
        """A folder, or else a video."""

        def chosen(path: Path) -> None:
            self._preferences.set("open_folder", str(path.parent))
            use(path)

        ask = dialogs.ask_for_folder if folder else dialogs.ask_for_video
        ask(self._parent, title, self._last("open_folder"), chosen)

    def save(self, title: str, suggestion: Path, suffixes: Sequence[str], use: Callable[[Path], object]) -> None:
        def chosen(path: Path) -> None:
            self.remember_saved(path)
            use(path)

        dialogs.ask_where_to_save(self._parent, title, suggestion, suffixes, chosen)

    def suggest(self, sequence: str, ending: str) -> Path:
        """Where something of that sequence might be saved."""
        return self._last("save_folder") / f"{folder_names([sequence], Naming.OWN)[sequence]}-{ending}"

    def remember_saved(self, path: Path) -> None:
        self._preferences.set("save_folder", str(path.parent))

    def _last(self, key: str) -> Path:
        return Path(self._preferences.text(key, str(Path.home())))
