"""Joins the list of sequences and the Analyze commands to the analysis queue."""

from functools import partial

from PySide6.QtCore import QObject

from mqc_gui.controllers.analysis_queue import AnalysisQueue
from mqc_gui.controllers.snapshot_loader import SnapshotLoader
from mqc_gui.state.session import Session
from mqc_gui.views.main_window import MainWindow


class SequenceController(QObject):
    def __init__(self, window: MainWindow, session: Session, snapshots: SnapshotLoader, queue: AnalysisQueue) -> None:
        super().__init__(session)
        self._list, self._analyze_button = window.sequences, window.workspace.buttons["analyze"]
        self._session, self._snapshots, self._queue = session, snapshots, queue
        window.on_commands(
            next_sequence=partial(self._step, 1),
            previous_sequence=partial(self._step, -1),
            analyze=lambda: queue.start([session.name]),
            analyze_all=lambda: queue.start(session.names),
        )
        self._list.opened.connect(self._select)
        self._list.queued.connect(queue.start)
        session.opened.connect(lambda: self._list.set_names(session.names))
        for signal in (session.selected, session.loaded):
            signal.connect(self._show_current)
        for signal in (session.summarized, queue.changed):
            signal.connect(self._show_states)

    def _show_current(self) -> None:
        self._list.show_current(self._session.name)
        self._show_states()

    def _show_states(self) -> None:
        snapshot, queue = self._session.snapshot, self._queue
        self._list.show_states(self._session.summaries, queue.waiting)
        stalled = not queue.waiting and not queue.models_job.active
        unfinished = not (snapshot and snapshot.summary.complete and queue.usable)
        self._analyze_button.setVisible(stalled and unfinished)

    def _select(self, name: str) -> None:
        if name != self._session.name or self._session.snapshot is None:
            self._snapshots.select(name)

    def _step(self, direction: int) -> None:
        if names := self._session.names:
            self._select(names[(names.index(self._session.name) + direction) % len(names)])
