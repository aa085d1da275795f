"""What stands beside the frame while its masks are corrected: the tools, the objects and the frames to review."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLabel, QSpinBox, QVBoxLayout, QWidget

from mqc_gui.views.common import action_button, menu_button, plain_label, row_of, tooltip
from mqc_gui.views.object_list import ObjectList

_BUTTONS = (
    *("tool_point", "tool_brush", "tool_eraser", "only_here", "lock", "accept", "exclude", "play"),
    *("new_object", "merge_objects", "remove_object"),
)
_OBJECT_MENU = (
    *("zoom_to_object", "rename_object", "renumber_object", "merge_objects", "split_off", "split_object"),
    *("end_object", "object_gone", "keep_object", "remove_object", "remove_marks", "tool_ignore"),
)


class MaskPanel(QWidget):
    def __init__(self, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        button = self.buttons = {name: action_button(actions[name]) for name in _BUTTONS}
        self.brush_width = QSpinBox(minimum=1, maximum=500, suffix=" px")
        self.brush_width.setToolTip(tooltip("The brush's width, in source pixels. [ and ] change it."))
        self.brush_width.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.brush_width.editingFinished.connect(self.brush_width.clearFocus)
        self.help, self.verdict = plain_label(wraps=True, faint=True), plain_label(wraps=True)
        for label, lines in ((self.help, 3), (self.verdict, 4)):
            label.setAlignment(Qt.AlignmentFlag.AlignTop)
            label.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 2)
        self.objects = ObjectList()
        more = menu_button("More", map(actions.__getitem__, _OBJECT_MENU))
        self.objects.menu_requested.connect(lambda position: more.menu().popup(position))
        layout = self._layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addLayout(row_of(button["tool_point"], button["tool_brush"], button["tool_eraser"], self.brush_width))
        layout.addLayout(row_of(button["only_here"], None, button["lock"]))
        layout.addWidget(self.help)
        layout.addWidget(QLabel("<b>This shot's objects</b>"))
        layout.addWidget(self.objects, 1)
        layout.addLayout(row_of(button["new_object"], button["merge_objects"], button["remove_object"], more))
        layout.addSpacing(6)
        layout.addWidget(self.verdict)
        layout.addLayout(row_of(button["play"], None, button["accept"], button["exclude"]))

    def add_review_list(self, review_list: QWidget) -> None:
        self._layout.addWidget(review_list, 1)
