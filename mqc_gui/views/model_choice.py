"""Choosing a model and its weights, and the list of all models."""

import html
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QHBoxLayout,
    QInputDialog,
    QMenu,
    QMessageBox,
    QTextBrowser,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from mqc.errors import how_to_install, install_line
from mqc.models.registry import PTLFLOW_NOTE, Readiness, listing, names
from mqc.settings import Role
from mqc_gui.views.common import tooltip

_NONE = "none"


class ModelChoice(QWidget):
    chosen = Signal(object, object)
    """A name, or None for no model; and a weights file, or None for the model's own."""

    def __init__(self, role: Role, *, optional: bool = False) -> None:
        super().__init__()
        self._role, self._optional = role, optional
        self._name: str | None = None
        self._weights: Path | None = None
        self._states: dict[str, Readiness] = {}
        self.names = QComboBox()
        self.names.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.names.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.names.activated.connect(lambda: self._choose(self.names.currentData()))
        self.menu = QMenu(self)
        self.browse_action = self.menu.addAction("Choose a Weights File…", lambda: self._browse(self._name))
        self.own_action = self.menu.addAction("Use the Model's Own Weights", lambda: self.chosen.emit(self._name, None))
        if role == Role.FLOW:
            self.menu.addAction("Name Another ptlflow Model…", self._ask_for_name)
        self.more = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.more.setText("…")
        self.more.setStyleSheet("QToolButton::menu-indicator { image: none }")
        self.more.setMenu(self.menu)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.names, 1)
        layout.addWidget(self.more)

    def show_model(self, name: str | None, weights: Path | None) -> None:
        self._name, self._weights = name, weights
        self.browse_action.setEnabled(name is not None)
        self.own_action.setEnabled(weights is not None)
        self.more.setToolTip(tooltip(f"Weights: {weights or 'its own'}"))
        self._fill()

    def show_states(self, states: Sequence[Readiness]) -> None:
        self._states = {state.listing.name: state for state in states if state.listing.role == self._role}
        self._fill()

    def _fill(self) -> None:
        offered = dict.fromkeys([*[None] * self._optional, *names(self._role), *filter(None, [self._name])])
        self.names.clear()
        for name in offered:
            state = self._states.get(name or "")
            own_file = f" · {self._weights.name}" if self._weights and name == self._name else ""
            self.names.addItem(
                (name or _NONE) + (own_file or (f" ({state.word})" if state and state.needs else "")), name
            )
            if state:
                tip = tooltip(" ".join([f"Weights: {state.listing.terms}.", *state.needs]))
                self.names.setItemData(self.names.count() - 1, tip, Qt.ItemDataRole.ToolTipRole)
        self.names.setCurrentIndex(list(offered).index(self._name) if self._name in offered else 0)
        self.names.view().setMinimumWidth(self.names.view().sizeHintForColumn(0) + 24)

    def _choose(self, name: str | None) -> None:
        listed = listing(self._role, name or "")
        state = self._states.get(name or "")
        if name == self._name:
            return
        if state and state.lacks_extra and (extra := state.listing.extra):
            self._fill()
            self._offer(
                f"{name} isn't installed. {how_to_install(extra.name)}",
                "Copy that line",
                lambda: QApplication.clipboard().setText(install_line(extra.name)),
            )
        elif listed and listed.supply:
            self._fill()
            self._browse(name)
        elif state and state.lacks_download:
            self._fill()
            self._offer(
                f"{name} needs its published weights. Their terms: {state.listing.terms}.",
                "Download and use it",
                lambda: self.chosen.emit(name, None),
                file_for=name,
            )
        else:
            self.chosen.emit(name, None)

    def _offer(self, text: str, action: str, act: Callable[[], object], *, file_for: str | None = None) -> None:
        box = QMessageBox(QMessageBox.Icon.Information, "Not ready", text, QMessageBox.StandardButton.Cancel, self)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.addButton(action, QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda: act())
        if file_for:
            own = box.addButton("Choose a file…", QMessageBox.ButtonRole.ActionRole)
            own.clicked.connect(lambda: self._browse(file_for))
        box.finished.connect(box.deleteLater)
        box.open()

    def _browse(self, name: str | None) -> None:
        dialog = QFileDialog(self, f"Choose the weights of {name}")
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.setNameFilters(["Weights (*.safetensors *.pth *.pt *.ckpt *.pytorch)", "All files (*)"])
        dialog.fileSelected.connect(lambda path: self.chosen.emit(name, Path(path)))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _ask_for_name(self) -> None:
        dialog = QInputDialog(self)
        dialog.setWindowTitle("Flow model")
        dialog.setLabelText("The model's name in ptlflow:")
        dialog.textValueSelected.connect(lambda name: self._choose(name.strip() or self._name))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()


class ModelSheet(QDialog):
    def __init__(self, parent: QWidget, states: Sequence[Readiness]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Models")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(980, 660)
        rows = []
        for role in Role:
            rows.append(f"<tr><td colspan=4><h3>{role.capitalize()}</h3></td></tr>")
            for state in (each for each in states if each.listing.role == role):
                name, terms = html.escape(state.listing.name), html.escape(state.listing.terms)
                needs = "<br>".join(map(html.escape, state.needs))
                rows.append(
                    f"<tr><td><b>{name}</b></td><td><nobr>{state.word}</nobr></td><td>{terms}</td><td>{needs}</td></tr>"
                )
        heading = "<tr><th colspan=2></th><th align=left width=30%>Weights' terms</th><th align=left>Needs</th></tr>"
        self.text = QTextBrowser()
        self.text.setHtml(f"<table cellpadding=3>{heading}{''.join(rows)}</table><p>{PTLFLOW_NOTE}</p>")
        QVBoxLayout(self).addWidget(self.text)
