"""What the dialogs that fill a new folder share. They start nothing."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import (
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
from mqc.export.staging import check_target
from mqc_gui.views.common import plain_label


class FolderDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, folder: Path, scopes: Sequence[tuple[str, ...]]) -> None:
        """Each of the `scopes` is a choice of sequences."""
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(560)
        self._scopes = scopes
        self.folder, self.scope = QLineEdit(str(folder)), QComboBox()
        browse = QPushButton("Browse…", autoDefault=False)
        browse.clicked.connect(self._browse)
        place = QHBoxLayout()
        place.addWidget(self.folder)
        place.addWidget(browse)
        self.scope.addItems(
            [names[0] if len(names) == 1 else f"All {len(names)} finished sequences" for names in scopes]
        )
        self.problem = plain_label(wraps=True)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.export_button = self.buttons.addButton("Export", QDialogButtonBox.ButtonRole.AcceptRole)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self._form = QFormLayout(self)
        self._form.addRow("New folder", place)
        self._form.addRow("Sequences", self.scope)
        self._form.addRow(self.problem)
        self._form.addRow(self.buttons)
        self.folder.textChanged.connect(self._check)
        self.finished.connect(self.deleteLater)
        self._check()

    def add_option(self, widget: QWidget, label: str = "") -> None:
        self._form.insertRow(self._form.rowCount() - 2, label, widget)

    def target(self) -> Path:
        return Path.home() / Path(self.folder.text().strip().removeprefix("~/"))

    def sequences(self) -> tuple[str, ...]:
        return self._scopes[self.scope.currentIndex()]

    def _check(self) -> None:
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


def unused(path: Path) -> Path:
    copy = 1
    while (option := path if copy == 1 else path.with_name(f"{path.name}-{copy}")).exists():
        copy += 1
    return option


def scopes_of(finished: Sequence[str], current: str) -> list[tuple[str, ...]]:
    """All of them, and then the one on show."""
    return [tuple(finished)] + [(current,)] * (current in finished and len(finished) > 1)
