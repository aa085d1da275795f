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


class EvaluationDialog(QDialog):
    save_requested = Signal()
    sweep_requested = Signal()

    def __init__(self, parent: QWidget, evaluation: Evaluation, *, swept: bool) -> None:
        super().__init__(parent)
        self.setWindowTitle("Evaluation")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(1080, 560)
        self.tabs = QTabWidget()
        tables = tables_of(evaluation)
        for table in tables:
            self.tabs.addTab(_page(table), table.title)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.save_button = buttons.addButton("Save the report…", QDialogButtonBox.ButtonRole.ActionRole)
        self.sweep_button = buttons.addButton("Sweep n", QDialogButtonBox.ButtonRole.ActionRole)
        self.sweep_button.setToolTip(tooltip("The paper's Table 1: each policy at n = 0 to 8. It changes no pick."))
        self.sweep_button.setEnabled(bool(evaluation.sequences) and not swept)
        self.save_button.clicked.connect(self.save_requested)
        self.sweep_button.clicked.connect(self.sweep_requested)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.addWidget(self.tabs)
        if notes := evaluation.notes:
            more = [f"The report has {len(notes) - _MOST_NOTES} more notes."] * (len(notes) > _MOST_NOTES)
            layout.addWidget(plain_label("\n".join([*notes[:_MOST_NOTES], *more]), wraps=True))
        layout.addWidget(buttons)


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
