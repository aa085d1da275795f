"""Exports, one at a time: the flows, the final maps and the before/after video."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from mqc.errors import ExportError
from mqc.export.comparison import write_comparison
from mqc.export.options import ExportOptions, SegmentOptions
from mqc.export.segmentation import SegmentResult, write_segmentation
from mqc.export.update import DESCRIPTION_FILE, MASKS_DESCRIPTION_FILE, earlier_export
from mqc.export.writer import ExportPlan, plan_export, write_export
from mqc.jobs.worker import JobHandle, Priority
from mqc.progress import Job, Result, once
from mqc.project.overview import Overview
from mqc.project.project import Project
from mqc_gui.controllers.editor import Editor
from mqc_gui.controllers.export_state import ExportState
from mqc_gui.controllers.file_chooser import FileChooser
from mqc_gui.controllers.projects import ProjectController
from mqc_gui.controllers.snapshot_loader import SnapshotLoader
from mqc_gui.controllers.threads import Threads
from mqc_gui.state.places import footage_name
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
        self._state = ExportState(window, session, threads, preferences)
        projects.may_leave = self.may_discard
        window.on_commands(
            export=self._export,
            update_export=self._update,
            export_final=self._export_final_maps,
            save_video=self._save_video,
        )

    @property
    def busy(self) -> bool:
        return self._export_job.active or self._video_job.active

    def may_discard(self, action: str = "leaving this project") -> bool:
        """Asks, if an export is running."""
        question = f"An export is running, and {action} discards it. Go on?"
        return not self.busy or user_agrees(self._window, "Export", question)

    def _export(self) -> None:
        if (finished := self._exportable()) and (project := self._session.project):
            folder, repairs = self._suggest(project, DESCRIPTION_FILE, "export"), project.settings.repairs
            dialog = ExportDialog(self._window, folder, finished, self._session.name, repairs=repairs)
            dialog.accepted.connect(lambda: self._editor.set_splits(dialog.changed_splits()))
            dialog.accepted.connect(lambda: self._start(dialog.target(), dialog.options(), dialog.apply.isChecked()))
            dialog.open()

    def _export_final_maps(self) -> None:
        if (finished := self._exportable()) and (project := self._session.project):
            folder = self._suggest(project, MASKS_DESCRIPTION_FILE, "final")
            dialog = FinalMapsDialog(self._window, folder, finished, self._session.name)
            dialog.accepted.connect(lambda: self._start(dialog.target(), dialog.options(), False))
            dialog.open()

    def _update(self) -> None:
        """As it was made, and without a question."""
        if (project := self._session.project) is None:
            return
        last = self._preferences.last_export(project.folder)
        try:
            earlier = earlier_export(last) if last else None
        except (ExportError, OSError) as error:
            self._session.noticed.emit(str(error))
            return
        if earlier is None:
            self._export()
        elif self._may_start():
            applies = self._preferences.export_applies_proposals(project.folder)
            start = partial(self._start, earlier.folder, earlier.options, applies)
            # The last edit may still have to be followed through its shot.
            self._threads.after_edits(lambda _: self._editor.history.queue.when_done(earlier.sequences, start))

    def _start(self, folder: Path, options: ExportOptions | SegmentOptions, applies: bool) -> None:
        self._chooser.remember_saved(folder)
        unapplied = [name for name, each in self._session.finished().items() if applies and each.summary.unapplied]
        self._editor.apply_all_proposals([name for name in unapplied if name in (options.sequences or unapplied)])
        context = self._context

        def tell(project: Project, outcome: ExportPlan | SegmentResult) -> None:
            self._preferences.set_last_export(project.folder, outcome.folder, applies=applies)
            self._session.noticed.emit(" ".join([outcome.outcome, *outcome.notices[:3]]))
            self._state.read()
            self._snapshots.refresh()  # It may have segmented.
            self._snapshots.summarize()

        def write(project: Project, plan: ExportPlan) -> None:
            self._submit(write_export(project, plan, context.engine), Priority.SOON, lambda _: tell(project, plan))

        def ask(project: Project, plan: ExportPlan) -> None:
            if plan.cost.seconds < _ASK_PAST_SECONDS and plan.cost.size < _ASK_PAST_BYTES:
                write(project, plan)
            else:
                confirm(self._window, "Export", f"{plan.cost} Go on?", partial(write, project, plan))

        def start(frozen: Project) -> None:
            if isinstance(options, SegmentOptions):
                self._submit(
                    write_segmentation(frozen, folder, options, context.engine), Priority.LAST, partial(tell, frozen)
                )
            else:
                job = once(lambda: plan_export(frozen, folder, options, context.engine, context.report))
                self._submit(job, Priority.SOON, partial(ask, frozen))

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

    def _exportable(self) -> dict[str, Overview]:
        """The finished sequences. If there are none, or an export is running, the user is told."""
        if not self._may_start():
            return {}
        if not (finished := self._session.finished()):
            self._session.noticed.emit("Export needs a finished analysis. Let it run, or choose Analyze.")
        return finished

    def _suggest(self, project: Project, description: str, ending: str) -> Path:
        """The last export, if it is of this kind. Otherwise a new folder, named after the whole project's footage."""
        if (last := self._preferences.last_export(project.folder)) and (last / description).is_file():
            return last
        return unused(self._chooser.suggest(footage_name(project), ending))
