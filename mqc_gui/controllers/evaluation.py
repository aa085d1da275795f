"""Evaluating the project in the background, and showing and saving the result."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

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
        self._job = JobHandle[Any]()
        window.on_commands(evaluate=self._evaluate)
        session.opened.connect(self._close_dialogs)

    def _evaluate(self) -> None:
        """The rows that need no model come first. The rest can take minutes."""
        self._close_dialogs()
        self._start(EvaluationOptions(stored_only=True), self._show_quick_rows)

    def _start(self, options: EvaluationOptions, done: Callable[[Evaluation], None]) -> None:
        thread = self._threads.models

        def start(frozen: Project) -> None:
            job = evaluate_project(frozen, options, thread.context.engine)
            # It waits its turn behind the analysis, whose results it needs.
            self._job = thread.submit(job, Priority.LAST, done, replaces=self._job, visible=True)

        self._job.cancel()
        self._job = self._threads.after_edits(start)

    def _show_quick_rows(self, evaluation: Evaluation) -> None:
        dialog = EvaluationDialog(self._window)
        dialog.show_evaluation(evaluation, complete=not evaluation.sequences)
        dialog.sweep_requested.connect(partial(self._complete, dialog, sweep=True))
        dialog.save_requested.connect(
            lambda shown: ask_for_folder(
                dialog, "Choose a folder for the report", Path.home(), partial(self._save, shown)
            )
        )
        dialog.finished.connect(lambda: self._job.cancel())
        dialog.show()
        if evaluation.sequences:
            self._complete(dialog, sweep=False)

    def _complete(self, dialog: EvaluationDialog, *, sweep: bool) -> None:
        self._start(EvaluationOptions(sweep=sweep), partial(dialog.show_evaluation, complete=True, swept=sweep))

    def _save(self, evaluation: Evaluation, folder: Path) -> None:
        def tell(page: Path) -> None:
            self._session.noticed.emit(f"Saved {page}, with CSV and JSON beside it.")

        self._threads.files.call(partial(write_report, [evaluation], folder), Priority.SOON, tell)

    def _close_dialogs(self) -> None:
        for dialog in self._window.findChildren(EvaluationDialog):
            dialog.close()
