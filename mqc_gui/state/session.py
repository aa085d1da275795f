"""The open project, the sequence on show, and its latest snapshot."""

import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from mqc.demo.clip import render_demo
from mqc.errors import CatalogError
from mqc.footage.discover import discover
from mqc.jobs.context import open_input
from mqc.jobs.worker import Failed, Priority
from mqc.pick.review import Summary
from mqc.progress import Result
from mqc.project.catalog import is_project
from mqc.project.project import Project
from mqc.project.recovery import recover
from mqc.project.sequence import OpenSequence
from mqc.view.snapshot import Snapshot, take_snapshot
from mqc_gui.controllers.workers import Runner
from mqc_gui.state.places import default_project, home
from mqc_gui.timers import timer

_REFRESH_MS = 300
# On a long clip a snapshot is slow, and may take only this share of the time.
_REFRESH_SHARE = 0.1


class Session(QObject):
    """`files` reads and saves; `device` runs the models, so that neither waits for the other."""

    opened = Signal()
    selected = Signal()
    loaded = Signal()
    """The first snapshot after a selection or a reload is in."""
    refreshed = Signal()
    summarized = Signal()
    failed = Signal(str, str)
    noticed = Signal(str)
    needs_recovery = Signal(object, object)
    """A project whose project.json is lost or damaged, and its footage if that is what was opened."""

    def __init__(self, parent: QObject, device: str) -> None:
        super().__init__(parent)
        self.files, self.device = Runner(self), Runner(self, device)
        self.project: Project | None = None
        self.name = ""
        self.snapshot: Snapshot | None = None
        self.summaries: dict[str, Summary | str] = {}
        """Each started sequence's figures, or why it failed."""
        self.may_leave: Callable[[], bool] = lambda: True
        """Asked before the open project is left, which stops its jobs."""
        self._loading = False
        self._told: set[str] = set()
        self._refresh_at = 0.0
        self._timer = timer(self, _REFRESH_MS, self._refresh_while_analyzing)
        self._timer.start()
        for runner in (self.files, self.device):
            runner.failed.connect(self.failed)

    def open(self, path: Path, folder: Path | None = None) -> None:
        self._open(lambda: path, folder)

    def open_demo(self, folder: Path | None = None) -> None:
        report = self.files.desk.report
        self._open(lambda: render_demo(home() / "demo", report), folder)

    def recover(self, folder: Path, footage: Path | None) -> None:
        """Restores the project's project.json, and opens it."""
        report, current = self.files.desk.report, self.project
        if current and current.folder == folder.resolve():
            self._adopt(None, "")  # Recovery needs its lock.
            current = None

        def work() -> tuple[Project, str]:
            notices = recover(folder, discover(footage) if footage else [], report)
            project, name = open_input(folder, folder, current)
            project.notices.append(" ".join(notices))
            return project, name

        self.files.call(work, Priority.NOW, lambda opened: self._adopt(*opened), slot="open", visible=True)

    def select(self, name: str) -> None:
        self.name = name
        self.unload()
        self.reload()

    def unload(self) -> None:
        """While frame numbers are about to mean other frames, nothing may be shown or edited."""
        self.files.cancel("snapshot")
        self.snapshot = None
        self.selected.emit()

    def reload(self) -> None:
        """After the footage, its range or the settings changed."""
        self._loading = True
        self.refresh()

    def refresh(self) -> None:
        def timed(sequence: OpenSequence) -> tuple[Snapshot, float]:
            start = time.monotonic()
            return take_snapshot(sequence), time.monotonic() - start

        self.read(timed, Priority.SOON, self._show, slot="snapshot", failed=self._mark_failed, visible=self._loading)

    def read(
        self,
        work: Callable[[OpenSequence], Result],
        priority: Priority,
        done: Callable[[Result], object] | None,
        **options: object,
    ) -> None:
        """Runs `work` on the sequence on show, on the file thread."""
        project, name, desk = self.project, self.name, self.files.desk
        if project:
            self.files.call(lambda: work(desk.sequence(project, name)), priority, done, **options)

    def after_edits(self, start: Callable[[Project], object]) -> None:
        """Gives `start` a frozen reader, once every edit made so far is saved."""
        if self.project:
            self.files.call(self.project.frozen, Priority.SAVE, start)

    def finished(self) -> dict[str, Summary]:
        """The sequences whose analysis is complete, in the project's order."""
        return {
            name: summary
            for name in (self.project.names if self.project else [])
            if isinstance(summary := self.summaries.get(name), Summary) and summary.complete
        }

    def summarize(self) -> None:
        if self.project and len(self.project.names) > 1:
            self.files.submit(
                self.files.desk.summarize(self.project), Priority.BACKGROUND, self.record, slot="summaries"
            )

    def record(self, summaries: dict[str, Summary | str]) -> None:
        self.summaries |= summaries
        self.summarized.emit()

    def close(self) -> None:
        if self.may_leave():
            self._adopt(None, "")

    def shut_down(self) -> None:
        self._timer.stop()
        self.device.cancel()
        for runner in (self.files, self.device):
            runner.shut_down()
        if self.project:
            self.project.close()

    def _open(self, find: Callable[[], Path], folder: Path | None) -> None:
        if not self.may_leave():
            return
        current = self.project
        found: list[Path] = []

        def work() -> tuple[Project, str]:
            found.append(path := find())
            return open_input(path, folder or default_project(path), current)

        def failed(failure: Failed) -> None:
            if failure.kind is CatalogError:
                (path,) = found
                self.needs_recovery.emit(
                    *((path, None) if is_project(path) else (folder or default_project(path), path))
                )

        self.files.call(
            work, Priority.NOW, lambda opened: self._adopt(*opened), failed=failed, slot="open", visible=True
        )

    def _adopt(self, project: Project | None, name: str) -> None:
        old, self.project = self.project, project
        for runner in (self.files, self.device):
            runner.cancel()
            runner.call(runner.desk.close, Priority.SAVE)
        if old and old is not project:
            self.files.call(old.close, Priority.SAVE)
        self.name, self.snapshot, self.summaries = name, None, {}
        self._told.clear()
        self.opened.emit()
        while project and project.notices:
            self.noticed.emit(project.notices.pop())
        self.select(name)
        self.summarize()

    def _show(self, taken: tuple[Snapshot, float]) -> None:
        self.snapshot, seconds = taken
        self._refresh_at = time.monotonic() + min(seconds / _REFRESH_SHARE, 10)
        self.record({self.name: self.snapshot.summary})
        self.refreshed.emit()
        for notice in self.snapshot.notices:
            if notice not in self._told:
                self._told.add(notice)
                self.noticed.emit(notice)
        if self._loading:
            self._loading = False
            self.loaded.emit()

    def _mark_failed(self, failure: Failed) -> None:
        self.unload()
        self.record({self.name: failure.message})

    def _refresh_while_analyzing(self) -> None:
        due = self.snapshot is not None and time.monotonic() > self._refresh_at
        if due and self.device.busy("analysis") and not self.files.busy("snapshot"):
            self.refresh()
