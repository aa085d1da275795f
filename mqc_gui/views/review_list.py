"""The list of frames to review, of one sequence or of all."""

import heapq
from collections.abc import Callable, Mapping, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QHBoxLayout, QVBoxLayout, QWidget

from mqc.diagnosis.causes import Cause
from mqc.project.overview import ListedFrame, State
from mqc_gui.views.common import signed, tooltip
from mqc_gui.views.tables import Column, RowModel, table_of
from mqc_gui.views.words import CAUSE_HELP, S_M_HELP, STATE_HELP

_ANY = "Flagged or proposed"
_MOST_OF_OTHERS = 3000
_SHOWN_FIRST = (State.EXCLUDED, State.HAND_PICKED, State.UNRESOLVED, State.PROPOSED, State.REPLACED, State.FLAGGED)
_SHORT_CAUSES: dict[str, str] = {
    Cause.AT_REST: "at rest",
    Cause.REPEATED: "repeated",
    Cause.TOO_SMALL: "too small",
    Cause.TOO_FAST: "too fast",
    Cause.TEXTURELESS: "textureless",
    Cause.DOUBTFUL: "reference",
}


def _state(row: ListedFrame) -> str:
    return next((state for state in _SHOWN_FIRST if state in row.states), row.states[0])


def _state_tip(row: ListedFrame) -> str:
    states = " ".join(f"{state.capitalize()}: {STATE_HELP[state]}" for state in row.states)
    return states + f" The gain is that of offset {signed(row.offset)}." * bool(row.gain)


def _score(row: ListedFrame) -> float:
    return row.score or 0


_COLUMNS: tuple[Column[ListedFrame], ...] = (
    Column("Sequence", "The frame's sequence.", "Sequence", lambda row: row.sequence, tip=lambda row: row.sequence),
    Column("#", "The frame's number.", "0000", lambda row: str(row.frame), lambda row: row.frame),
    Column(
        "S-M",
        f"The score of the flow to the next frame. {S_M_HELP}",
        "S-M ▲",
        lambda row: "" if row.score is None else f"{row.score:.2f}",
        _score,
    ),
    Column(
        "Gain",
        "How much higher the proposal or your pick scores.",
        "+0.00",
        lambda row: f"{row.gain:+z.2f}" if row.gain else "",
        lambda row: row.gain,
    ),
    Column("State", "What is decided about the frame.", "hand-picked", _state, tip=_state_tip),
    Column(
        "Cause",
        "Why the flow is bad. It is measured for flagged frames, once their sequence is opened.",
        "",
        lambda row: _SHORT_CAUSES.get(row.cause, str(row.cause)),
        tip=lambda row: CAUSE_HELP.get(row.cause, ""),
    ),
)


class FlaggedList(QWidget):
    frame_clicked = Signal(str, int)
    """With its sequence."""

    def __init__(self) -> None:
        super().__init__()
        self._listed: dict[str, Sequence[ListedFrame]] = {}
        self._others: list[ListedFrame] | None = None
        self._name, self._frame = "", 0
        self._row_of: dict[int, int] = {}
        self._last_row: int | None = None
        self._from_top = False
        self.filter = QComboBox()
        helps: dict[str, str] = {
            _ANY: "Every frame that may need a decision.",
            **{each: STATE_HELP[each] for each in State},
            **CAUSE_HELP,
        }
        for position, (name, text) in enumerate(helps.items()):
            self.filter.addItem(name.capitalize())
            self.filter.setItemData(position, tooltip(text), Qt.ItemDataRole.ToolTipRole)
        self.filter.insertSeparator(1 + len(State))
        self.filter.setToolTip(tooltip("Which frames are listed: by state, or by cause."))
        self.filter.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.everywhere = QCheckBox("All sequences")
        self.everywhere.setToolTip(tooltip("One list for the whole project. N and P then follow its order."))
        self.model = RowModel(self, _COLUMNS)
        self.table = table_of(self.model, sorted_by=2)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.hideColumn(0)
        self.table.clicked.connect(lambda index: self._go(index.row()))
        self.model.modelReset.connect(self._index_rows)
        choices = QHBoxLayout()
        choices.addWidget(self.filter, 1)
        choices.addWidget(self.everywhere)
        for choice, signal in (
            (self.filter, self.filter.currentTextChanged),
            (self.everywhere, self.everywhere.toggled),
        ):
            choice.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            signal.connect(self._change_choice)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 4, 0, 0)
        layout.addLayout(choices)
        layout.addWidget(self.table)

    def clear(self, *, several: bool) -> None:
        """For another project, which has `several` sequences or one."""
        self._listed, self._name = {}, ""
        self.everywhere.setVisible(several)
        self.everywhere.setChecked(False)
        self._change_choice()

    def show_listed(self, listed: Mapping[str, Sequence[ListedFrame]]) -> None:
        """Of the sequences that have changed."""
        self._listed |= listed
        if listed.keys() - {self._name}:
            self._others = None
        if self._name in listed or self.everywhere.isChecked():
            self._rebuild()

    def show_frame(self, name: str, frame: int) -> None:
        moves, self._name, self._frame = name != self._name, name, frame
        if moves:
            self._others = self._last_row = None
            self._rebuild()
        elif frame in self._row_of:
            self._last_row = self._row_of[frame]
            self.table.selectRow(self._last_row)
        else:
            self.table.clearSelection()

    def step(self, direction: int) -> None:
        """To the next or previous row, in the list's own order."""
        if not self.model.rows:
            return
        if self._from_top:
            row = 0
        elif self._frame in self._row_of:
            row = self._row_of[self._frame] + direction
        else:  # A decision may have taken the frame off the list, and the next has moved up into its place.
            row = 0 if self._last_row is None else self._last_row - (direction < 0)
        self._go(row % len(self.model.rows))

    def _go(self, position: int) -> None:
        row, self._from_top = self.model.rows[position], False
        self.frame_clicked.emit(row.sequence, row.frame)

    def _change_choice(self) -> None:
        self._others = self._last_row = None
        self._from_top = everywhere = self.everywhere.isChecked()
        # There is room for the sequence or the gain.
        self.table.setColumnHidden(0, not everywhere)
        self.table.setColumnHidden(3, everywhere)
        self._rebuild()

    def _keeps(self) -> Callable[[ListedFrame], bool]:
        chosen = self.filter.currentText().lower()
        if chosen == _ANY.lower():
            return lambda row: State.FLAGGED in row.states or State.PROPOSED in row.states
        return lambda row: chosen in row.states or chosen == row.cause

    def _rebuild(self) -> None:
        keeps, scroll = self._keeps(), self.table.verticalScrollBar().value()
        if self._others is None:
            others = (rows for name, rows in self._listed.items() if name != self._name and self.everywhere.isChecked())
            self._others = heapq.nsmallest(
                _MOST_OF_OTHERS, (row for rows in others for row in rows if keeps(row)), _score
            )
        rows = [*self._others, *filter(keeps, self._listed.get(self._name, ()))]
        if self._others:  # Ties keep one order, whichever sequence is on show.
            rows.sort(key=lambda row: (row.sequence, row.frame))
        self.model.set_rows(rows)
        self.table.verticalScrollBar().setValue(scroll)

    def _index_rows(self) -> None:
        self._row_of = {
            row.frame: position for position, row in enumerate(self.model.rows) if row.sequence == self._name
        }
        self.show_frame(self._name, self._frame)
