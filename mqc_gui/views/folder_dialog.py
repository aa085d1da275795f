"""What the dialogs that fill a folder share. They start nothing."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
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
from mqc.export.options import ExportOptions, SegmentOptions
from mqc.export.splits import is_test_split
from mqc.export.update import description_in, earlier_export
from mqc.project.overview import Overview
from mqc_gui.views.common import plain_label

_WIDTH = 560


class FolderDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, folder: Path, scopes: Sequence[tuple[str, ...]]) -> None:
        """Each of the `scopes` is a choice of sequences."""
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(_WIDTH)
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
        self.problem.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.export_button = self.buttons.addButton("Export", QDialogButtonBox.ButtonRole.AcceptRole)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self._form = QFormLayout(self)
        self._form.addRow("Folder", place)
        self._form.addRow("Sequences", self.scope)
        self._form.addRow(self.problem)
        self._form.addRow(self.buttons)
        self._last_option: QWidget = self.scope
        self._adopted: Path | None = None
        self.setTabOrder(self.folder, browse)
        self.setTabOrder(browse, self.scope)
        self.folder.textChanged.connect(self.check)
        self.finished.connect(self.deleteLater)

    def add_option(self, widget: QWidget, label: str = "") -> None:
        self._form.insertRow(self._form.rowCount() - 2, label, widget)
        if widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
            self.setTabOrder(self._last_option, widget)
            self._last_option = widget

    def target(self) -> Path:
        return Path.home() / Path(self.folder.text().strip().removeprefix("~/"))

    def sequences(self) -> tuple[str, ...]:
        return self._scopes[self.scope.currentIndex()]

    def check(self) -> None:
        try:
            remark, usable = self._check_folder(), True
        except (ExportError, OSError) as error:
            remark, usable = str(error), False
        self.export_button.setEnabled(usable)
        # A form doesn't grow with a wrapped label, and a long path has no place to wrap at.
        metrics, width = self.problem.fontMetrics(), _WIDTH - 30
        words = (metrics.elidedText(word, Qt.TextElideMode.ElideMiddle, width) for word in remark.split(" "))
        self.problem.setText(" ".join(words))
        self.problem.setMinimumHeight(max(self.problem.heightForWidth(width), 0))

    def options(self) -> ExportOptions | SegmentOptions:
        raise NotImplementedError

    def adopt(self, options: ExportOptions | SegmentOptions) -> None:
        """Shows an earlier export's options, if they are of its own kind."""
        raise NotImplementedError

    def _check_folder(self) -> str:
        """Raises ExportError if it can't be used, or else returns what to say of it."""
        earlier = earlier_export(self.target())
        self.export_button.setText("Update" if earlier else "Export")
        if earlier is None:
            return ""
        if self._adopted != earlier.folder:
            self._adopted = earlier.folder
            self.adopt(earlier.options)
        earlier.check(self.options())
        return "This is an earlier export. Only what changed is written, and files that you added or altered stay."

    def _browse(self) -> None:
        if picked := QFileDialog.getExistingDirectory(self, "Export into", str(self.target().parent)):
            folder = Path(picked)
            as_it_is = not any(folder.iterdir()) or description_in(folder)
            self.folder.setText(str(folder if as_it_is else unused(folder / self.target().name)))


def unused(path: Path) -> Path:
    copy = 1
    while (option := path if copy == 1 else path.with_name(f"{path.name}-{copy}")).exists():
        copy += 1
    return option


def scopes_of(finished: Mapping[str, Overview], current: str) -> list[tuple[str, ...]]:
    """All of them, and then the one on show. One that is wholly excluded counts only in a test split."""
    kept = tuple(
        name
        for name, each in finished.items()
        if each.summary.excluded < each.summary.frames or is_test_split(each.split or "")
    )
    return list(dict.fromkeys([kept or tuple(finished), *[(current,)] * (current in finished)]))
