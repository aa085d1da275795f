"""Standard questions and file dialogs. Those that take a callback return at once."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QInputDialog, QMessageBox, QWidget

from mqc.footage.discover import VIDEO_SUFFIXES

_BUTTONS = QMessageBox.StandardButton


def ask_for_folder(parent: QWidget, title: str, start: Path, use: Callable[[Path], object]) -> None:
    dialog = _file_dialog(parent, title, start, use)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    _open(dialog)


def ask_for_video(parent: QWidget, title: str, start: Path, use: Callable[[Path], object]) -> None:
    dialog = _file_dialog(parent, title, start, use)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.setNameFilters([f"Videos ({' '.join(f'*{suffix}' for suffix in sorted(VIDEO_SUFFIXES))})", "All files (*)"])
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
    _open(dialog)


def ask_where_to_save(
    parent: QWidget, title: str, suggestion: Path, suffixes: Sequence[str], use: Callable[[Path], object]
) -> None:
    dialog = _file_dialog(parent, title, suggestion.with_suffix(""), use)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters([f"{suffix.upper()} (*.{suffix})" for suffix in suffixes])
    dialog.setDefaultSuffix(suffixes[0])
    dialog.filterSelected.connect(lambda text: dialog.setDefaultSuffix(text.split()[0].lower()))
    _open(dialog)


def ask_for_number(parent: QWidget, question: str, value: float, use: Callable[[float], object]) -> None:
    dialog = QInputDialog(parent)
    dialog.setLabelText(question)
    dialog.setDoubleRange(0.1, 999)
    dialog.setDoubleValue(value)
    dialog.doubleValueSelected.connect(use)
    _open(dialog)


def confirm(parent: QWidget, title: str, question: str, go_on: Callable[[], object]) -> None:
    box = QMessageBox(QMessageBox.Icon.Question, title, question, _BUTTONS.Ok | _BUTTONS.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.accepted.connect(go_on)
    _open(box)


def user_agrees(parent: QWidget, title: str, question: str) -> bool:
    """It waits for the answer."""
    return QMessageBox.question(parent, title, question, defaultButton=_BUTTONS.No) == _BUTTONS.Yes


def _file_dialog(parent: QWidget, title: str, start: Path, use: Callable[[Path], object]) -> QFileDialog:
    dialog = QFileDialog(parent, title, str(start))
    dialog.fileSelected.connect(lambda name: use(Path(name)))
    return dialog


def _open(dialog: QDialog) -> None:
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
