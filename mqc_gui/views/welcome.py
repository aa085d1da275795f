"""What the window shows when nothing is open."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QHBoxLayout, QLabel, QListWidget, QListWidgetItem, QPushButton, QVBoxLayout, QWidget

from mqc_gui.views.common import tooltip
from mqc_resources import ICON

_PATH = Qt.ItemDataRole.UserRole


class Welcome(QWidget):
    recent_chosen = Signal(object)

    def __init__(self, actions: Sequence[QAction]) -> None:
        super().__init__()
        column = QWidget()
        column.setFixedWidth(560)
        layout = QVBoxLayout(column)
        layout.setSpacing(14)
        logo = QLabel()
        logo.setPixmap(QIcon(str(ICON)).pixmap(72, 72))
        title = QLabel("<h1>mqc-gui</h1>See which flows are bad and why, pick better ones, and export them.")
        title.setWordWrap(True)
        heading = QHBoxLayout()
        heading.addWidget(logo)
        heading.addWidget(title, 1)
        layout.addLayout(heading)
        row = QHBoxLayout()
        self.buttons = [QPushButton(action.iconText()) for action in actions]
        for button, action in zip(self.buttons, actions, strict=True):
            button.setMinimumHeight(38)
            button.clicked.connect(action.trigger)
            row.addWidget(button)
        layout.addLayout(row)
        layout.addWidget(QLabel("Or drop a video, a folder of frames, a data set or a project on this window."))
        self._heading = QLabel("<b>Recent projects</b>")
        self.recent = QListWidget()
        self.recent.setFixedHeight(200)
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.itemClicked.connect(self._choose)
        self.recent.itemActivated.connect(self._choose)
        layout.addWidget(self._heading)
        layout.addWidget(self.recent)
        QVBoxLayout(self).addWidget(column, alignment=Qt.AlignmentFlag.AlignCenter)

    def show_recent(self, projects: Mapping[Path, str]) -> None:
        """Each with its label."""
        self.recent.clear()
        for path, label in projects.items():
            item = QListWidgetItem(label, self.recent)
            item.setData(_PATH, str(path))
            item.setToolTip(tooltip(f"The project is in {path}"))
        for widget in (self._heading, self.recent):
            widget.setVisible(bool(projects))

    def _choose(self, item: QListWidgetItem) -> None:
        self.recent_chosen.emit(Path(item.data(_PATH)))
