"""Small things that several views need."""

import html
from collections.abc import Collection, Iterable

import numpy as np
from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QAction, QImage, QPalette
from PySide6.QtWidgets import QHBoxLayout, QLabel, QLayout, QMenu, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from mqc.imaging.arrays import Map, Picture

_CHECKED_STYLE = """QToolButton {
    background: palette(highlight); color: palette(highlighted-text); border-radius: 3px; padding: 0; }"""


def plain_label(text: str = "", *, wraps: bool = False, faint: bool = False) -> QLabel:
    """Names and messages are users' text, which Qt would otherwise read as HTML. It never widens the window."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(wraps)
    if faint:
        label.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return label


def tooltip(text: str) -> str:
    """Plain text as a tooltip that wraps."""
    return f"<p>{html.escape(text)}</p>"


def signed(offset: int) -> str:
    return f"{offset:+d}".replace("-", "−")


def action_button(action: QAction) -> QToolButton:
    button = QToolButton()
    button.setDefaultAction(action)
    if action.isCheckable():
        # Fusion's own sunken look can hardly be seen on a dark palette.
        button.setFixedSize(button.sizeHint())
        action.toggled.connect(lambda checked: button.setStyleSheet(_CHECKED_STYLE if checked else ""))
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return button


def menu_button(text: str, actions: Iterable[QAction]) -> QToolButton:
    button = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    button.setText(f"{text} ")
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    button.setMenu(QMenu(button))
    button.menu().addActions(list(actions))
    return button


def row_of(*parts: QWidget | None, stretched: QWidget | None = None) -> QHBoxLayout:
    """None is a gap that takes the spare width."""
    row = QHBoxLayout()
    row.setSpacing(3)
    for part in parts:
        row.addStretch() if part is None else row.addWidget(part, int(part is stretched))
    return row


def column_of(*parts: QLayout | QWidget, stretched: Collection[QWidget] = ()) -> QWidget:
    column = QWidget()
    layout = QVBoxLayout(column)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(3)
    for part in parts:
        layout.addWidget(part, int(part in stretched)) if isinstance(part, QWidget) else layout.addLayout(part)
    return column


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def to_image(array: Picture | Map) -> QImage:
    array = np.ascontiguousarray(array)
    layout = QImage.Format.Format_RGB888 if array.ndim == 3 else QImage.Format.Format_Grayscale8
    view = QImage(array.data, array.shape[1], array.shape[0], array.strides[0], layout)
    return view.convertToFormat(QImage.Format.Format_RGB32)


def fitted(width: float, height: float, area: QRectF) -> QRectF:
    """The largest rectangle of those proportions, in the middle of `area`."""
    rectangle = QRectF(area.topLeft(), QSizeF(width, height).scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio))
    rectangle.moveCenter(area.center())
    return rectangle
