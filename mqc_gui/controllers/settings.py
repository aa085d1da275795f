"""Applying what the settings panel asks for. Other models are tried before the project adopts them."""

from functools import partial

from PySide6.QtCore import QObject

from mqc.footage.source import Selection
from mqc.jobs.worker import Priority
from mqc.models.registry import Role
from mqc.settings import Settings
from mqc_gui.controllers.analysis_queue import AnalysisQueue
from mqc_gui.controllers.editor import Editor
from mqc_gui.state.session import Session
from mqc_gui.views.settings_panel import SettingsPanel


class Configuring(QObject):
    def __init__(self, session: Session, editor: Editor, queue: AnalysisQueue, panel: SettingsPanel) -> None:
        super().__init__(session)
        self._session, self._editor, self._queue, self._panel = session, editor, queue, panel
        panel.settings_changed.connect(self._change_settings)
        panel.selection_changed.connect(self._change_selection)
        panel.device_changed.connect(self._use_device)
        for signal in (queue.device_ready, session.opened):
            signal.connect(self._take_inventory)

    def show_settings(self) -> None:
        if project := self._session.project:
            self._panel.show_settings(project.settings, project.entry(self._session.name).selection)

    def _change_settings(self, settings: Settings) -> None:
        session, project = self._session, self._session.project
        if project is None:
            return

        def adopt(settings: Settings) -> None:
            self._editor.change_catalog("Change the settings", lambda project: project.configure(settings))

        if _models_of(settings) == _models_of(project.settings):
            adopt(settings)
            return
        desk, settings = session.device.desk, settings.with_flow_of(project.settings)
        session.device.call(
            lambda: desk.engine.prepare(settings),
            Priority.NOW,
            adopt,
            failed=lambda _: self.show_settings(),
            slot="trial",
            visible=True,
        )

    def _change_selection(self, selection: Selection) -> None:
        name = self._session.name
        self._editor.change_catalog(
            "Change the frames", lambda project: project.add([project.entry(name).source], selection), renumbers=True
        )

    def _use_device(self, device: str) -> None:
        self._session.device.call(partial(self._session.device.desk.use_device, device), Priority.SAVE)
        self._queue.reconfigure()

    def _take_inventory(self) -> None:
        if project := self._session.project:
            desk = self._session.device.desk
            self._session.device.call(
                lambda: desk.engine.inventory(project.settings),
                Priority.SOON,
                self._panel.show_states,
                slot="inventory",
            )


def _models_of(settings: Settings) -> list[object]:
    return [*map(settings.model, Role), settings.compare_flow, settings.compare_weights]
