"""The sidebar of a project's sequences."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHBoxLayout,
    QHeaderView,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from mqc.pick.review import Summary
from mqc_gui.views.common import AVG_SM_HELP, tooltip


class SequenceList(QWidget):
    opened = Signal(str)
    queued = Signal(list)

    def __init__(self) -> None:
        super().__init__()
        self._items: dict[str, QTreeWidgetItem] = {}
        self.tree = QTreeWidget()
        self.tree.setHeaderLabels(["Sequence", "State", "avgSM", "!"])
        self.tree.headerItem().setToolTip(2, tooltip(AVG_SM_HELP))
        self.tree.headerItem().setToolTip(3, "Unresolved frames")
        self.tree.setRootIsDecorated(False)
        self.tree.setUniformRowHeights(True)
        self.tree.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tree.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        header = self.tree.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for column, sample in enumerate(("analyzing", "avgSM", "000"), 1):
            header.resizeSection(column, self.fontMetrics().horizontalAdvance(sample) + 12)
        self.tree.itemClicked.connect(self._click)
        self.queue_selected, self.queue_all = QPushButton("Analyze selected"), QPushButton("Analyze all")
        self.queue_selected.clicked.connect(
            lambda: self.queued.emit([item.text(0) for item in self.tree.selectedItems()])
        )
        self.queue_all.clicked.connect(lambda: self.queued.emit(list(self._items)))
        buttons = QHBoxLayout()
        for button in (self.queue_selected, self.queue_all):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            buttons.addWidget(button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 4, 0, 0)
        layout.addWidget(self.tree)
        layout.addLayout(buttons)

    def set_names(self, names: Sequence[str]) -> None:
        self.tree.clear()
        self._items = {name: QTreeWidgetItem(self.tree, [name]) for name in names}

    def show_current(self, name: str) -> None:
        if name in self._items:
            self.tree.setCurrentItem(self._items[name])

    def show_states(self, summaries: Mapping[str, Summary | str], waiting: Sequence[str]) -> None:
        queued = dict.fromkeys(waiting, "queued") | dict.fromkeys(waiting[:1], "analyzing")
        for name, item in self._items.items():
            summary = summaries.get(name)
            state, mean, unresolved = "failed" if isinstance(summary, str) else "new", "", ""
            if isinstance(summary, Summary) and summary.avg_sm is not None:
                state = "done" if summary.complete else "partial"
                mean, unresolved = f"{summary.avg_sm:.3f}", str(summary.unresolved)
            for column, text in enumerate((queued.get(name, state), mean, unresolved), 1):
                item.setText(column, text)
            item.setToolTip(0, tooltip(f"{name}: {summary or 'not analyzed yet'}"))

    def _click(self, item: QTreeWidgetItem) -> None:
        if len(self.tree.selectedItems()) == 1:
            self.opened.emit(item.text(0))
