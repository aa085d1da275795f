"""Running the LIMS scheme in the background, and saving what it made."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction

from mqc.jobs.worker import Priority
from mqc.project.project import Project
from mqc.project.segments import SegmentedShot, shortfalls
from mqc_gui.controllers.analysis_queue import AnalysisQueue
from mqc_gui.state.session import Session


class Segmenting(QObject):
    def __init__(self, session: Session, queue: AnalysisQueue, actions: Mapping[str, QAction]) -> None:
        super().__init__(session)
        self._session, self._queue, self._actions = session, queue, actions
        self._waiting: list[str] = []
        self._running = False
        session.opened.connect(self.cancel)
        queue.changed.connect(self._run)

    def start(self, names: Sequence[str]) -> None:
        """Those that aren't analyzed yet are analyzed first."""
        finished = self._session.finished()
        if unfinished := [name for name in names if name not in finished]:
            self._queue.start(unfinished)
        self._waiting += [name for name in names if name not in self._waiting]
        self._run()

    def cancel(self) -> None:
        self._session.device.cancel("segment")
        self._waiting, self._running = [], False
        self._show_state()

    def _show_state(self) -> None:
        self._actions["segment"].setIconText("Segmenting…" if self._running or self._waiting else "Segment")

    def _run(self) -> None:
        session = self._session
        self._show_state()
        ready = [name for name in self._waiting if name not in self._queue.waiting]
        if self._running or not ready or session.project is None:
            return
        name, self._running = ready[0], True
        self._waiting.remove(name)

        def submit(frozen: Project) -> None:
            if self._running:
                job, done = session.device.desk.segment(frozen, name), partial(self._show, name)
                session.device.submit(job, Priority.LAST, done, failed=self._go_on, slot="segment", visible=True)

        session.after_edits(submit)

    def _show(self, name: str, shots: Sequence[SegmentedShot]) -> None:
        for notice in shortfalls(name, shots):
            self._session.noticed.emit(notice)
        if name == self._session.name:
            self._actions["final_mask"].setChecked(True)
            self._session.refresh()
        self._go_on()

    def _go_on(self, _: object = None) -> None:
        self._running = False
        self._run()
