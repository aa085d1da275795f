"""What concerns the window as a whole: its page, title, theme, banner and status bar."""

from functools import partial

from PySide6.QtCore import QObject

from mqc.project.catalog import is_project
from mqc.project.project import Project
from mqc_gui.controllers.analysis_queue import AnalysisQueue
from mqc_gui.controllers.threads import Threads
from mqc_gui.state.places import footage_name, footage_place
from mqc_gui.state.preferences import Preferences
from mqc_gui.state.session import Session
from mqc_gui.timers import timer
from mqc_gui.views.main_window import MainWindow
from mqc_gui.views.theme import ThemeChoice, apply_theme
from mqc_gui.views.welcome import RecentProject

_PROGRESS_MS = 150


class WindowController(QObject):
    def __init__(
        self, window: MainWindow, session: Session, preferences: Preferences, threads: Threads, queue: AnalysisQueue
    ) -> None:
        super().__init__(session)
        self._window, self._session, self._preferences = window, session, preferences
        window.on_commands(**{f"theme_{name}": partial(self._choose_theme, name) for name in ThemeChoice})
        session.opened.connect(self._show_project)
        session.failed.connect(window.banner.show_error)
        session.noticed.connect(window.banner.show_notice)
        session.selected.connect(self._show_title)
        for signal in (session.selected, session.refreshed, window.workspace.viewer.pointed):
            signal.connect(self._show_status)
        queue.models_loaded.connect(window.status.show_device)
        timer(self, _PROGRESS_MS, lambda: window.status.show_progress(threads.progress())).start()
        self._show_project()
        self._show_title()

    def _choose_theme(self, name: ThemeChoice) -> None:
        self._preferences.set("theme", name.value)
        apply_theme(name)

    def _show_project(self) -> None:
        self._window.banner.clear()
        if project := self._session.project:
            self._window.show_project(project.names)
            self._preferences.remember(project.folder, _label(project))
        else:
            known = self._preferences
            recent = filter(is_project, known.recent())
            self._window.show_welcome(
                [RecentProject(path, known.label(path), *known.progress(path)) for path in recent]
            )

    def _show_title(self) -> None:
        project = self._session.project
        self._window.show_title(f"{self._session.name} — mqc-gui" if project else "mqc-gui")

    def _show_status(self) -> None:
        snapshot, readout = self._session.snapshot, self._window.workspace.viewer.readout
        self._window.status.show_text(readout or (f"{snapshot.name}: {snapshot.summary}" if snapshot else ""))


def _label(project: Project) -> str:
    """What its footage is, and under that, where."""
    count = len(project.names)
    return footage_name(project) + f", {count:,} sequences" * (count > 1) + f"\n{footage_place(project)}"
