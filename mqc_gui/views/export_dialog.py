"""Gathers an export's options. It starts nothing."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QWidget,
)

from mqc.errors import ExportError
from mqc.export.layouts import LAYOUTS, LIMS_DATASETS
from mqc.export.options import ExportOptions
from mqc.export.staging import check_target
from mqc.pick.review import Summary
from mqc_gui.places import unused
from mqc_gui.views.common import plain_label

_EXTRAS = {
    "flo": "Write the vectors too, as .flo files",
    "raw": "Raw displacement, not divided by the offset",
    "candidates": "Write every frame's candidates too",
    "adjacent": "Adjacent flows only, as a control set",
}


class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, folder: Path, finished: Mapping[str, Summary], current: str) -> None:
        """`finished` holds the sequences that can be exported."""
        super().__init__(parent)
        self.setWindowTitle("Export")
        self.setMinimumWidth(560)
        self._finished = finished
        self.folder = QLineEdit(str(folder))
        browse = QPushButton("Browse…", autoDefault=False)
        browse.clicked.connect(self._browse)
        place = QHBoxLayout()
        place.addWidget(self.folder)
        place.addWidget(browse)
        self.layouts, self.dataset, self.scope = QComboBox(), QComboBox(), QComboBox()
        self.layouts.addItems(list(LAYOUTS))
        self.dataset.addItems(["from the input", *LIMS_DATASETS])
        self._scopes = [tuple(finished)] + [(current,)] * (current in finished and len(finished) > 1)
        self.scope.addItems(
            [names[0] if len(names) == 1 else f"All {len(names)} finished sequences" for names in self._scopes]
        )
        self.extras = {name: QCheckBox(text) for name, text in _EXTRAS.items()}
        self.apply = QCheckBox()
        self.apply.setChecked(True)
        self.problem = plain_label(wraps=True)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.export_button = self.buttons.addButton("Export", QDialogButtonBox.ButtonRole.AcceptRole)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow("New folder", place)
        for label, widget in (("Sequences", self.scope), ("Layout", self.layouts), ("LIMS data set", self.dataset)):
            form.addRow(label, widget)
        for option in (*self.extras.values(), self.apply):
            form.addRow("", option)
        form.addRow(self.problem)
        form.addRow(self.buttons)
        for signal in (self.folder.textChanged, self.scope.currentIndexChanged, self.layouts.currentIndexChanged):
            signal.connect(self._update)
        self._update()

    def target(self) -> Path:
        return Path.home() / Path(self.folder.text().strip().removeprefix("~/"))

    def options(self) -> ExportOptions:
        return ExportOptions(
            layout=self.layouts.currentText(),
            dataset=self.dataset.currentText() if self.dataset.currentIndex() else None,
            sequences=self._scopes[self.scope.currentIndex()],
            **{name: box.isChecked() for name, box in self.extras.items()},
        )

    def to_apply(self) -> list[str]:
        """The sequences whose proposals the user wants applied first."""
        return [name for name in self.options().sequences if self._finished[name].unapplied and self.apply.isChecked()]

    def _update(self) -> None:
        unapplied = sum(self._finished[name].unapplied for name in self.options().sequences)
        self.apply.setText(f"Apply the {unapplied} unapplied proposal{'s' * (unapplied != 1)} first")
        self.apply.setVisible(unapplied > 0)
        self.dataset.setEnabled(self.layouts.currentText() == "lims")
        try:
            check_target(self.target())
            self.problem.clear()
        except (ExportError, OSError) as error:
            self.problem.setText(str(error))
        self.export_button.setEnabled(not self.problem.text())

    def _browse(self) -> None:
        if picked := QFileDialog.getExistingDirectory(self, "Export into", str(self.target().parent)):
            folder = Path(picked)
            self.folder.setText(str(unused(folder / self.target().name) if any(folder.iterdir()) else folder))
