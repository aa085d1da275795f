"""Applying what the settings panel asks for. Other models are tried before the project adopts them."""

from functools import partial

from PySide6.QtCore import QObject

from mqc.jobs.service import try_settings
from mqc.jobs.worker import JobHandle, Priority
from mqc.models.registry import Readiness
from mqc.settings import Role, Settings
from mqc_gui.controllers.analysis_queue import AnalysisQueue
from mqc_gui.controllers.history import History
from mqc_gui.controllers.threads import Threads
from mqc_gui.state.session import Session
from mqc_gui.views.main_window import MainWindow


class SettingsController(QObject):
    def __init__(
        self, window: MainWindow, session: Session, threads: Threads, history: History, queue: AnalysisQueue
    ) -> None:
        super().__init__(session)
        self._panel, self._session, self._thread = window.settings, session, threads.models
        self._history, self._queue = history, queue
        self._trial_job = JobHandle[Settings]()
        self._inventory_job = JobHandle[list[Readiness]]()
        self._panel.settings_changed.connect(self._change_settings)
        self._panel.selection_changed.connect(history.change_frames)
        self._panel.device_changed.connect(self._use_device)
        for signal in (queue.models_loaded, session.opened):
            signal.connect(self._take_inventory)
        for signal in (session.selected, session.loaded):
            signal.connect(self._show_settings)

    def _show_settings(self) -> None:
        if project := self._session.project:
            self._panel.show_settings(project.settings, project.entry(self._session.name).selection)

    def _change_settings(self, settings: Settings) -> None:
        if (project := self._session.project) is None:
            return
        if _models_of(settings) == _models_of(project.settings):
            self._adopt(settings)
            return
        self._trial_job = self._thread.call(
            lambda: try_settings(self._thread.context.engine, wanted=settings, current=project.settings),
            Priority.NOW,
            self._adopt,
            failed=lambda _: self._show_settings(),
            replaces=self._trial_job,
            visible=True,
        )

    def _adopt(self, settings: Settings) -> None:
        self._history.change_catalog("Change the settings", lambda project: project.configure(settings))

    def _use_device(self, device: str) -> None:
        self._thread.call(partial(self._thread.context.use_device, device), Priority.SAVE)
        self._queue.reconfigure()

    def _take_inventory(self) -> None:
        if project := self._session.project:
            context = self._thread.context
            self._inventory_job = self._thread.call(
                lambda: context.engine.inventory(project.settings),
                Priority.SOON,
                self._panel.show_states,
                replaces=self._inventory_job,
            )


def _models_of(settings: Settings) -> list[object]:
    return [*map(settings.model, Role), settings.compare_flow, settings.compare_weights]
