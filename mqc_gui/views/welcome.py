"""What the window shows when nothing is open."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QAction, QIcon, QImage, QPainter, QPixmap
from PySide6.QtWidgets import QHBoxLayout, QLabel, QListWidget, QListWidgetItem, QPushButton, QVBoxLayout, QWidget

from mqc_gui.views.common import fitted, tooltip
from mqc_resources import ICON

_PATH = Qt.ItemDataRole.UserRole


_PICTURE = QSize(112, 63)


class RecentProject(NamedTuple):
    folder: Path
    label: str
    left: str
    """What is still to do in it."""
    thumbnail: bytes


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
        title = QLabel("<h1>mqc-gui</h1>See which flows and masks are bad and why, fix them, and export the set.")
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
        self.recent.setIconSize(_PICTURE)
        self.recent.setSpacing(4)
        self.recent.setFixedHeight(300)
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.itemClicked.connect(self._choose)
        self.recent.itemActivated.connect(self._choose)
        layout.addWidget(self._heading)
        layout.addWidget(self.recent)
        QVBoxLayout(self).addWidget(column, alignment=Qt.AlignmentFlag.AlignCenter)

    def show_recent(self, projects: Sequence[RecentProject]) -> None:
        self.recent.clear()
        for path, label, left, thumbnail in projects:
            item = QListWidgetItem(_icon(thumbnail), f"{label}\n{left}".strip(), self.recent)
            item.setData(_PATH, str(path))
            item.setToolTip(tooltip(f"The project is in {path}"))
        for widget in (self._heading, self.recent):
            widget.setVisible(bool(projects))

    def _choose(self, item: QListWidgetItem) -> None:
        self.recent_chosen.emit(Path(item.data(_PATH)))


def _icon(jpeg: bytes) -> QIcon:
    """All have one size, so that the names line up."""
    icon, image = QPixmap(_PICTURE), QImage.fromData(jpeg)
    icon.fill(Qt.GlobalColor.black)
    if not image.isNull():
        with QPainter(icon) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(fitted(image.width(), image.height(), QRectF(icon.rect())), image)
    return QIcon(icon)
