"""Joins the choice of a sequence, the overview and the Analyze commands to the analysis queue."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import QObject

from mqc.footage.source import Selection
from mqc.project.edits import Change
from mqc.project.overview import Overview
from mqc.project.review_list import entries_of, to_review
from mqc_gui.controllers.editor import Editor
from mqc_gui.views.actions import Task
from mqc_gui.views.common import counted
from mqc_gui.views.main_window import MainWindow
from mqc_gui.views.sequence_rows import SequenceRows


class SequenceController(QObject):
    def __init__(self, window: MainWindow, editor: Editor) -> None:
        history = editor.history
        session, queue = self._session, self._queue = history.session, history.queue
        super().__init__(session)
        self._window, self._history = window, history
        self._choice, self._page, self._commands = window.task_bar.sequence, window.overview, window.commands
        self._rows = SequenceRows()
        window.on_commands(
            next_sequence=partial(self._step, 1),
            previous_sequence=partial(self._step, -1),
            analyze=self._analyze,
            analyze_all=lambda: queue.start(session.names),
            reviewed=self._toggle_reviewed,
        )
        window.task_changed.connect(partial(history.playhead.play, False))
        self._choice.textActivated.connect(self._select)
        self._page.opened.connect(self._open)
        self._page.analyzed.connect(queue.start)
        self._page.excluded.connect(self._toggle_excluded)
        self._page.split.connect(lambda names, split: editor.set_splits(dict.fromkeys(names, str(split))))
        self._page.reviewed.connect(self._set_reviewed)
        session.opened.connect(self._show_project)
        for signal in (session.selected, session.loaded):
            signal.connect(self._show_current)
        session.summarized.connect(self._record)
        queue.changed.connect(self._show_queue)
        history.playhead.range_changed.connect(self._show_analyze_button)

    def _show_project(self) -> None:
        self._rows = SequenceRows(self._session.names)
        self._page.set_rows(list(self._rows.by_name.values()))

    def _show_current(self) -> None:
        self._choice.setCurrentText(self._session.name)
        self._show_analyze_button()

    def _record(self, outcomes: Mapping[str, Overview | str | None]) -> None:
        self._rows.record(outcomes)
        self._redraw()

    def _show_queue(self) -> None:
        self._rows.set_queue(self._queue.waiting)
        self._redraw()

    def _redraw(self) -> None:
        self._page.refresh()
        self._show_analyze_button()

    def _show_analyze_button(self) -> None:
        snapshot, queue, span = self._session.snapshot, self._queue, self._chosen_range()
        stalled = not queue.waiting and not queue.models_job.active
        unfinished = not (snapshot and snapshot.summary.complete and queue.usable)
        self._window.task_bar.buttons["analyze"].setVisible(stalled and unfinished)
        self._commands["analyze"].setIconText(f"Analyze only these {len(span):,} frames" if span else "Analyze")

    def _chosen_range(self) -> range | None:
        """For a long video that waits to be analyzed."""
        span = self._history.playhead.range
        return span if span and len(span) > 1 and self._queue.awaits_range(self._session.name) else None

    def _analyze(self) -> None:
        name, snapshot = self._session.name, self._session.snapshot
        if (span := self._chosen_range()) and snapshot:
            numbers = snapshot.numbers[span.start : span.stop]
            self._history.change_frames(Selection(start=numbers[0], stop=numbers[-1] + 1, stride=numbers.step))
        self._queue.start([name])

    def _toggle_reviewed(self) -> None:
        if snapshot := self._session.snapshot:
            self._set_reviewed(snapshot.name, not snapshot.overview.reviewed)

    def _set_reviewed(self, name: str, reviewed: bool) -> None:
        self._history.edit(
            f"Mark {name} as {'reviewed' if reviewed else 'not reviewed'}", Change(reviewed=reviewed), name
        )

    def _toggle_excluded(self, names: Sequence[str]) -> None:
        own = {name: each.summary for name in names if (each := self._session.overviews.get(name))}
        excludes = any(each.excluded < each.frames for each in own.values())
        changes = {name: Change(excluded=dict.fromkeys(range(each.frames), excludes)) for name, each in own.items()}
        self._history.edit_each(f"{'Exclude' if excludes else 'Include'} {counted(len(own), 'sequence')}", changes)

    def _open(self, name: str) -> None:
        """At its worst frame."""
        self._window.show_frames()
        overview = self._session.overviews.get(name)
        if entries := entries_of(to_review(overview.listed)) if overview else ():
            self._window.workspace.review_list.frame_clicked.emit(name, entries[0].worst.frame)
        else:
            self._select(name)

    def _select(self, name: str) -> None:
        if self._window.task == Task.OVERVIEW:
            self._window.show_frames()
        if name != self._session.name or self._session.snapshot is None:
            self._history.snapshots.select(name)

    def _step(self, direction: int) -> None:
        if names := self._session.names:
            self._select(names[(names.index(self._session.name) + direction) % len(names)])
