"""Choosing the reference."""

from PySide6.QtCore import QObject

from mqc.reference.base import Reference
from mqc.reference.kinds import REFERENCES
from mqc_gui.controllers.editor import Editor
from mqc_gui.state.session import Session
from mqc_gui.views.actions import Task
from mqc_gui.views.main_window import MainWindow


class ReferenceController(QObject):
    def __init__(self, window: MainWindow, session: Session, editor: Editor) -> None:
        super().__init__(session)
        self._window, self._workspace = window, window.workspace
        self._session, self._editor = session, editor
        window.workspace.reference_chosen.connect(self._choose)
        session.refreshed.connect(self._show_reference)

    def _show_reference(self) -> None:
        if self._session.snapshot:
            self._workspace.show_reference(self._session.snapshot.reference)

    def _choose(self, reference: Reference) -> None:
        snapshot = self._session.snapshot
        if snapshot is None or reference == snapshot.reference:
            return
        if reference in snapshot.available_references:
            self._editor.set_reference(reference)
            return
        if reference == Reference.MARKED:
            self._window.set_task(Task.MASKS)
        self._session.noticed.emit(REFERENCES[reference].how_to_add)
        self._show_reference()
