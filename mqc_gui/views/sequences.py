"""The sidebar of a project's sequences."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractItemView, QHBoxLayout, QHeaderView, QToolButton, QVBoxLayout, QWidget

from mqc_gui.views import sequence_rows
from mqc_gui.views.common import action_button, tooltip
from mqc_gui.views.sequence_rows import SequenceRow
from mqc_gui.views.tables import RowModel, table_of


class SequenceList(QWidget):
    opened = Signal(str)
    queued = Signal(list)

    def __init__(self, overview: QAction, analyze_all: QAction) -> None:
        super().__init__()
        self._row_of: dict[str, int] = {}
        self.model = RowModel(
            self, (sequence_rows.NAME, sequence_rows.STATE, replace(sequence_rows.AVG_SM, sample="avgSM"))
        )
        self.table = table_of(self.model)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.table.clicked.connect(self._click)
        self.overview, self.queue_all = action_button(overview), action_button(analyze_all)
        self.queue_selected = QToolButton()
        self.queue_selected.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.queue_selected.setText("Analyze selected")
        self.queue_selected.setToolTip(tooltip("Ctrl+click or Shift+click selects several sequences."))
        self.queue_selected.clicked.connect(lambda: self.queued.emit(self._selected()))
        buttons = QHBoxLayout()
        buttons.setSpacing(3)
        for button in (self.overview, self.queue_selected, self.queue_all):
            buttons.addWidget(button)
        buttons.addStretch()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 4, 0, 0)
        layout.addWidget(self.table)
        layout.addLayout(buttons)

    def set_rows(self, rows: Sequence[SequenceRow]) -> None:
        self._row_of = {row.name: position for position, row in enumerate(rows)}
        self.model.set_rows(rows)

    def show_current(self, name: str) -> None:
        if name in self._row_of:
            self.table.setCurrentIndex(self.model.index(self._row_of[name], 0))

    def _selected(self) -> list[str]:
        return [self.model.rows[index.row()].name for index in self.table.selectionModel().selectedRows()]

    def _click(self, index: QModelIndex) -> None:
        if len(self._selected()) == 1:
            self.opened.emit(self.model.rows[index.row()].name)
