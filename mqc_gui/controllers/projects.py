"""Asking for footage, masks and projects, and changing what a project points at."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from mqc.footage.discover import VIDEO_SUFFIXES, discover, with_masks
from mqc.footage.imports import imported_flows, imported_maps, with_imports
from mqc.footage.source import Source
from mqc.jobs.worker import Priority
from mqc.pick.records import Reference
from mqc.project.catalog import has_backup
from mqc.project.project import Project
from mqc.project.sequence import OpenSequence
from mqc_gui.controllers.editor import Editor
from mqc_gui.state.preferences import Preferences
from mqc_gui.state.session import Session


class Opening(QObject):
    def __init__(self, window: QWidget, session: Session, editor: Editor, preferences: Preferences) -> None:
        super().__init__(session)
        self._window, self._session, self._editor, self._preferences = window, session, editor, preferences

    def open_video(self) -> None:
        self._ask("Open a video", self._session.open, folder=False)

    def open_folder(self) -> None:
        self._ask("Open a folder of frames, a data set or a project", self._session.open, folder=True)

    def load_masks(self) -> None:
        name = self._session.name

        def load(folder: Path) -> None:
            self._editor.change_catalog(
                "Load masks", lambda project: project.add(with_masks([project.entry(name).source], folder))
            )

        self._ask("Choose the folder of masks", load, folder=True)

    def load_flows(self) -> None:
        self._ask("Choose the folder of .flo or KITTI PNG flows", partial(self._import, "flows"), folder=True)

    def load_maps(self) -> None:
        self._ask("Choose the folder of saliency maps", partial(self._import, "reference_maps"), folder=True)

    def forget_imports(self) -> None:
        name = self._session.name
        self._editor.change_catalog("Stop using the imports", lambda project: project.forget_imports([name]))

    def _import(self, field: str, folder: Path) -> None:
        """Files that don't fit the frames are refused before the project points at them."""
        name = self._session.name

        def check(sequence: OpenSequence) -> Source:
            clip = sequence.clip
            (source,) = with_imports([clip.source], **{field: folder})
            imported = imported_flows if field == "flows" else imported_maps
            imported(getattr(source, field), clip.stems, clip.numbers, clip.source_count)
            return source

        def adopt(source: Source) -> None:
            self._editor.change_catalog(f"Load the {field.replace('_', ' ')}", lambda project: project.add([source]))
            if field == "reference_maps" and self._session.name == name:
                self._editor.set_reference(Reference.IMPORTED)

        self._session.read(check, Priority.NOW, adopt, slot="import")

    def relink(self) -> None:
        if (project := self._session.project) is None:
            return
        name = self._session.name

        def relink(path: Path) -> None:
            def change(project: Project) -> None:
                sources = discover(path)
                project.relink(sources, name if len(sources) == 1 else None)

            self._editor.change_catalog("Relink", change, renumbers=True)

        is_video = project.entry(name).source.path.suffix.lower() in VIDEO_SUFFIXES
        self._ask("Find the footage", relink, folder=not is_video or len(project.names) > 1)

    def offer_recovery(self, folder: Path, footage: Path | None) -> None:
        """It asks first, as someone who has edited project.json would rather correct it."""

        def recover() -> None:
            if footage or has_backup(folder):
                self._session.recover(folder, footage)
            else:
                self._ask(
                    "Choose the folder of the project's footage", partial(self._session.recover, folder), folder=True
                )

        question = f"The project.json of {folder} is lost or damaged. Restore it? Your edits are kept."
        buttons = QMessageBox.StandardButton.Ok | QMessageBox.StandardButton.Cancel
        box = QMessageBox(QMessageBox.Icon.Question, "Recover the project", question, buttons, self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.accepted.connect(recover)
        box.finished.connect(box.deleteLater)
        box.open()

    def show_project(self) -> None:
        if self._session.project:
            QDesktopServices.openUrl(QUrl.fromLocalFile(self._session.project.folder))

    def _ask(self, title: str, use: Callable[[Path], None], *, folder: bool) -> None:
        dialog = QFileDialog(self._window, title, self._preferences.text("open_folder", str(Path.home())))
        dialog.setFileMode(QFileDialog.FileMode.Directory if folder else QFileDialog.FileMode.ExistingFile)
        if not folder:
            dialog.setNameFilters(
                [f"Videos ({' '.join(f'*{suffix}' for suffix in sorted(VIDEO_SUFFIXES))})", "All files (*)"]
            )
            dialog.setOption(QFileDialog.Option.HideNameFilterDetails)

        def chosen(name: str) -> None:
            self._preferences.set("open_folder", str(Path(name).parent))
            use(Path(name))

        dialog.fileSelected.connect(chosen)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
