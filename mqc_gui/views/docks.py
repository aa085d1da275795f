"""The side panels, and remembering where the user put things."""

from typing import Protocol

from PySide6.QtCore import QByteArray, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDockWidget, QMainWindow, QScrollArea, QWidget

from mqc_gui.views.workspace import Workspace

_WIDTH = 300


class LayoutStore(Protocol):
    def layout(self, key: str) -> QByteArray: ...

    def set_layout(self, key: str, value: QByteArray) -> None: ...


class Docks:
    def __init__(
        self,
        window: QMainWindow,
        workspace: Workspace,
        layouts: LayoutStore,
        *,
        sequences: QWidget,
        review_list: QWidget,
        settings: QWidget,
    ) -> None:
        self._window, self._layouts = window, layouts
        self._splitters = {"rows": workspace.rows, "columns": workspace.columns}
        self._shown = False
        scroll = QScrollArea(widgetResizable=True)
        scroll.setWidget(settings)
        self._sequences = self._add("Sequences", sequences)
        self._review = self._add("Flagged frames", review_list)  # Saved layouts know it by this name.
        self._review.setWindowTitle("Frames to review")
        self._settings = self._add("Settings", scroll)
        self._all = (self._sequences, self._review, self._settings)
        window.tabifyDockWidget(self._review, self._settings)
        window.resizeDocks([self._review], [_WIDTH], Qt.Orientation.Horizontal)
        window.restoreGeometry(layouts.layout("window"))
        for name, splitter in self._splitters.items():
            splitter.restoreState(layouts.layout(name))

    def toggles(self) -> list[QAction]:
        return [dock.toggleViewAction() for dock in self._all]

    def show_for(self, sequences: int) -> None:
        """With no sequence there is no project, and no panel."""
        if not sequences:
            self.save()
        if not sequences or not self._shown:
            for dock in self._all:
                dock.setVisible(sequences > 0)
        arranged = True
        if sequences and not self._shown:
            self._review.raise_()
            arranged = self._window.restoreState(self._layouts.layout("docks"))
        appears = sequences > 1 and (self._sequences.isHidden() or not arranged)
        self._sequences.setVisible(sequences > 1)
        if appears:
            # The docks have no size to share until the layout has run.
            QTimer.singleShot(0, self._window, lambda: self._share_height(self._review))
        self._shown = sequences > 0

    def show_settings(self) -> None:
        self._settings.show()
        self._settings.raise_()
        if self._sequences.isVisible() and self._settings.height() < self._sequences.height():
            self._share_height(self._settings)

    def save(self) -> None:
        self._layouts.set_layout("window", self._window.saveGeometry())
        if self._shown:
            self._layouts.set_layout("docks", self._window.saveState())
            for name, splitter in self._splitters.items():
                self._layouts.set_layout(name, splitter.saveState())

    def _share_height(self, lower: QDockWidget) -> None:
        heights = [self._window.height() * share // 5 for share in (2, 3)]
        self._window.resizeDocks([self._sequences, lower], heights, Qt.Orientation.Vertical)

    def _add(self, title: str, widget: QWidget) -> QDockWidget:
        dock = QDockWidget(title, self._window)
        dock.setObjectName(title)
        dock.setWidget(widget)
        dock.setMinimumWidth(_WIDTH)
        self._window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, dock)
        return dock
