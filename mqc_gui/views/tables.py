"""A table of Python rows. It sorts in Python: a proxy would call back thousands of times for each sort."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView, QTableView

from mqc_gui.views.common import tooltip

Row = TypeVar("Row")
Index = QModelIndex | QPersistentModelIndex
# Plain numbers keep the hot path fast.
_DISPLAY, _TOOLTIP = Qt.ItemDataRole.DisplayRole.value, Qt.ItemDataRole.ToolTipRole.value


@dataclass(frozen=True)
class Column(Generic[Row]):
    title: str
    help: str
    sample: str
    """A text as wide as the column should be."""
    text: Callable[[Row], str]
    key: Callable[[Row], Any] | None = None
    """What it sorts by, if not its text."""
    tip: Callable[[Row], str] | None = None


class RowModel(QAbstractTableModel, Generic[Row]):
    def __init__(self, parent: QObject, columns: Sequence[Column[Row]]) -> None:
        super().__init__(parent)
        self.columns = columns
        self.rows: list[Row] = []
        self._order: tuple[int, Qt.SortOrder] | None = None

    def set_rows(self, rows: Sequence[Row]) -> None:
        self.beginResetModel()
        self.rows = list(rows)
        if self._order:
            column, order = self.columns[self._order[0]], self._order[1]
            self.rows.sort(key=column.key or column.text, reverse=order == Qt.SortOrder.DescendingOrder)
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = (column, order) if column >= 0 else None
        self.set_rows(self.rows)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> str | None:
        if orientation != Qt.Orientation.Horizontal or role not in (_DISPLAY, _TOOLTIP):
            return None
        return self.columns[section].title if role == _DISPLAY else tooltip(self.columns[section].help)

    def data(self, index: Index, role: int = _DISPLAY) -> str | None:
        if role not in (_DISPLAY, _TOOLTIP):
            return None
        column, row = self.columns[index.column()], self.rows[index.row()]
        if role == _DISPLAY:
            return column.text(row)
        return tooltip((column.tip and column.tip(row)) or column.help)


def table_of(model: RowModel[Any], *, sorted_by: int | None = None) -> QTableView:
    """`sorted_by` −1 can be sorted, and starts in the rows' own order."""
    table = QTableView()
    table.setModel(model)
    table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 5)
    header = table.horizontalHeader()
    header.setMinimumSectionSize(20)
    header.setHighlightSections(False)
    header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    for position, column in enumerate(model.columns):
        header.resizeSection(position, table.fontMetrics().horizontalAdvance(column.sample) + 10)
    if sorted_by is not None:
        header.setSortIndicator(sorted_by, Qt.SortOrder.AscendingOrder)
        table.setSortingEnabled(True)
    return table
