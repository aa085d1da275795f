"""Remembering where the user was in each project, and going back there."""

from PySide6.QtCore import QObject

from mqc_gui.state.playhead import Playhead
from mqc_gui.state.preferences import Place, Preferences
from mqc_gui.state.session import Session
from mqc_gui.views.actions import VIEW_TOGGLES
from mqc_gui.views.main_window import MainWindow


class ResumeController(QObject):
    def __init__(self, window: MainWindow, session: Session, playhead: Playhead, preferences: Preferences) -> None:
        super().__init__(session)
        self._commands, self._session, self._playhead = window.commands, session, playhead
        self._preferences = preferences
        session.leaving.connect(self.save)
        session.opened.connect(self._restore)

    def save(self) -> None:
        session = self._session
        if session.project and session.snapshot:
            checked = [name for name in VIEW_TOGGLES if self._commands[name].isChecked()]
            self._preferences.set_place(session.project.folder, Place(session.name, self._playhead.frame, checked))

    def _restore(self) -> None:
        project = self._session.project
        if project and (place := self._preferences.place(project.folder)):
            for name in VIEW_TOGGLES:
                self._commands[name].setChecked(name in place.toggles)
            self._playhead.go_once_loaded(place.sequence, place.frame)
