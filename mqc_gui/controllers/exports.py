"""The export, and the plot, sheet and video that a user takes away."""

import traceback
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox

from mqc.export.comparison import write_comparison
from mqc.export.layouts import Naming
from mqc.export.names import folder_names
from mqc.export.segmentation import SegmentResult, write_segmentation
from mqc.export.writer import ExportPlan, plan_export, write_export
from mqc.jobs.worker import Priority
from mqc.pick.review import Summary
from mqc.progress import Job
from mqc.project.project import Project
from mqc_gui.controllers.editor import Editor
from mqc_gui.state.places import unused
from mqc_gui.state.preferences import Preferences
from mqc_gui.state.session import Session
from mqc_gui.views.export_dialog import ExportDialog, FinalMapsDialog
from mqc_gui.views.figures import save_image, save_plot
from mqc_gui.views.workspace import Workspace

_ASK_PAST_SECONDS = 60
_ASK_PAST_BYTES = 2e9


class Exporting(QObject):
    def __init__(self, session: Session, editor: Editor, workspace: Workspace, preferences: Preferences) -> None:
        super().__init__(session)
        self._session, self._editor, self._workspace, self._preferences = session, editor, workspace, preferences

    @property
    def busy(self) -> bool:
        return self._session.device.busy("export") or self._session.device.busy("video")

    def may_discard(self, action: str = "leaving this project") -> bool:
        """Asks, if an export is running."""
        if not self.busy:
            return True
        buttons = QMessageBox.StandardButton
        question = f"An export is running, and {action} discards it. Go on?"
        return QMessageBox.question(self._workspace, "Export", question, defaultButton=buttons.No) == buttons.Yes

    def export(self) -> None:
        if finished := self._exportable():
            dialog = ExportDialog(self._workspace, unused(self._suggested("export")), finished, self._session.name)
            dialog.accepted.connect(lambda: self._plan(dialog))
            dialog.open()

    def export_final_maps(self) -> None:
        if finished := self._exportable():
            dialog = FinalMapsDialog(self._workspace, unused(self._suggested("final")), finished, self._session.name)
            dialog.accepted.connect(lambda: self._write_final_maps(dialog))
            dialog.open()

    def save_plot(self) -> None:
        self._ask("Save the plot", "plot.png", ["png", "svg"], lambda path: save_plot(self._workspace.timeline, path))

    def save_sheet(self) -> None:
        grid = self._workspace.candidates
        if grid.frame is None or any(offset not in grid.images for offset in grid.frame.offsets) or not grid.offsets:
            self._session.noticed.emit("This frame's candidates aren't ready yet.")
            return
        sheet = grid.sheet()
        self._ask(
            "Save the candidate sheet", f"frame-{grid.frame.frame}.png", ["png"], lambda path: save_image(sheet, path)
        )

    def save_video(self) -> None:
        session = self._session
        if session.project is None or not self._may_start():
            return
        project, name, desk = session.project.frozen(), session.name, session.device.desk

        def write(path: Path) -> Job[Path]:
            with project.sequence(name) as sequence:
                return (yield from write_comparison(sequence, path, desk.engine.compute))

        def start(path: Path) -> bool:
            session.device.submit(write(path), Priority.SOON, self._tell_saved, slot="video", visible=True)
            return True

        self._ask("Save a before/after video", "before-after.mp4", ["mp4"], start)

    def _may_start(self) -> bool:
        """Another export, or a project that is being opened, would take its place."""
        if self.busy:
            self._session.noticed.emit("An export is running.")
        elif self._session.files.busy("open"):
            self._session.noticed.emit("Another project is being opened.")
        else:
            return True
        return False

    def _exportable(self) -> dict[str, Summary]:
        """The finished sequences. If there are none, or an export is running, the user is told."""
        session, finished = self._session, self._session.finished()
        if not self._may_start():
            return {}
        if not finished:
            session.noticed.emit("Export needs a finished analysis. Let it run, or choose Analyze.")
        return finished

    def _write_final_maps(self, dialog: FinalMapsDialog) -> None:
        session, folder, options = self._session, dialog.target(), dialog.options()
        self._preferences.set("save_folder", str(folder.parent))

        def tell(result: SegmentResult) -> None:
            session.noticed.emit(" ".join([f"Exported the final maps to {result.folder}.", *result.notices[:3]]))
            session.refresh()

        def start(frozen: Project) -> None:
            job = write_segmentation(frozen, folder, options, session.device.desk.engine)
            session.device.submit(job, Priority.LAST, tell, slot="export", visible=True)

        session.after_edits(start)

    def _suggested(self, ending: str) -> Path:
        name = folder_names([self._session.name], Naming.OWN)[self._session.name]
        return Path(self._preferences.text("save_folder", str(Path.home()))) / f"{name}-{ending}"

    def _ask(self, title: str, ending: str, suffixes: list[str], save: Callable[[Path], bool | None]) -> None:
        """`save` returns True if it goes on in the background."""
        dialog = QFileDialog(self._workspace, title, str(self._suggested(ending).with_suffix("")))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setNameFilters([f"{suffix.upper()} (*.{suffix})" for suffix in suffixes])
        dialog.setDefaultSuffix(suffixes[0])
        dialog.filterSelected.connect(lambda text: dialog.setDefaultSuffix(text.split()[0].lower()))

        def chosen(name: str) -> None:
            path = Path(name)
            self._preferences.set("save_folder", str(path.parent))
            try:
                if not save(path):
                    self._tell_saved(path)
            except OSError as error:
                self._session.failed.emit(f"Can't write {path}: {error.strerror}.", traceback.format_exc())

        dialog.fileSelected.connect(chosen)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _tell_saved(self, path: Path) -> None:
        self._session.noticed.emit(f"Saved {path}")

    def _plan(self, dialog: ExportDialog) -> None:
        session = self._session
        if session.project is None:
            return
        folder, options, desk = dialog.target(), dialog.options(), session.device.desk
        self._preferences.set("save_folder", str(folder.parent))
        if names := dialog.to_apply():
            self._editor.apply_all_proposals(names)

        def start(frozen: Project) -> None:
            session.device.call(
                lambda: plan_export(frozen, folder, options, desk.engine.compute, desk.report),
                Priority.SOON,
                lambda plan: self._confirm(frozen, plan),
                slot="export",
                visible=True,
            )

        session.after_edits(start)

    def _confirm(self, project: Project, plan: ExportPlan) -> None:
        if plan.cost.seconds < _ASK_PAST_SECONDS and plan.cost.size < _ASK_PAST_BYTES:
            self._write(project, plan)
            return
        buttons = QMessageBox.StandardButton.Ok | QMessageBox.StandardButton.Cancel
        box = QMessageBox(QMessageBox.Icon.Question, "Export", f"{plan.cost} Go on?", buttons, self._workspace)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.accepted.connect(lambda: self._write(project, plan))
        box.finished.connect(box.deleteLater)
        box.open()

    def _write(self, project: Project, plan: ExportPlan) -> None:
        session = self._session
        message = " ".join([f"Exported {plan.cost.frames:,} frames to {plan.folder}.", *plan.notices[:3]])
        job = write_export(project, plan, session.device.desk.engine.compute)
        session.device.submit(job, Priority.SOON, lambda _: session.noticed.emit(message), slot="export", visible=True)
