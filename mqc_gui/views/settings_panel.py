"""The project's settings, and the sequence's frame range."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QPushButton, QSpinBox, QWidget

from mqc.footage.source import MAX_FRAMES, Selection
from mqc.imaging.picture_files import MAX_SIDE
from mqc.models.registry import Readiness
from mqc.settings import CHOSEN_ROLES, MAX_N, MIN_WORKING_SIZE, MODEL_FIELDS, Policy, Role, Settings
from mqc_gui.views.common import tooltip
from mqc_gui.views.model_choice import ModelChoice, ModelSheet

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
        self.scene_cuts, self.screening = QCheckBox("Detect"), QCheckBox("On good frames")
        self.equalize, self.repair = QCheckBox("Equalize"), QCheckBox("The picked flows")
        self.flow, self.color, self.motion = map(ModelChoice, CHOSEN_ROLES)
        self.compare = ModelChoice(Role.FLOW, optional=True)
        self._choices = dict(zip(MODEL_FIELDS.values(), (self.flow, self.color, self.motion), strict=True))
        self._choices["compare_flow", "compare_weights"] = self.compare
        self.states: Sequence[Readiness] = ()
        self.list_models = QPushButton("List the models…")
        self.list_models.setEnabled(False)
        self.start, self.stop, self.stride = (
            _spin(0, 100 * MAX_FRAMES),
            _spin(0, 100 * MAX_FRAMES, "the end"),
            _spin(1, 1000),
        )
        self.use_frames = QPushButton("Use these frames")
        rows = (
            (
                "n",
                self.n,
                "Flows to the n frames before and after each frame are its candidates. 0 tries none.",
            ),
            (
                "Policy",
                self.policy,
                "How a candidate is proposed. paper takes the best one for every frame under avgSM. guarded takes only "
                "a clearly better one, and only where the reference can be trusted.",
            ),
            (
                "Repair",
                self.repair,
                "Estimates the object and its background apart, with the reference's outline between them. "
                "The paper's policy and n = 0 are never repaired.",
            ),
            ("Scene cuts", self.scene_cuts, "Each shot has its own avgSM, and no candidate crosses a cut."),
            ("Working size", self.working_size, "Frames with a longer short side are shrunk to this for analysis."),
            (
                "Screening",
                self.screening,
                "Where the adjacent flow is fair or good, unlikely candidates are skipped. It is faster.",
            ),
            (
                "Brightness",
                self.equalize,
                "Evens out each frame's brightness before flow is estimated, as the paper does.",
            ),
            ("Flow", self.flow, "The model that estimates how each pixel moves."),
            (
                "Compare with",
                self.compare,
                "A second flow model, for the whole project. It gets a curve in the plot, and View ▸ Compare.",
            ),
            ("Color model", self.color, "The model that finds the object in a frame. Its map is the usual reference."),
            (
                "Motion model",
                self.motion,
                "The model that finds the object in a flow. Its map is the motion map that is scored.",
            ),
            ("", self.list_models, "Whether each is ready, its terms, and what to install or download."),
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
        for check in (self.repair, self.scene_cuts, self.screening, self.equalize):
            check.clicked.connect(self._emit_settings)
        self.device.textActivated.connect(self.device_changed)
        self.use_frames.clicked.connect(self._emit_selection)
        for fields, choice in self._choices.items():
            choice.chosen.connect(partial(self._choose_model, fields))
        self.list_models.clicked.connect(lambda: ModelSheet(self, self.states).show())

    def show_states(self, states: Sequence[Readiness]) -> None:
        self.states = states
        self.list_models.setEnabled(True)
        for choice in self._choices.values():
            choice.show_states(states)

    def show_settings(self, settings: Settings, selection: Selection) -> None:
        self._settings = settings
        self.blockSignals(True)
        self.n.setValue(settings.n)
        self.working_size.setValue(settings.working_size)
        self.policy.setCurrentText(settings.policy)
        self.repair.setChecked(settings.repair)
        self.repair.setEnabled(replace(settings, repair=True).repairs)
        self.scene_cuts.setChecked(settings.scene_cuts)
        self.screening.setChecked(settings.screening)
        self.equalize.setChecked(settings.equalize)
        for fields, choice in self._choices.items():
            choice.show_model(*(getattr(settings, name) for name in fields))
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
            repair=self.repair.isChecked(),
            scene_cuts=self.scene_cuts.isChecked(),
            screening=self.screening.isChecked(),
            equalize=self.equalize.isChecked(),
        )
        if not self.signalsBlocked() and chosen != self._settings:
            self._settings = chosen
            self.settings_changed.emit(chosen)

    def _emit_selection(self) -> None:
        start, stop = self.start.value(), self.stop.value()
        self.selection_changed.emit(
            Selection(start=start, stop=max(stop, start + 2) if stop else None, stride=self.stride.value())
        )

    def _choose_model(self, fields: tuple[str, str], name: str | None, weights: Path | None) -> None:
        chosen: dict[str, Any] = dict(zip(fields, (name, weights), strict=True))
        self.settings_changed.emit(self._settings.changed(**chosen))
