"""Running the LIMS scheme in the background, on one sequence after another."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QObject

from mqc.jobs.worker import JobHandle, Priority
from mqc.project.project import Project
from mqc.project.segments import SegmentedShot, shortfalls
from mqc_gui.controllers.analysis_queue import AnalysisQueue
from mqc_gui.controllers.snapshot_loader import SnapshotLoader
from mqc_gui.controllers.threads import Threads
from mqc_gui.state.session import Session
from mqc_gui.views.main_window import MainWindow


class SegmentationController(QObject):
    def __init__(
        self, window: MainWindow, session: Session, threads: Threads, snapshots: SnapshotLoader, queue: AnalysisQueue
    ) -> None:
        super().__init__(session)
        self._commands, self._session, self._threads = window.commands, session, threads
        self._snapshots, self._queue = snapshots, queue
        self._waiting: list[str] = []
        self._job = JobHandle[Any]()
        """It first waits for the edits to be saved, and then segments."""
        window.on_commands(segment=lambda: self._start([session.name]), segment_all=lambda: self._start(session.names))
        window.overview.segmented.connect(self._start)
        session.opened.connect(self.cancel)
        queue.changed.connect(self._run)

    def cancel(self) -> None:
        self._job.cancel()
        self._waiting = []
        self._show_state()

    def _start(self, names: Sequence[str]) -> None:
        """Those that aren't analyzed yet are analyzed first."""
        finished = self._session.finished()
        if unfinished := [name for name in names if name not in finished]:
            self._queue.start(unfinished)
        self._waiting += [name for name in names if name not in self._waiting]
        self._run()

    def _show_state(self) -> None:
        self._commands["segment"].setIconText("Segmenting…" if self._job.active or self._waiting else "Segment")

    def _run(self) -> None:
        self._show_state()
        ready = [name for name in self._waiting if name not in self._queue.waiting]
        if ready and not self._job.active:
            self._waiting.remove(ready[0])
            self._job = self._threads.after_edits(partial(self._segment, ready[0]))

    def _segment(self, name: str, frozen: Project) -> None:
        thread = self._threads.models
        job, show = thread.context.segment(frozen, name), partial(self._show, name)
        self._job = thread.submit(job, Priority.LAST, show, failed=lambda _: self._run(), visible=True)

    def _show(self, name: str, shots: Sequence[SegmentedShot]) -> None:
        for notice in shortfalls(name, shots):
            self._session.noticed.emit(notice)
        if name == self._session.name:
            self._commands["final_mask"].setChecked(True)
            self._snapshots.refresh()
        else:
            self._snapshots.summarize([name])
        self._run()
