"""The list of flagged frames."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QAbstractItemView, QComboBox, QHeaderView, QTableView, QVBoxLayout, QWidget

from mqc.diagnosis.causes import Cause
from mqc.pick.records import FrameReview
from mqc.view.explain import explain
from mqc.view.snapshot import Snapshot
from mqc_gui.views.common import S_M_HELP, signed, tooltip

Index = QModelIndex | QPersistentModelIndex
_COLUMNS = ("#", "S-M", "Gain", "State", "Cause")
_SHORT_CAUSES = {
    Cause.AT_REST: "at rest",
    Cause.REPEATED: "repeated",
    Cause.TOO_SMALL: "too small",
    Cause.TOO_FAST: "too fast",
    Cause.DOUBTFUL: "reference",
    Cause.TEXTURELESS: "textureless",
}
_FILTERS: dict[str, Callable[[FrameReview], bool]] = {
    "All flagged frames": lambda frame: True,
    "Unresolved": lambda frame: frame.needs_person,
    "Proposal not applied": lambda frame: frame.unapplied,
    "Replaced": lambda frame: frame.replaced,
    "Hand-picked": lambda frame: frame.by_hand,
    "Excluded": lambda frame: frame.excluded,
    "Repair off": lambda frame: frame.repair_off,
}


def _gain(frame: FrameReview) -> float:
    after, before = frame.score_of(frame.preferred_offset), frame.adjacent_score
    return after - before if after is not None and before is not None else 0


def _state(frame: FrameReview) -> str:
    if frame.excluded:
        return "excluded"
    # A small gain is proposed, and still leaves a weak frame unresolved.
    open_mark = " !" if frame.needs_person else ""
    if frame.by_hand or (frame.replaced and not frame.unapplied):
        return f"✔ {signed(frame.pick.offset)}{' you' if frame.by_hand else open_mark}"
    if frame.proposal:
        return f"★ {signed(frame.proposal)}{open_mark}"
    return "…" if frame.missing else "! open" if frame.unresolved else "kept"


class _Model(QAbstractTableModel):
    """It sorts and filters in Python: a proxy would call back into it thousands of times for each sort."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.snapshot: Snapshot | None = None
        self.rows: list[FrameReview] = []
        self.filter = next(iter(_FILTERS))
        self._order = (1, Qt.SortOrder.AscendingOrder)

    def rebuild(self) -> None:
        rows = []
        if snapshot := self.snapshot:
            keeps = _FILTERS.get(self.filter) or (lambda frame: self._cause(frame) == self.filter.lower())
            numbers = snapshot.flagged
            if self.filter in list(_FILTERS)[1:]:  # A frame needn't be flagged to be in one of these states.
                numbers = range(len(snapshot.frames))
            rows = [frame for number in numbers if keeps(frame := snapshot.frames[number])]
        keys: tuple[Callable[[FrameReview], Any], ...] = (
            lambda frame: frame.frame,
            lambda frame: frame.adjacent_score or 0,
            _gain,
            _state,
            self._cause,
        )
        rows.sort(key=keys[self._order[0]], reverse=self._order[1] == Qt.SortOrder.DescendingOrder)
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = (column, order)
        self.rebuild()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        if orientation != Qt.Orientation.Horizontal:
            return None
        if role == Qt.ItemDataRole.ToolTipRole:
            tips = {1: f"The adjacent flow's score. {S_M_HELP}", 3: "★ proposed, ✔ in use, ! unresolved."}
            return tooltip(tips[section]) if section in tips else None
        return _COLUMNS[section] if role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: Index, role: int = 0) -> str | None:
        if role not in (0, 3):  # Display and tooltip; plain numbers keep this hot path fast.
            return None
        frame = self.rows[index.row()]
        diagnosis = self.snapshot.diagnoses.get(frame.frame) if self.snapshot else None
        if role:
            return tooltip(explain(frame, self.snapshot)) if self.snapshot else None
        score = "" if frame.adjacent_score is None else f"{frame.adjacent_score:.2f}"
        gain = f"{_gain(frame):+z.2f}" if _gain(frame) else ""
        cause = _SHORT_CAUSES.get(diagnosis.cause, str(diagnosis.cause)) if diagnosis else ""
        return (str(frame.frame), score, gain, _state(frame), cause)[index.column()]

    def _cause(self, frame: FrameReview) -> str:
        diagnosis = self.snapshot.diagnoses.get(frame.frame) if self.snapshot else None
        return diagnosis.cause if diagnosis else ""


class FlaggedList(QWidget):
    frame_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.model = _Model(self)
        self._frame = 0
        self._row_of: dict[int, int] = {}
        self.filter = QComboBox()
        self.filter.addItems([*_FILTERS, *(cause.capitalize() for cause in Cause)])
        self.filter.insertSeparator(len(_FILTERS))
        self.filter.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.filter.currentTextChanged.connect(self._set_filter)
        self.table = QTableView()
        self.table.setModel(self.model)
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.setShowGrid(False)
        self.table.setWordWrap(False)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        header = self.table.horizontalHeader()
        header.setSortIndicator(1, Qt.SortOrder.AscendingOrder)
        header.setMinimumSectionSize(20)
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        for column, sample in enumerate(("00000", "S-M ▲", "+0.00", "✔ +0 you")):
            header.resizeSection(column, self.fontMetrics().horizontalAdvance(sample) + 9)
        header.setSectionResizeMode(len(_COLUMNS) - 1, QHeaderView.ResizeMode.Stretch)
        self.table.setSortingEnabled(True)
        self.table.clicked.connect(lambda index: self.frame_clicked.emit(self.model.rows[index.row()].frame))
        self.model.modelReset.connect(self._index_rows)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 4, 0, 0)
        layout.addWidget(self.filter)
        layout.addWidget(self.table)

    def show_snapshot(self, snapshot: Snapshot | None) -> None:
        scroll = self.table.verticalScrollBar().value()
        self.model.snapshot = snapshot
        self.model.rebuild()
        self.table.verticalScrollBar().setValue(scroll)

    def show_frame(self, frame: int) -> None:
        self._frame = frame
        if frame in self._row_of:
            self.table.selectRow(self._row_of[frame])
        else:
            self.table.clearSelection()

    def step(self, direction: int) -> None:
        """To the next or previous row, in the list's own order."""
        if rows := self.model.rows:
            row = self._row_of[self._frame] + direction if self._frame in self._row_of else 0
            self.frame_clicked.emit(rows[row % len(rows)].frame)

    def _index_rows(self) -> None:
        self._row_of = {frame.frame: row for row, frame in enumerate(self.model.rows)}
        self.show_frame(self._frame)

    def _set_filter(self, name: str) -> None:
        self.model.filter = name
        self.model.rebuild()
