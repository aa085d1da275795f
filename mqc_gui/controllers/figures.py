"""Saving the plot and the candidate sheet."""

import traceback
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from mqc.reference.kinds import REFERENCES
from mqc_gui.controllers.file_chooser import FileChooser
from mqc_gui.state.session import Session
from mqc_gui.views.candidate_sheet import candidate_sheet
from mqc_gui.views.figures import save_image, save_plot
from mqc_gui.views.main_window import MainWindow


class FigureController:
    def __init__(self, window: MainWindow, session: Session, chooser: FileChooser) -> None:
        self._workspace, self._session, self._chooser = window.workspace, session, chooser
        window.on_commands(save_plot=self._save_plot, save_sheet=self._save_sheet)

    def _save_plot(self) -> None:
        self._ask("Save the plot", "plot.png", ["png", "svg"], partial(save_plot, self._workspace.timeline))

    def _save_sheet(self) -> None:
        grid, view = self._workspace.candidates, self._workspace.viewer.view
        frame = grid.frame
        if not (
            frame and view and view.frame == frame.frame and grid.images and grid.images.keys() >= {*frame.offsets}
        ):
            self._session.noticed.emit("This frame's candidates aren't ready yet.")
            return
        sheet = candidate_sheet(grid, view, sequence=self._session.name, reference=REFERENCES[frame.reference].label)
        self._ask("Save the candidate sheet", f"frame-{frame.frame}.png", ["png"], partial(save_image, sheet))

    def _ask(self, title: str, ending: str, suffixes: Sequence[str], write: Callable[[Path], None]) -> None:
        def save(path: Path) -> None:
            try:
                write(path)
                self._session.noticed.emit(f"Saved {path}")
            except OSError as error:
                self._session.failed.emit(f"Can't write {path}: {error.strerror}.", traceback.format_exc())

        self._chooser.save(title, self._chooser.suggest(self._session.name, ending), suffixes, save)
