"""The row under the pictures while objects are being marked."""

from collections.abc import Mapping
from enum import IntEnum

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QColor, QPixmap
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QWidget

from mqc.imaging.render import object_color
from mqc_gui.views.common import action_button, plain_label, tooltip

_HELP = (
    "Click on the object, right-click on what isn't the object, or drag a box round it. "
    "Drag a point or a box's corner to move it, and click on it to remove it. The middle button pans."
)


class Target(IntEnum):
    """What clicks and boxes are for, if not for the object with some number."""

    POINTED_AT = 0
    IGNORED_REGION = -1


class MarkBar(QWidget):
    def __init__(self, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self.objects, self._names = QComboBox(), dict[int, str]()
        self.objects.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.objects.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.objects.setToolTip(tooltip("What clicks and boxes are for. D goes to a new object, and then to the next."))
        self.show_objects({1: ""})
        hint = plain_label("Click: this. Right-click: not this. Drag: a box.")
        hint.setToolTip(tooltip(_HELP))
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(3)
        row.addWidget(self.objects)
        row.addWidget(hint, 1)
        for name in ("object_gone", "remove_marks"):
            row.addWidget(action_button(actions[name]))

    @property
    def target(self) -> int:
        """An object's number, or a `Target`."""
        return int(self.objects.currentData() or Target.POINTED_AT)

    def choose(self, target: int) -> None:
        self.objects.setCurrentIndex(max(self.objects.findData(int(target)), 0))

    def choose_next(self) -> None:
        numbers, current = list(self._names), self.target
        self.choose(numbers[(numbers.index(current) + 1) % len(numbers)] if current in numbers else numbers[-1])

    def show_objects(self, names: Mapping[int, str]) -> None:
        """The last is a new one."""
        if names == self._names or not names:
            return
        self._names, target = dict(names), self.target
        self.objects.clear()
        self.objects.addItem("The object pointed at", int(Target.POINTED_AT))
        for number, name in names.items():
            swatch = QPixmap(12, 12)
            swatch.fill(QColor(object_color(number)))
            is_new = number == list(names)[-1]
            self.objects.addItem(swatch, f"{'New object' if is_new else 'Object'} {number} {name[:20]}".strip(), number)
        self.objects.addItem("A region to ignore", int(Target.IGNORED_REGION))
        self.choose(target)
