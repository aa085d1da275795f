"""The project's settings, and the sequence's frame range."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QFormLayout, QPushButton, QSpinBox, QWidget

from mqc.footage.source import MAX_FRAMES, Selection
from mqc.images import MAX_SIDE
from mqc.settings import MAX_N, MIN_WORKING_SIZE, Policy, Settings
from mqc_gui.views.common import tooltip

_SHIPPED, _BROWSE = "shipped", "Choose a file…"
_DEVICES = ("auto", "cpu", "cuda", "mps")


def _spin(low: int, high: int, special: str = "") -> QSpinBox:
    box = QSpinBox(minimum=low, maximum=high)
    box.setSpecialValueText(special)
    box.setKeyboardTracking(False)
    return box


class SettingsPanel(QWidget):
    settings_changed = Signal(object)
    selection_changed = Signal(object)
    device_changed = Signal(str)

    def __init__(self, device: str) -> None:
        super().__init__()
        self._settings = Settings()
        self.n, self.working_size = _spin(0, MAX_N), _spin(MIN_WORKING_SIZE, MAX_SIDE)
        self.policy, self.device = QComboBox(), QComboBox()
        self.policy.addItems(list(Policy))
        self.device.addItems(list(dict.fromkeys([*_DEVICES, device])))
        self.device.setCurrentText(device)
        self.scene_cuts = QCheckBox("Detect")
        self.weights = {"color_weights": QComboBox(), "motion_weights": QComboBox()}
        self.start, self.stop, self.stride = (
            _spin(0, 100 * MAX_FRAMES),
            _spin(0, 100 * MAX_FRAMES, "the end"),
            _spin(1, 1000),
        )
        self.use_frames = QPushButton("Use these frames")
        rows = (
            ("n", self.n, "Candidates reach this many frames each way. 0 keeps every adjacent flow."),
            (
                "Policy",
                self.policy,
                "paper replaces every low-quality flow; guarded only where the reference can be trusted.",
            ),
            ("Scene cuts", self.scene_cuts, "Each shot has its own avgSM, and no candidate crosses a cut."),
            ("Working size", self.working_size, "Frames with a longer short side are shrunk to this for analysis."),
            ("Color model", self.weights["color_weights"], "Weights from `mqc train color`."),
            ("Motion model", self.weights["motion_weights"], "Weights from `mqc train motion`."),
            ("Device", self.device, "Where the models run. What is already computed is kept."),
            ("First frame", self.start, "Of this sequence, counted from 0 in the source."),
            ("Stop before", self.stop, "The source frame to stop before."),
            ("Stride", self.stride, "Use every Nth frame."),
            ("", self.use_frames, "Results and hand picks outside the range are kept."),
        )
        form = QFormLayout(self)
        for label, widget, tip in rows:
            widget.setToolTip(tooltip(tip))
            widget.setFocusPolicy(
                Qt.FocusPolicy.StrongFocus if isinstance(widget, QSpinBox) else Qt.FocusPolicy.TabFocus
            )
            form.addRow(label, widget)
        for box in (self.n, self.working_size):
            box.valueChanged.connect(self._emit_settings)
            box.editingFinished.connect(box.clearFocus)
        self.policy.activated.connect(self._emit_settings)
        self.scene_cuts.clicked.connect(self._emit_settings)
        self.device.textActivated.connect(self.device_changed)
        self.use_frames.clicked.connect(self._emit_selection)
        for name, choice in self.weights.items():
            choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            choice.activated.connect(lambda index, name=name: self._choose_weights(name, index))

    def show_settings(self, settings: Settings, selection: Selection) -> None:
        self._settings = settings
        self.blockSignals(True)
        self.n.setValue(settings.n)
        self.working_size.setValue(settings.working_size)
        self.policy.setCurrentText(settings.policy)
        self.scene_cuts.setChecked(settings.scene_cuts)
        for name, choice in self.weights.items():
            path = getattr(settings, name)
            choice.clear()
            choice.addItems([_SHIPPED, *([path.name] if path else []), _BROWSE])
            choice.setCurrentIndex(1 if path else 0)
        for box, value in (
            (self.start, selection.start),
            (self.stop, selection.stop or 0),
            (self.stride, selection.stride),
        ):
            box.setValue(value)
        self.blockSignals(False)

    def _emit_settings(self) -> None:
        chosen = replace(
            self._settings,
            n=self.n.value(),
            policy=Policy(self.policy.currentText()),
            working_size=self.working_size.value(),
            scene_cuts=self.scene_cuts.isChecked(),
        )
        if not self.signalsBlocked() and chosen != self._settings:
            self._settings = chosen
            self.settings_changed.emit(chosen)

    def _emit_selection(self) -> None:
        start, stop = self.start.value(), self.stop.value()
        self.selection_changed.emit(
            Selection(start=start, stop=max(stop, start + 2) if stop else None, stride=self.stride.value())
        )

    def _choose_weights(self, name: str, index: int) -> None:
        choice, path = self.weights[name], getattr(self._settings, name) if index else None
        if index == choice.count() - 1:
            picked, _ = QFileDialog.getOpenFileName(self, "Choose weights", "", "Weights (*.safetensors)")
            choice.setCurrentIndex(1 if path else 0)
            path = Path(picked) if picked else path
        if path != getattr(self._settings, name):
            chosen: dict[str, Any] = {name: path}
            self.settings_changed.emit(replace(self._settings, **chosen))
