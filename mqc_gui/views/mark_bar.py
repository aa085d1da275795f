"""The row under the pictures while objects are being marked."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QColor, QPixmap
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QWidget

from mqc_gui.views.common import action_button, plain_label, tooltip
from mqc_gui.views.theme import OBJECT_COLORS

_HELP = (
    "Click on the object, right-click on what isn't the object, or drag a box round it. "
    "Drag a point or a box's corner to move it, and click on it to remove it. The middle button pans."
)


class MarkBar(QWidget):
    def __init__(self, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self.objects = QComboBox()
        self.objects.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.objects.setToolTip(tooltip("The object that clicks and boxes are for. D goes to the next."))
        for number, color in enumerate(OBJECT_COLORS, 1):
            swatch = QPixmap(12, 12)
            swatch.fill(QColor(color))
            self.objects.addItem(swatch, f"Object {number}")
        hint = plain_label("Click: this. Right-click: not this. Drag: a box.")
        hint.setToolTip(tooltip(_HELP))
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(3)
        row.addWidget(self.objects)
        row.addWidget(hint, 1)
        for name in ("object_gone", "remove_marks"):
            row.addWidget(action_button(actions[name]))
