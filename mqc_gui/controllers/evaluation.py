"""Evaluating the project in the background, and showing and saving the result."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog, QWidget

from mqc.evaluate.project import evaluate_project
from mqc.evaluate.records import Evaluation, EvaluationOptions
from mqc.evaluate.report import write_report
from mqc.jobs.worker import Priority
from mqc.project.project import Project
from mqc_gui.state.session import Session
from mqc_gui.views.evaluation import EvaluationDialog


class Evaluating(QObject):
    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(session)
        self._window, self._session = window, session
        session.opened.connect(self._close_dialogs)

    def evaluate(self, *, sweep: bool = False) -> None:
        session = self._session

        def start(frozen: Project) -> None:
            job = evaluate_project(frozen, EvaluationOptions(sweep=sweep), session.device.desk.engine)
            # It waits its turn behind the analysis, whose results it needs.
            session.device.submit(job, Priority.LAST, partial(self._show, swept=sweep), slot="evaluate", visible=True)

        self._close_dialogs()
        session.after_edits(start)

    def _show(self, evaluation: Evaluation, *, swept: bool) -> None:
        dialog = EvaluationDialog(self._window, evaluation, swept=swept)
        dialog.sweep_requested.connect(partial(self.evaluate, sweep=True))
        dialog.save_requested.connect(partial(self._ask_for_folder, dialog, evaluation))
        dialog.show()

    def _ask_for_folder(self, parent: QWidget, evaluation: Evaluation) -> None:
        def save(folder: str) -> None:
            def tell(page: Path) -> None:
                self._session.noticed.emit(f"Saved {page}, with CSV and JSON beside it.")

            self._session.files.call(partial(write_report, [evaluation], folder), Priority.SOON, tell)

        chooser = QFileDialog(parent, "Choose a folder for the report", str(Path.home()))
        chooser.setFileMode(QFileDialog.FileMode.Directory)
        chooser.fileSelected.connect(save)
        chooser.finished.connect(chooser.deleteLater)
        chooser.open()

    def _close_dialogs(self) -> None:
        for dialog in self._window.findChildren(EvaluationDialog):
            dialog.close()
