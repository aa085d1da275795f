"""Reading the sequence on show again when its frames, masks or imports change on disk."""

import time

from PySide6.QtCore import QObject

from mqc.jobs.worker import Priority
from mqc_gui.controllers.analysis_queue import AnalysisQueue
from mqc_gui.controllers.snapshot_loader import SnapshotLoader
from mqc_gui.controllers.threads import Threads
from mqc_gui.state.playhead import Playhead
from mqc_gui.state.session import Session
from mqc_gui.timers import timer

_LOOK_MS = 1000
# Looking at a long sequence's files is slow, and may take only this share of the time.
_LOOK_SHARE = 0.02


class FootageWatcher(QObject):
    """Notices footage that changes on disk. It polls, as network file systems report no changes."""

    def __init__(
        self, session: Session, playhead: Playhead, threads: Threads, snapshots: SnapshotLoader, queue: AnalysisQueue
    ) -> None:
        super().__init__(session)
        self._session, self._playhead, self._queue = session, playhead, queue
        self._files, self._snapshots = threads.files, snapshots
        self._look_at = 0.0
        self._resume: tuple[str, int] | None = None
        self._timer = timer(self, _LOOK_MS, self._look)
        self._timer.start()
        session.loaded.connect(self._go_back)

    def stop(self) -> None:
        self._timer.stop()

    def reload(self) -> None:
        """After `Project.notice_changes` has found some."""
        session = self._session
        if session.snapshot:
            self._resume = session.name, self._playhead.frame
        session.noticed.emit(f"The files of {session.name} changed on disk, and are read again.")
        self._snapshots.unload()
        self._queue.reconfigure()

    def _look(self) -> None:
        session, project, name = self._session, self._session.project, self._session.name
        if project is None or self._files.active() or time.monotonic() < self._look_at:
            return

        def look() -> tuple[bool, float]:
            start = time.monotonic()
            return project.notice_changes(name), time.monotonic() - start

        def looked(outcome: tuple[bool, float]) -> None:
            changed, seconds = outcome
            self._look_at = time.monotonic() + seconds / _LOOK_SHARE
            if changed and session.project is project and session.name == name:
                self.reload()

        # A change is reported only once, so this job must never be canceled.
        self._files.call(look, Priority.SAVE, looked)

    def _go_back(self) -> None:
        if self._resume and self._resume[0] == self._session.name:
            self._playhead.go(self._resume[1])
        self._resume = None
