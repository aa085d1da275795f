"""Opening, recovering and closing projects."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QDesktopServices

from mqc.demo.clip import render_demo
from mqc.errors import CatalogError
from mqc.footage.discover import discover
from mqc.jobs.service import open_input
from mqc.jobs.worker import Failed, JobHandle, Priority
from mqc.project.catalog import has_backup, is_project
from mqc.project.project import Project
from mqc.project.recovery import recover
from mqc_gui.controllers.file_chooser import FileChooser
from mqc_gui.controllers.snapshot_loader import SnapshotLoader
from mqc_gui.controllers.threads import Threads
from mqc_gui.state.places import default_project, demo_folder
from mqc_gui.state.preferences import Preferences
from mqc_gui.state.session import Session
from mqc_gui.views.dialogs import confirm
from mqc_gui.views.main_window import MainWindow


class ProjectController(QObject):
    def __init__(
        self,
        window: MainWindow,
        session: Session,
        threads: Threads,
        snapshots: SnapshotLoader,
        chooser: FileChooser,
        preferences: Preferences,
    ) -> None:
        super().__init__(session)
        self._window, self._session, self._threads = window, session, threads
        self._snapshots, self._chooser, self._preferences = snapshots, chooser, preferences
        self.open_job = JobHandle[tuple[Project, list[str]]]()
        self.may_leave: Callable[[], bool] = lambda: True
        """Asked before the open project is left, which stops its jobs."""
        window.on_commands(
            open_video=partial(chooser.open, "Open a video", self.open, folder=False),
            open_folder=partial(
                chooser.open, "Open a folder of frames, a data set or a project", self.open, folder=True
            ),
            demo=self.open_demo,
            show_project=self._show_folder,
            close=self.close,
        )
        window.welcome.recent_chosen.connect(self.open)
        window.dropped.connect(self._open_dropped)

    def open(self, path: Path, folder: Path | None = None) -> None:
        self._open(lambda: path, folder)

    def open_demo(self, folder: Path | None = None) -> None:
        self._open(partial(render_demo, demo_folder(), self._threads.files.context.report), folder)

    def close(self) -> None:
        if self.may_leave():
            self._switch_to(None, [])

    def _open_dropped(self, paths: list[Path]) -> None:
        self.open(paths[0])
        if len(paths) > 1:
            self._window.status.showMessage("Only the first was opened. To open several, drop their folder.", 8000)

    def _open(self, find: Callable[[], Path], folder: Path | None) -> None:
        if not self.may_leave():
            return
        current = self._session.project
        found: list[Path] = []

        def work() -> tuple[Project, list[str]]:
            found.append(path := find())
            return open_input(path, folder or default_project(path), current)

        def failed(failure: Failed) -> None:
            if failure.kind is CatalogError:
                (path,) = found
                self._offer_recovery(*((path, None) if is_project(path) else (folder or default_project(path), path)))

        self._start(work, failed)

    def _offer_recovery(self, folder: Path, footage: Path | None) -> None:
        """It asks first, as someone who has edited project.json would rather correct it."""

        def go_on() -> None:
            if footage or has_backup(folder):
                self._recover(folder, footage)
            else:
                title = "Choose the folder of the project's footage"
                self._chooser.open(title, partial(self._recover, folder), folder=True)

        question = f"The project.json of {folder} is lost or damaged. Restore it? Your edits are kept."
        confirm(self._window, "Recover the project", question, go_on)

    def _recover(self, folder: Path, footage: Path | None) -> None:
        """Restores the project's project.json, and opens it."""
        report, current = self._threads.files.context.report, self._session.project
        if current and current.folder == folder.resolve():
            self._switch_to(None, [])  # Recovery needs its lock.
            current = None

        def work() -> tuple[Project, list[str]]:
            notices = recover(folder, discover(footage) if footage else [], report)
            project, names = open_input(folder, folder, current)
            project.notices.append(" ".join(notices))
            return project, names

        self._start(work)

    def _start(
        self, work: Callable[[], tuple[Project, list[str]]], failed: Callable[[Failed], None] | None = None
    ) -> None:
        self.open_job = self._threads.files.call(
            work,
            Priority.NOW,
            lambda opened: self._switch_to(*opened),
            failed=failed,
            replaces=self.open_job,
            visible=True,
        )

    def _switch_to(self, project: Project | None, names: list[str]) -> None:
        """Of the sequences with these `names`, it shows the one that was last looked at."""
        old, name = self._session.project, next(iter(names), "")
        if old is project and self._session.name in names:
            name = self._session.name
        elif project and (place := self._preferences.place(project.folder)) and place.sequence in names:
            name = place.sequence
        self._threads.leave_project()
        if old and old is not project:
            self._threads.files.call(old.close, Priority.SAVE)
        self._session.set_project(project, name)
        self._snapshots.select(name)
        self._snapshots.summarize()

    def _show_folder(self) -> None:
        if self._session.project:
            QDesktopServices.openUrl(QUrl.fromLocalFile(self._session.project.folder))
