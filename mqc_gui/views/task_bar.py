"""The row at the window's top: the task, the sequence, and the state of the export."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QMenu, QToolButton, QWidget

from mqc_gui.views.actions import Task
from mqc_gui.views.common import action_button, plain_label, row_of, tooltip


class TaskBar(QWidget):
    def __init__(self, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self.buttons = {
            name: action_button(actions[name]) for name in (*Task, "analyze", "segment", "update_export", "export")
        }
        for task in Task:
            self.buttons[task].setFixedWidth(self.buttons[task].width() + 24)
        export = self.buttons["export"]
        export.setPopupMode(QToolButton.ToolButtonPopupMode.MenuButtonPopup)
        export.setMenu(QMenu(export))
        export.menu().addActions([actions["export"], actions["export_final"]])
        self.sequence = QComboBox(minimumContentsLength=18, maxVisibleItems=25)
        self.sequence.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.sequence.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.sequence.setToolTip(tooltip("The sequence on show. Ctrl+PgDown goes to the next."))
        self.export_state = plain_label()
        self.export_state.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        *left, update, _ = self.buttons.values()
        row = row_of(
            *left[:4], self.sequence, *left[4:], self.export_state, update, export, stretched=self.export_state
        )
        row.insertSpacing(len(Task), 16)
        row.setContentsMargins(2, 1, 4, 1)
        self.setLayout(row)

    def show_sequences(self, names: Sequence[str]) -> None:
        self.sequence.clear()
        self.sequence.addItems(names)
        self.sequence.setVisible(len(names) > 1)

    def show_export(self, text: str, details: str, *, is_outdated: bool) -> None:
        self.export_state.setText(f"{text} ")
        self.export_state.setToolTip(tooltip(details))
        self.buttons["update_export"].setVisible(is_outdated)
