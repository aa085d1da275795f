"""The list of a shot's objects. Those that are chosen in it are what clicks, strokes and commands are for."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from PySide6.QtCore import QPoint, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTreeWidget, QTreeWidgetItem

from mqc.imaging.render import object_color
from mqc_gui.views.common import tooltip

NUMBER, NAME, _FRAMES, _QUALITY = range(4)
_HEADINGS = {
    "No.": ("■■ 000", "Its color and its number."),
    "Name": ("", "Double-click to name it."),
    "Frames": ("0000–000", "The first and the last on which it is seen."),
    "J": ("0.00", "Its masks' expected overlap with the truth, from 0 to 1."),
}


class ObjectRow(NamedTuple):
    number: int
    name: str = ""
    frames: str = ""
    quality: float | None = None


class ObjectList(QTreeWidget):
    renamed = Signal(int, str)
    renumbered = Signal(int, str)
    menu_requested = Signal(QPoint)

    def __init__(self) -> None:
        super().__init__()
        self.setRootIsDecorated(False)
        self.rows: Sequence[ObjectRow] = ()
        self.setHeaderLabels(list(_HEADINGS))
        self.header().setStretchLastSection(False)
        self.header().setMinimumSectionSize(20)
        for column, (sample, meaning) in enumerate(_HEADINGS.values()):
            self.header().resizeSection(column, self.fontMetrics().horizontalAdvance(sample) + 8)
            self.headerItem().setToolTip(column, tooltip(meaning))
        self.header().setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(lambda at: self.menu_requested.emit(self.viewport().mapToGlobal(at)))
        self.itemDoubleClicked.connect(lambda _, column: self.start_editing(NUMBER if column == NUMBER else NAME))
        self.itemChanged.connect(self._report_edit)

    @property
    def chosen(self) -> list[int]:
        return sorted(self.rows[index.row()].number for index in self.selectionModel().selectedRows())

    @property
    def new_number(self) -> int:
        return self.rows[-1].number if self.rows else 1

    def choose(self, numbers: Collection[int]) -> None:
        for position, row in enumerate(self.rows):
            self._item(position).setSelected(row.number in numbers)

    def show_rows(self, rows: Sequence[ObjectRow]) -> None:
        """The last stands for a new object. What a person is typing isn't interrupted."""
        if rows == self.rows or self.state() == QAbstractItemView.State.EditingState:
            return
        chosen, scroll = self.chosen, self.verticalScrollBar().value()
        with QSignalBlocker(self):
            self.clear()
            self.rows = rows
            for number, name, frames, quality in rows:
                item = QTreeWidgetItem(self, [str(number), name, frames, "" if quality is None else f"{quality:.2f}"])
                item.setIcon(NUMBER, _swatch(number))
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            if rows:
                item.setText(NAME, "new object")
                item.setForeground(NAME, self.palette().placeholderText())
            self.choose(chosen)
        self.verticalScrollBar().setValue(scroll)
        self.itemSelectionChanged.emit()

    def start_editing(self, column: int) -> None:
        if (chosen := self.chosen) and chosen[0] != self.new_number:
            self.editItem(self._item([row.number for row in self.rows].index(chosen[0])), column)

    def _report_edit(self, item: QTreeWidgetItem, column: int) -> None:
        """The cell shows the old text until the edit is saved."""
        row, text = self.rows[self.indexOfTopLevelItem(item)], item.text(column)
        with QSignalBlocker(self):
            item.setText(column, row.name if column == NAME else str(row.number))
        (self.renamed if column == NAME else self.renumbered).emit(row.number, text)

    def _item(self, position: int) -> QTreeWidgetItem:
        return self.itemFromIndex(self.model().index(position, 0))


def _swatch(number: int) -> QIcon:
    """Qt would tint it in a chosen row."""
    (square := QPixmap(14, 14)).fill(QColor(object_color(number)))
    (icon := QIcon(square)).addPixmap(square, QIcon.Mode.Selected)
    return icon
