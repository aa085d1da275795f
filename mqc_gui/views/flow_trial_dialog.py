"""Asking which flow model to try on a range."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLabel, QVBoxLayout, QWidget

from mqc.models.registry import Readiness
from mqc.settings import DIS, TORCH_DIS, Role, Settings
from mqc_gui.views.model_choice import ModelChoice


class FlowTrialDialog(QDialog):
    chosen = Signal(str, object)
    """A model's name, and its weights or None."""

    def __init__(self, parent: QWidget, frames: range, settings: Settings, states: Sequence[Readiness]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Try another flow model")
        self.choice = ModelChoice(Role.FLOW)
        self.choice.show_states(states)
        self.choice.chosen.connect(self._show)
        self._show(settings.compare_flow or (DIS if settings.flow != DIS else TORCH_DIS), settings.compare_weights)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.try_button = buttons.addButton("Try it", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.addWidget(
            QLabel(
                f"Frames {frames[0]} to {frames[-1]} get this model's flows too, to look at and to score.\n"
                "No pick changes. Settings ▸ Flow switches the whole project."
            )
        )
        layout.addWidget(self.choice)
        layout.addWidget(buttons)
        self.accepted.connect(lambda: self.chosen.emit(*self._model))
        self.finished.connect(self.deleteLater)

    def _show(self, name: str, weights: Path | None) -> None:
        self._model = name, weights
        self.choice.show_model(name, weights)
