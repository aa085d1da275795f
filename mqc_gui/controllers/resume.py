"""Remembering where the user was in each project, and going back there."""

from PySide6.QtCore import QObject

from mqc_gui.state.playhead import Playhead
from mqc_gui.state.preferences import Place, Preferences
from mqc_gui.state.session import Session
from mqc_gui.views.actions import VIEW_TOGGLES
from mqc_gui.views.common import counted
from mqc_gui.views.main_window import MainWindow


class ResumeController(QObject):
    def __init__(self, window: MainWindow, session: Session, playhead: Playhead, preferences: Preferences) -> None:
        super().__init__(session)
        self._commands, self._session, self._playhead = window.commands, session, playhead
        self._preferences = preferences
        self._at_first = {name: self._commands[name].isChecked() for name in VIEW_TOGGLES}
        session.leaving.connect(self.save)
        session.opened.connect(self._restore)

    def save(self) -> None:
        session = self._session
        if session.project and session.snapshot:
            changed = [name for name, first in self._at_first.items() if self._commands[name].isChecked() != first]
            self._preferences.set_place(session.project.folder, Place(session.name, self._playhead.frame, changed))
            self._preferences.set_progress(session.project.folder, _left(session), session.snapshot.overview.thumbnail)

    def _restore(self) -> None:
        project = self._session.project
        if project and (place := self._preferences.place(project.folder)):
            for name, first in self._at_first.items():
                self._commands[name].setChecked(first != (name in place.toggles))
            self._playhead.go_once_loaded(place.sequence, place.frame)


def _left(session: Session) -> str:
    to_review = sum(each.summary.to_review for each in session.overviews.values())
    unfinished = len(session.names) - len(session.finished())
    parts = [f"{counted(to_review, 'frame')} to review"] * bool(to_review)
    parts += [f"{counted(unfinished, 'sequence')} to analyze"] * bool(unfinished)
    return ", ".join(parts) or "Nothing is left to review"
