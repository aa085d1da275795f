"""Evaluating the project in the background, and showing and saving the result."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject

from mqc.evaluate.project import evaluate_project
from mqc.evaluate.records import Evaluation, EvaluationOptions
from mqc.evaluate.report import write_report
from mqc.jobs.worker import JobHandle, Priority
from mqc.project.project import Project
from mqc_gui.controllers.threads import Threads
from mqc_gui.state.session import Session
from mqc_gui.views.dialogs import ask_for_folder
from mqc_gui.views.evaluation import EvaluationDialog
from mqc_gui.views.main_window import MainWindow


class EvaluationController(QObject):
    def __init__(self, window: MainWindow, session: Session, threads: Threads) -> None:
        super().__init__(session)
        self._window, self._session, self._threads = window, session, threads
        self._job = JobHandle[Evaluation]()
        window.on_commands(evaluate=self._evaluate)
        session.opened.connect(self._close_dialogs)

    def _evaluate(self, *, sweep: bool = False) -> None:
        thread, show = self._threads.models, partial(self._show, swept=sweep)

        def start(frozen: Project) -> None:
            job = evaluate_project(frozen, EvaluationOptions(sweep=sweep), thread.context.engine)
            # It waits its turn behind the analysis, whose results it needs.
            self._job = thread.submit(job, Priority.LAST, show, replaces=self._job, visible=True)

        self._close_dialogs()
        self._threads.after_edits(start)

    def _show(self, evaluation: Evaluation, *, swept: bool) -> None:
        dialog, save = EvaluationDialog(self._window, evaluation, swept=swept), partial(self._save, evaluation)
        dialog.sweep_requested.connect(partial(self._evaluate, sweep=True))
        dialog.save_requested.connect(
            partial(ask_for_folder, dialog, "Choose a folder for the report", Path.home(), save)
        )
        dialog.show()

    def _save(self, evaluation: Evaluation, folder: Path) -> None:
        def tell(page: Path) -> None:
            self._session.noticed.emit(f"Saved {page}, with CSV and JSON beside it.")

        self._threads.files.call(partial(write_report, [evaluation], folder), Priority.SOON, tell)

    def _close_dialogs(self) -> None:
        for dialog in self._window.findChildren(EvaluationDialog):
            dialog.close()
