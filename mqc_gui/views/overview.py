"""The page that shows all of a project's sequences at a glance."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QModelIndex, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QAction, QColor, QImage, QPainter, QPen, QPolygonF, QShowEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from mqc.diagnosis.causes import Cause
from mqc.footage.source import SPLITS
from mqc.project.overview import Overview
from mqc_gui.views import sequence_rows
from mqc_gui.views.common import action_button, fitted, menu_button, plain_label, row_of, tooltip
from mqc_gui.views.sequence_rows import SequenceRow
from mqc_gui.views.tables import Column, Index, RowModel, table_of
from mqc_gui.views.theme import Theme, theme_of

_ROW_HEIGHT = 50
_LOWEST_SCORE = 0.3


def _is_reviewed(row: SequenceRow) -> bool:
    return bool(row.overview and row.overview.reviewed)


_THUMBNAIL = Column[SequenceRow]("", "The first frame.", "0000000000", lambda row: "", lambda row: row.name)
_CURVE = Column[SequenceRow](
    "S-M by frame",
    f"Each frame's score, from {_LOWEST_SCORE} to 1. The dashed line is avgSM. It sorts by the lowest score.",
    "",
    lambda row: "",
    lambda row: min((score for score in row.overview.curve if score is not None), default=2) if row.overview else 2,
)
_REVIEWED = Column[SequenceRow](
    "Reviewed", "Click when you are done with a sequence.", "Reviewed ▲", lambda row: "", _is_reviewed
)
_COLUMNS = (
    *(_THUMBNAIL, sequence_rows.NAME, _CURVE, sequence_rows.FRAMES, sequence_rows.AVG_SM, sequence_rows.GAIN),
    *(sequence_rows.QUALITY, sequence_rows.MASK_QUALITY, sequence_rows.TO_REVIEW, sequence_rows.CAUSE),
    *(sequence_rows.SPLIT, sequence_rows.STATE, _REVIEWED),
)
_FILTERS: dict[str, Callable[[SequenceRow], object]] = {
    "All sequences": lambda row: True,
    "Not reviewed": lambda row: not _is_reviewed(row),
    "Reviewed": _is_reviewed,
    "With frames to review": lambda row: row.overview and row.overview.summary.to_review,
    "With proposals to apply": lambda row: row.overview and row.overview.summary.unapplied,
    "Not analyzed": lambda row: not (row.overview and row.overview.summary.complete),
    "Failed": lambda row: row.problem,
}


class OverviewPage(QWidget):
    opened = Signal(str)
    reviewed = Signal(str, bool)
    analyzed = Signal(list)
    """With the selected sequences' names, as the next three."""
    segmented = Signal(list)
    excluded = Signal(list)
    split = Signal(list, str)

    def __init__(self, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._rows: Sequence[SequenceRow] = ()
        self.search = QLineEdit(placeholderText="Find by name", clearButtonEnabled=True)
        self.search.setMaximumWidth(240)
        self.filter = QComboBox()
        self.filter.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.filter.addItems([*_FILTERS, *(cause.capitalize() for cause in Cause)])
        self.filter.insertSeparator(len(_FILTERS))
        self.filter.setToolTip(tooltip("Which sequences are listed: by state, or by main cause."))
        self.count = plain_label()
        self.model = RowModel(self, _COLUMNS)
        self.table = table_of(self.model, sorted_by=-1)
        self.table.setAlternatingRowColors(True)
        self.table.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        self.table.horizontalHeader().setSectionResizeMode(_COLUMNS.index(_CURVE), QHeaderView.ResizeMode.Stretch)
        pictures = _Pictures(self.model)
        for column in (_THUMBNAIL, _CURVE, _REVIEWED):
            self.table.setItemDelegateForColumn(_COLUMNS.index(column), pictures)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.table.clicked.connect(self._click)
        self.table.doubleClicked.connect(self._open)
        self.table.selectionModel().selectionChanged.connect(self._enable_buttons)
        self.model.modelReset.connect(self._enable_buttons)
        for signal in (self.search.textChanged, self.filter.currentTextChanged):
            signal.connect(self.refresh)
        self.buttons = {name: action_button(actions[name]) for name in ("analyze_all", "segment_all", "apply_all")}
        self.for_selected = {
            "Open": self._button("Open", lambda names: self.opened.emit(names[0])),
            "Analyze": self._button("Analyze", self.analyzed.emit),
            "Segment": self._button("Segment", self.segmented.emit),
            "Exclude": self._button("Exclude or include", self.excluded.emit),
            "Split": menu_button("Split", [QAction(name, self) for name in SPLITS]),
        }
        self.for_selected["Split"].menu().triggered.connect(lambda each: self.split.emit(self.selected(), each.text()))
        hint = plain_label(" Click on Flows or Masks to put the worst first. A double click opens one.", faint=True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(2, 0, 4, 0)
        layout.setSpacing(3)
        layout.addLayout(row_of(self.search, self.filter, self.count, *self.buttons.values(), stretched=self.count))
        layout.addWidget(self.table)
        layout.addLayout(row_of(QLabel("The selected: "), *self.for_selected.values(), hint, stretched=hint))

    def selected(self) -> list[str]:
        return [self.model.rows[index.row()].name for index in self.table.selectionModel().selectedRows()]

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def set_rows(self, rows: Sequence[SequenceRow]) -> None:
        self._rows = rows
        self.search.clear()
        self.filter.setCurrentIndex(0)
        self.refresh()

    def refresh(self) -> None:
        if self.isHidden():
            return
        chosen, text = self.filter.currentText(), self.search.text().casefold()
        keeps = _FILTERS.get(chosen) or (lambda row: row.overview and row.overview.main_cause == chosen.lower())
        scroll, selected = self.table.verticalScrollBar().value(), set(self.selected())
        self.model.set_rows([row for row in self._rows if text in row.name.casefold() and keeps(row)])
        selection, flags = QItemSelection(), QItemSelectionModel.SelectionFlag
        for position in (position for position, row in enumerate(self.model.rows) if row.name in selected):
            selection.select(self.model.index(position, 0), self.model.index(position, 0))
        self.table.selectionModel().select(selection, flags.Select | flags.Rows)
        self.table.verticalScrollBar().setValue(scroll)
        done = sum(map(_is_reviewed, self._rows))
        self.count.setText(f" {len(self.model.rows):,} of {len(self._rows):,} sequences. {done:,} reviewed.")

    def _click(self, index: QModelIndex) -> None:
        row = self.model.rows[index.row()]
        if _COLUMNS[index.column()] is _REVIEWED and row.overview:
            self.reviewed.emit(row.name, not row.overview.reviewed)

    def _open(self, index: QModelIndex) -> None:
        if _COLUMNS[index.column()] is not _REVIEWED:
            self.opened.emit(self.model.rows[index.row()].name)

    def _button(self, text: str, act: Callable[[list[str]], object]) -> QToolButton:
        action = QAction(text, self)
        action.triggered.connect(lambda: act(self.selected()))
        return action_button(action)

    def _enable_buttons(self) -> None:
        for button in self.for_selected.values():
            button.setEnabled(self.table.selectionModel().hasSelection())


class _Pictures(QStyledItemDelegate):
    def __init__(self, model: RowModel[SequenceRow]) -> None:
        super().__init__(model)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if (overview := self._model.rows[index.row()].overview) is None:
            return
        area, theme, column = (
            QRectF(option.rect).adjusted(3, 3, -3, -3),
            theme_of(option.palette),
            _COLUMNS[index.column()],
        )
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        if column is _THUMBNAIL:
            image = _decoded(overview.thumbnail)
            painter.drawImage(fitted(image.width(), image.height(), area), image)
        elif column is _CURVE:
            _draw_curve(painter, area, overview, theme)
        else:
            box = QRectF(area.center() - QPointF(9, 9), area.center() + QPointF(9, 9))
            painter.setPen(QColor(theme.picked if overview.reviewed else theme.faint))
            painter.drawRoundedRect(box, 3, 3)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, "✔" * overview.reviewed)
        painter.restore()


@lru_cache(256)
def _decoded(jpeg: bytes) -> QImage:
    return QImage.fromData(jpeg)


def _draw_curve(painter: QPainter, area: QRectF, overview: Overview, theme: Theme) -> None:
    def height(score: float) -> float:
        return area.bottom() - max(score - _LOWEST_SCORE, 0) / (1 - _LOWEST_SCORE) * area.height()

    if (mean := overview.summary.avg_sm) is None:
        return
    painter.setPen(QPen(QColor(theme.line), 1, Qt.PenStyle.DashLine))
    painter.drawLine(QPointF(area.left(), height(mean)), QPointF(area.right(), height(mean)))
    step = area.width() / max(len(overview.curve) - 1, 1)
    known = [(place, score) for place, score in enumerate(overview.curve) if score is not None]
    painter.setPen(QPen(QColor(theme.adjacent), 1))
    painter.drawPolyline(QPolygonF([QPointF(area.left() + place * step, height(score)) for place, score in known]))
