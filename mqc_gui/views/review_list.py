"""The list of frames to review, of one sequence or of all."""

import heapq
from collections.abc import Mapping, Sequence
from itertools import chain

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QHBoxLayout, QVBoxLayout, QWidget

from mqc.project.review_list import Entry, ListedFrame, State, entries_of, quality_of, to_review
from mqc_gui.views.common import counted, plain_label, tooltip
from mqc_gui.views.tables import Column, RowModel, table_of
from mqc_gui.views.words import CAUSE_HELP, QUALITY_HELP, STATE_HELP

_MOST_OF_OTHERS = 3000


def _quality(entry: Entry) -> float:
    return quality_of(entry.worst)


_COLUMNS: tuple[Column[Entry], ...] = (
    Column(
        "Sequence",
        "The frames' sequence.",
        "Sequence",
        lambda row: row.worst.sequence,
        tip=lambda row: row.worst.sequence,
    ),
    Column(
        "Frames",
        "A run of like frames is one entry.",
        "000–000",
        lambda row: row.span,
        lambda row: row.frames[0],
        tip=lambda row: " ".join(f"{state.capitalize()}: {STATE_HELP[state]}" for state in row.worst.states),
    ),
    Column(
        "Quality",
        f"That of the entry's worst frame. {QUALITY_HELP}",
        "Quality ▲",
        lambda row: "" if row.worst.quality is None else f"{row.worst.quality:.2f}",
        _quality,
    ),
    Column(
        "Cause",
        "What is wrong. For frames that are only flagged, it is measured once their sequence is opened.",
        "",
        lambda row: str(row.worst.cause),
        tip=lambda row: CAUSE_HELP.get(row.worst.cause, ""),
    ),
)


class ReviewList(QWidget):
    frame_clicked = Signal(str, int)
    """With its sequence."""

    def __init__(self) -> None:
        super().__init__()
        self._listed: dict[str, Sequence[ListedFrame]] = {}
        self._others: list[Entry] | None = None
        self._name, self._frame = "", 0
        self._row_of: dict[int, int] = {}
        self._last_row: int | None = None
        self._from_top = self._is_unfinished = False
        self.filter = QComboBox()
        helps: dict[str, str] = {**{each: STATE_HELP[each] for each in State}, **CAUSE_HELP}
        for position, (name, text) in enumerate(helps.items()):
            self.filter.addItem(name.capitalize())
            self.filter.setItemData(position, tooltip(text), Qt.ItemDataRole.ToolTipRole)
        self.filter.insertSeparator(len(State))
        self.filter.setToolTip(tooltip("Which frames are listed: by state, or by cause."))
        self.filter.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.everywhere = QCheckBox("All sequences")
        self.everywhere.setToolTip(tooltip("One list for the whole project. N and P follow its order."))
        self.count = plain_label()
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
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        layout.addLayout(choices)
        layout.addWidget(self.table)
        layout.addWidget(self.count)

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

    def show_unfinished(self, unfinished: bool) -> None:
        """While the sequence on show is being analyzed, an empty list doesn't mean that all is well."""
        self._is_unfinished = unfinished
        self._count()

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
        self.frame_clicked.emit(row.worst.sequence, row.worst.frame)

    def _change_choice(self) -> None:
        self._others = self._last_row = None
        self._from_top = everywhere = self.everywhere.isChecked()
        self.table.setColumnHidden(0, not everywhere)
        self._rebuild()

    def _entries(self, listed: Sequence[ListedFrame]) -> list[Entry]:
        if (chosen := self.filter.currentText().lower()) == State.TO_REVIEW:
            return entries_of(to_review(listed))
        return [Entry([each.frame], each) for each in listed if chosen in each.states or chosen == each.cause]

    def _rebuild(self) -> None:
        scroll = self.table.verticalScrollBar().value()
        if self._others is None:
            others = (rows for name, rows in self._listed.items() if name != self._name and self.everywhere.isChecked())
            self._others = heapq.nsmallest(_MOST_OF_OTHERS, chain.from_iterable(map(self._entries, others)), _quality)
        rows = [*self._others, *self._entries(self._listed.get(self._name, ()))]
        # Ties keep one order, whichever sequence is on show.
        self.model.set_rows(sorted(rows, key=lambda row: (row.worst.sequence, row.frames[0])))
        self.table.verticalScrollBar().setValue(scroll)
        self._count()

    def _count(self) -> None:
        frames, chosen = sum(len(row.frames) for row in self.model.rows), self.filter.currentText().lower()
        count = counted(frames, "frame") if frames else "No frames"
        text = f"{count} to review" if chosen == State.TO_REVIEW else f"{count}: {chosen}"
        self.count.setText(f"{text} so far…" if self._is_unfinished else f"{text}.")

    def _index_rows(self) -> None:
        self._row_of = {
            frame: position
            for position, row in enumerate(self.model.rows)
            if row.worst.sequence == self._name
            for frame in row.frames
        }
        self.show_frame(self._name, self._frame)
