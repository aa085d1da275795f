"""Trying another flow model on a range of frames. Its scores get a curve, and no pick changes."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject

from mqc.jobs.service import try_settings
from mqc.jobs.worker import JobHandle, Priority
from mqc.settings import Settings
from mqc_gui.controllers.history import History
from mqc_gui.controllers.threads import Threads
from mqc_gui.views.flow_trial_dialog import FlowTrialDialog
from mqc_gui.views.main_window import MainWindow

_REACH_WITHOUT_RANGE = 5


class FlowTrialController(QObject):
    def __init__(self, window: MainWindow, history: History, threads: Threads) -> None:
        super().__init__(history.session)
        self._window, self._session, self._history, self._threads = window, history.session, history, threads
        self._job = JobHandle[Any]()
        self._shows_next = False
        window.on_commands(try_flow=self._ask)
        self._session.refreshed.connect(self._show_comparison)

    def _ask(self) -> None:
        playhead, snapshot = self._history.playhead, self._session.snapshot
        if snapshot is None:
            return
        around = slice(max(playhead.frame - _REACH_WITHOUT_RANGE, 0), playhead.frame + _REACH_WITHOUT_RANGE + 1)
        frames = playhead.range or range(len(snapshot.frames))[around]
        dialog = FlowTrialDialog(self._window, frames, snapshot.settings, self._window.settings.states)
        dialog.chosen.connect(partial(self._load, snapshot.name, frames))
        dialog.open()

    def _load(self, name: str, frames: range, model: str, weights: Path | None) -> None:
        if (project := self._session.project) is None:
            return
        settings, thread = project.settings, self._threads.models
        if (model, weights) != (settings.compare_flow, settings.compare_weights):
            settings = settings.changed(compare_flow=model, compare_weights=weights, compare_on_request=True)
        self._job = thread.call(
            lambda: try_settings(thread.context.engine, wanted=settings, current=project.settings),
            Priority.NOW,
            partial(self._adopt, name, frames),
            replaces=self._job,
            visible=True,
        )

    def _adopt(self, name: str, frames: range, settings: Settings) -> None:
        if (project := self._session.project) is None:
            return
        if settings != project.settings:
            self._history.change_catalog(f"Compare with {settings.compare_flow}", lambda each: each.configure(settings))
        thread = self._threads.models

        def start(_: object) -> None:
            job = thread.context.compare(project, name, frames)
            self._job = thread.submit(job, Priority.SOON, lambda _: self._finish(), visible=True)

        self._job = self._threads.after_edits(start)

    def _finish(self) -> None:
        self._shows_next = True
        self._history.snapshots.refresh()

    def _show_comparison(self) -> None:
        if self._shows_next:
            self._shows_next = False
            self._window.commands["compare"].setChecked(True)
