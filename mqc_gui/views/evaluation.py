"""An evaluation's tables, one to a tab."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QHeaderView,
    QTabWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from mqc.evaluate.records import Evaluation
from mqc.evaluate.tables import Table, tables_of
from mqc_gui.views.common import plain_label, tooltip

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_MOST_NOTES = 4
_MORE_TO_COME = "These rows are ready. The controls and the final masks' rows follow, unless you close this or cancel."


class EvaluationDialog(QDialog):
    save_requested = Signal(object)
    """With the evaluation on show."""
    sweep_requested = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Evaluation")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(1080, 560)
        self.tabs = QTabWidget()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.save_button = buttons.addButton("Save the report…", QDialogButtonBox.ButtonRole.ActionRole)
        self.sweep_button = buttons.addButton("Sweep n", QDialogButtonBox.ButtonRole.ActionRole)
        self.sweep_button.setToolTip(tooltip("The paper's Table 1: each policy at n = 0 to 8. It changes no pick."))
        self.sweep_button.clicked.connect(self.sweep_requested)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.addWidget(self.tabs)
        self.notes = plain_label(wraps=True)
        layout.addWidget(self.notes)
        layout.addWidget(buttons)
        self.save_button.clicked.connect(lambda: self.save_requested.emit(self._evaluation))

    def show_evaluation(self, evaluation: Evaluation, *, complete: bool, swept: bool = False) -> None:
        """In place of an earlier one, on the same tab."""
        self._evaluation, title = evaluation, self.tabs.tabText(self.tabs.currentIndex())
        while page := self.tabs.widget(0):
            self.tabs.removeTab(0)
            page.deleteLater()
        for position, table in enumerate(tables_of(evaluation)):
            self.tabs.addTab(_page(table), table.title)
            if table.title == title:
                self.tabs.setCurrentIndex(position)
        notes = evaluation.notes
        more = [f"The report has {len(notes) - _MOST_NOTES} more notes."] * (len(notes) > _MOST_NOTES)
        self.notes.setText("\n".join([*notes[:_MOST_NOTES], *more]) if complete else _MORE_TO_COME)
        self.sweep_button.setEnabled(bool(evaluation.sequences) and not swept)


def _page(table: Table) -> QWidget:
    tree = QTreeWidget()
    tree.setRootIsDecorated(False)
    tree.setAlternatingRowColors(True)
    tree.setHeaderLabels(list(table.columns))
    items = [QTreeWidgetItem(tree, list(row)) for row in table.rows]
    bold = tree.font()
    bold.setBold(True)
    for column in range(len(table.columns)):
        for item in (tree.headerItem(), *items) if column >= table.labels else ():
            item.setTextAlignment(column, _RIGHT)
        for position in table.totals:
            items[position].setFont(column, bold)
    tree.header().setStretchLastSection(False)
    tree.header().setMinimumSectionSize(70)
    tree.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    if table.totals:
        tree.scrollToBottom()
    page = QWidget()
    layout = QVBoxLayout(page)
    layout.addWidget(tree)
    layout.addWidget(plain_label(table.note, wraps=True))
    return page
