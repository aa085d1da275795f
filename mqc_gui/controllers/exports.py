"""Exports, one at a time: the flows, the final maps and the before/after video."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from mqc.export.comparison import write_comparison
from mqc.export.options import Labels
from mqc.export.segmentation import SegmentResult, write_segmentation
from mqc.export.writer import ExportPlan, plan_export, write_export
from mqc.jobs.worker import JobHandle, Priority
from mqc.pick.review import Summary
from mqc.progress import Job, Result, once
from mqc.project.project import Project
from mqc_gui.controllers.editor import Editor
from mqc_gui.controllers.file_chooser import FileChooser
from mqc_gui.controllers.projects import ProjectController
from mqc_gui.controllers.snapshot_loader import SnapshotLoader
from mqc_gui.controllers.threads import Threads
from mqc_gui.state.preferences import Preferences
from mqc_gui.state.session import Session
from mqc_gui.views.dialogs import confirm, user_agrees
from mqc_gui.views.export_dialog import ExportDialog, FinalMapsDialog
from mqc_gui.views.folder_dialog import unused
from mqc_gui.views.main_window import MainWindow

_ASK_PAST_SECONDS = 60
_ASK_PAST_BYTES = 2e9


class ExportController:
    def __init__(
        self,
        window: MainWindow,
        session: Session,
        threads: Threads,
        snapshots: SnapshotLoader,
        editor: Editor,
        chooser: FileChooser,
        projects: ProjectController,
        preferences: Preferences,
    ) -> None:
        self._window, self._session, self._threads, self._snapshots = window, session, threads, snapshots
        self._editor, self._chooser, self._projects = editor, chooser, projects
        self._context, self._preferences = threads.models.context, preferences
        self._export_job = JobHandle[Any]()
        self._video_job = JobHandle[Path]()
        projects.may_leave = self.may_discard
        window.on_commands(export=self._export, export_final=self._export_final_maps, save_video=self._save_video)

    @property
    def busy(self) -> bool:
        return self._export_job.active or self._video_job.active

    def may_discard(self, action: str = "leaving this project") -> bool:
        """Asks, if an export is running."""
        question = f"An export is running, and {action} discards it. Go on?"
        return not self.busy or user_agrees(self._window, "Export", question)

    def _export(self) -> None:
        if (finished := self._exportable()) and (project := self._session.project):
            last = self._preferences.last_export(project.folder)
            folder, repairs = last if last and last.is_dir() else self._new_folder("export"), project.settings.repairs
            dialog = ExportDialog(self._window, folder, finished, self._session.name, repairs=repairs)
            dialog.accepted.connect(lambda: self._plan(dialog))
            dialog.open()

    def _plan(self, dialog: ExportDialog) -> None:
        folder, options, context = dialog.target(), dialog.options(), self._context
        self._chooser.remember_saved(folder)
        if names := dialog.to_apply():
            self._editor.apply_all_proposals(names)

        def start(frozen: Project) -> None:
            job = once(lambda: plan_export(frozen, folder, options, context.engine, context.report))
            self._submit(job, Priority.SOON, partial(self._confirm, frozen))

        self._threads.after_edits(start)

    def _confirm(self, project: Project, plan: ExportPlan) -> None:
        if plan.cost.seconds < _ASK_PAST_SECONDS and plan.cost.size < _ASK_PAST_BYTES:
            self._write(project, plan)
        else:
            confirm(self._window, "Export", f"{plan.cost} Go on?", lambda: self._write(project, plan))

    def _write(self, project: Project, plan: ExportPlan) -> None:
        def tell(_: object) -> None:
            self._preferences.set_last_export(project.folder, plan.folder)
            self._session.noticed.emit(" ".join([plan.outcome, *plan.notices[:3]]))
            if plan.options.labels != Labels.TRUE:
                self._snapshots.refresh()

        self._submit(write_export(project, plan, self._context.engine), Priority.SOON, tell)

    def _export_final_maps(self) -> None:
        if finished := self._exportable():
            dialog = FinalMapsDialog(self._window, self._new_folder("final"), finished, self._session.name)
            dialog.accepted.connect(lambda: self._write_final_maps(dialog))
            dialog.open()

    def _write_final_maps(self, dialog: FinalMapsDialog) -> None:
        folder, options = dialog.target(), dialog.options()
        self._chooser.remember_saved(folder)

        def tell(result: SegmentResult) -> None:
            self._session.noticed.emit(" ".join([f"Exported the final masks to {result.folder}.", *result.notices[:3]]))
            self._snapshots.refresh()

        def start(frozen: Project) -> None:
            self._submit(write_segmentation(frozen, folder, options, self._context.engine), Priority.LAST, tell)

        self._threads.after_edits(start)

    def _save_video(self) -> None:
        session = self._session
        if session.project is None or not self._may_start():
            return
        project, name = session.project.frozen(), session.name

        def write(path: Path) -> Job[Path]:
            with project.sequence(name) as sequence:
                return (yield from write_comparison(sequence, path, self._context.engine))

        def tell(path: Path) -> None:
            session.noticed.emit(f"Saved {path}")

        def start(path: Path) -> None:
            self._video_job = self._threads.models.submit(
                write(path), Priority.SOON, tell, replaces=self._video_job, visible=True
            )

        self._chooser.save("Save a before/after video", self._chooser.suggest(name, "before-after.mp4"), ["mp4"], start)

    def _submit(self, job: Job[Result], priority: Priority, done: Callable[[Result], object]) -> None:
        self._export_job = self._threads.models.submit(job, priority, done, replaces=self._export_job, visible=True)

    def _may_start(self) -> bool:
        """Another export, or a project that is being opened, would take its place."""
        if self.busy:
            self._session.noticed.emit("An export is running.")
        elif self._projects.open_job.active:
            self._session.noticed.emit("Another project is being opened.")
        else:
            return True
        return False

    def _exportable(self) -> dict[str, Summary]:
        """The finished sequences. If there are none, or an export is running, the user is told."""
        if not self._may_start():
            return {}
        if not (finished := self._session.finished()):
            self._session.noticed.emit("Export needs a finished analysis. Let it run, or choose Analyze.")
        return finished

    def _new_folder(self, ending: str) -> Path:
        return unused(self._chooser.suggest(self._session.name, ending))
