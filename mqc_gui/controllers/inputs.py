"""Changing what a project points at: masks, imported maps and flows, and moved footage."""

from functools import partial
from pathlib import Path

from mqc.footage.discover import VIDEO_SUFFIXES, with_masks
from mqc.footage.imports import imported_flows, imported_maps, with_imports
from mqc.footage.source import Source
from mqc.jobs.worker import JobHandle, Priority
from mqc.project.sequence import OpenSequence
from mqc.reference.base import Reference
from mqc_gui.controllers.editor import Editor
from mqc_gui.controllers.file_chooser import FileChooser
from mqc_gui.controllers.threads import Threads
from mqc_gui.state.session import Session
from mqc_gui.views.main_window import MainWindow


class InputController:
    def __init__(
        self, window: MainWindow, session: Session, threads: Threads, editor: Editor, chooser: FileChooser
    ) -> None:
        self._session, self._threads, self._editor, self._chooser = session, threads, editor, chooser
        self._history = editor.history
        self._check_job = JobHandle[Source]()
        ask = partial(chooser.open, folder=True)
        window.on_commands(
            load_masks=self._load_masks,
            load_maps=partial(ask, "Choose the folder of saliency maps", partial(self._import, "reference_maps")),
            load_flows=partial(ask, "Choose the folder of .flo or KITTI PNG flows", partial(self._import, "flows")),
            forget_imports=self._forget_imports,
            relink=self._relink,
        )

    def _load_masks(self) -> None:
        name = self._session.name

        def load(folder: Path) -> None:
            self._history.change_catalog(
                "Load true masks", lambda project: project.add(with_masks([project.entry(name).source], folder))
            )

        self._chooser.open("Choose the folder of true masks", load, folder=True)

    def _forget_imports(self) -> None:
        name = self._session.name
        self._history.change_catalog("Stop using the imports", lambda project: project.forget_imports([name]))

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
            self._history.change_catalog(f"Load the {field.replace('_', ' ')}", lambda project: project.add([source]))
            if field == "reference_maps" and self._session.name == name:
                self._editor.set_reference(Reference.IMPORTED)

        self._check_job = self._threads.read(check, Priority.NOW, adopt, replaces=self._check_job)

    def _relink(self) -> None:
        if (project := self._session.project) is None:
            return
        name = self._session.name
        is_video = project.entry(name).source.path.suffix.lower() in VIDEO_SUFFIXES
        self._chooser.open("Find the footage", self._history.relink, folder=not is_video or len(project.names) > 1)
