"""Many frames at once, to look over, select and decide on together."""

from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from PySide6.QtCore import QModelIndex, QPoint, QRectF, QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QAction, QColor, QImage, QPainter, QPen
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QLabel,
    QListView,
    QSlider,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QVBoxLayout,
    QWidget,
)

from mqc.imaging.geometry import Size
from mqc.project.review_list import State
from mqc.view.thumbnails import Subject
from mqc_gui.views.common import action_button, counted, fitted, plain_label, row_of
from mqc_gui.views.tables import Index
from mqc_gui.views.theme import theme_of

_WIDTHS, _FIRST_WIDTH = (80, 320), 128
_HINT = "Drag, Shift+click or Ctrl+A selects many. A double click opens a frame."


class Scope(StrEnum):
    SEQUENCE = "This sequence"
    TO_REVIEW = "All frames to review"


class Cell(NamedTuple):
    sequence: str
    frame: int
    quality: float | None
    state: str
    """The one that matters most, if it has any."""


class ContactSheet(QWidget):
    chosen = Signal()
    """Other frames, or other pictures of them."""
    opened = Signal(object)
    scrolled = Signal()

    def __init__(self, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self.cells: Sequence[Cell] = ()
        self.picture_of: Callable[[Cell], QImage | None] = lambda _: None
        self._shape = Size(16, 9)
        self.scope, self.subject, self.order = QComboBox(), QComboBox(), QComboBox()
        for box, items in ((self.scope, Scope), (self.subject, Subject), (self.order, ("in order", "worst first"))):
            box.addItems(list(items))
            box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            box.currentIndexChanged.connect(self.chosen)
        self.zoom = QSlider(Qt.Orientation.Horizontal)
        self.zoom.setRange(*_WIDTHS)
        self.zoom.setValue(_FIRST_WIDTH)
        self.zoom.setFixedWidth(100)
        self.zoom.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.zoom.valueChanged.connect(self._resize_cells)
        # Its rows are blank. A model in Python would be called back for each of 20,000 rows at every layout.
        self._model = QStringListModel(self)
        self.grid = QListView(flow=QListView.Flow.LeftToRight, isWrapping=True, uniformItemSizes=True)
        self.grid.setResizeMode(QListView.ResizeMode.Adjust)
        self.grid.setSelectionRectVisible(True)
        self.grid.setModel(self._model)
        self.grid.setItemDelegate(_CellPainter(self))
        self.grid.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.grid.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.grid.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.grid.doubleClicked.connect(self._open)
        self.grid.selectionModel().selectionChanged.connect(self._count)
        self.grid.verticalScrollBar().valueChanged.connect(self.scrolled)
        self.grid.verticalScrollBar().rangeChanged.connect(self.scrolled)
        self.setFocusProxy(self.grid)
        self.count = plain_label(faint=True)
        self.buttons = {name: action_button(actions[name]) for name in ("accept", "exclude", "lock")}
        choices = self.scope, self.subject, self.order, QLabel(" Size"), self.zoom
        layout = QVBoxLayout(self)
        layout.setContentsMargins(2, 0, 4, 0)
        layout.setSpacing(3)
        layout.addLayout(row_of(*choices, self.count, *self.buttons.values(), stretched=self.count))
        layout.addWidget(self.grid)
        self._resize_cells()

    def choices(self) -> tuple[Scope, Subject]:
        return Scope(self.scope.currentText()), Subject(self.subject.currentText())

    def show_cells(self, cells: Sequence[Cell], shape: Size) -> None:
        """In the frames' own order. The selection stays for as long as the same frames are in the same places."""
        if self.order.currentIndex():
            cells = sorted(cells, key=lambda cell: 2 if cell.quality is None else cell.quality)
        same = [each[:2] for each in cells] == [each[:2] for each in self.cells]
        self.cells, self._shape = cells, shape
        if not same:
            self._model.setStringList([""] * len(cells))
        self._resize_cells()
        self._count()
        self.grid.viewport().update()

    def selected(self) -> list[Cell]:
        return [self.cells[row] for rows in self._selected_rows() for row in rows]

    def in_view(self) -> Sequence[Cell]:
        """With a row to spare."""
        cell, view = self.grid.gridSize(), self.grid.viewport().size()
        first = max(self.grid.indexAt(QPoint(2, 2)).row(), 0)
        return self.cells[first : first + view.width() // cell.width() * (view.height() // cell.height() + 3)]

    def _selected_rows(self) -> list[range]:
        selection = self.grid.selectionModel().selection()
        return [range(each.top(), each.bottom() + 1) for each in map(selection.at, range(selection.size()))]

    def _resize_cells(self) -> None:
        width = self.zoom.value()
        height = min(width * self._shape.height // self._shape.width, width)
        if (size := QSize(width, height + self.fontMetrics().height() + 2)) != self.grid.gridSize():
            self.grid.setGridSize(size)
            self.grid.verticalScrollBar().setSingleStep(size.height() // 3)

    def _count(self) -> None:
        selected = sum(map(len, self._selected_rows()))
        self.count.setText(f" {counted(len(self.cells), 'frame')}, {selected:,} selected. {_HINT}")

    def _open(self, index: QModelIndex) -> None:
        self.opened.emit(self.cells[index.row()])


class _CellPainter(QStyledItemDelegate):
    def __init__(self, sheet: ContactSheet) -> None:
        super().__init__(sheet)
        self._sheet = sheet

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._sheet.grid.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        cell, theme = self._sheet.cells[index.row()], theme_of(option.palette)
        is_selected, whole = bool(option.state & QStyle.StateFlag.State_Selected), QRectF(option.rect)
        area = whole.adjusted(2, 2, -2, -option.fontMetrics.height())
        painter.save()
        painter.fillRect(whole, QColor(theme.adjacent if is_selected else theme.base))
        if picture := self._sheet.picture_of(cell):
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setOpacity(0.3 if cell.state == State.EXCLUDED else 1)
            painter.drawImage(fitted(picture.width(), picture.height(), area), picture)
            painter.setOpacity(1)
        else:
            painter.fillRect(area, QColor(theme.window))
        if needs_review := cell.state == State.TO_REVIEW:
            painter.setPen(QPen(QColor(theme.alarm), 2))
            painter.drawRect(area)
        painter.setPen(QColor(theme.base if is_selected else theme.alarm if needs_review else theme.faint))
        figure = "" if cell.quality is None else f"{cell.quality:.2f}"
        name = f"{cell.sequence} " * (self._sheet.choices()[0] == Scope.TO_REVIEW) + str(cell.frame)
        text = " · ".join(filter(None, (name, figure if needs_review else cell.state or figure)))
        line = QRectF(area.left(), area.bottom(), area.width(), whole.bottom() - area.bottom())
        text = option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideLeft, int(line.width()))
        painter.drawText(line, Qt.AlignmentFlag.AlignCenter, text)
        painter.restore()
