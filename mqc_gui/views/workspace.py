"""The arrangement of the views for an open sequence."""

from collections.abc import Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QComboBox,
    QDoubleSpinBox,
    QHBoxLayout,
    QLabel,
    QMenu,
    QSplitter,
    QStackedWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from mqc.reference.base import Reference
from mqc.reference.kinds import CHOICES, REFERENCES
from mqc.view.flows import ColorScale, ScaleMode
from mqc_gui.views.candidates import CandidateGrid
from mqc_gui.views.common import action_button, plain_label, tooltip
from mqc_gui.views.mark_bar import MarkBar
from mqc_gui.views.timeline import Timeline
from mqc_gui.views.viewer import Viewer

_TIMELINE_MENU = (
    "cut",
    "range_start",
    "range_end",
    "escape",
    "repair",
    "reset_threshold",
    "try_flow",
    "true_score",
    "fit",
    "save_plot",
)


class Workspace(QWidget):
    reference_chosen = Signal(object)
    scale_changed = Signal()

    def __init__(self, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self.viewer, self.candidates, self.timeline = Viewer(), CandidateGrid(), Timeline()
        self.buttons = {name: action_button(actions[name]) for name in _BUTTONS}
        self.buttons["compare"].hide()
        self.exported = plain_label()
        self.explanation = plain_label(wraps=True)
        self.explanation.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 2)
        self.scale, self.reference = QComboBox(), QComboBox()
        self.scale.addItems(list(ScaleMode))
        self.scale.setToolTip(
            tooltip("The speed that gets full color: each picture's own, the clip's, or one that you set.")
        )
        self.reference.addItems([REFERENCES[name].label for name in CHOICES])
        self.reference.setToolTip(
            tooltip("What motion maps are scored against. Color saliency is what a model finds in the frame itself.")
        )
        for choice in (self.scale, self.reference):
            choice.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.fixed_scale = QDoubleSpinBox(minimum=0.1, maximum=999, value=10, decimals=1, suffix=" px")
        self.fixed_scale.editingFinished.connect(self.fixed_scale.clearFocus)
        self.fixed_scale.hide()
        self.reference.activated.connect(lambda index: self.reference_chosen.emit(CHOICES[index]))
        for signal in (self.scale.currentIndexChanged, self.fixed_scale.valueChanged):
            signal.connect(self._change_scale)
        self.timeline_menu = QMenu(self)
        self.timeline_menu.addActions([actions[name] for name in _TIMELINE_MENU])
        self.timeline.menu_requested.connect(lambda position: self.timeline_menu.popup(position))

        overlays = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        overlays.setText("Overlays ")
        overlays.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        overlays.setMenu(QMenu(overlays))
        overlays.menu().addActions([actions[f"contour_{kind}"] for kind in ("reference", "motion", "mask")])
        overlays.menu().addActions([actions["final_mask"], actions["arrows"]])
        export = self.buttons["export"]
        export.setPopupMode(QToolButton.ToolButtonPopupMode.MenuButtonPopup)
        export.setMenu(QMenu(export))
        export.menu().addActions([actions["export"], actions["export_final"]])
        looking = self._row(
            overlays,
            "without_camera",
            "wipe",
            "flicker",
            "warp_error",
            "compare",
            "fit",
            QLabel(" Color"),
            self.scale,
            self.fixed_scale,
            None,
        )
        repairing = self._row(self.exported, "repair")
        repairing.setStretchFactor(self.exported, 1)
        repairing.setContentsMargins(0, 0, 0, 0)
        # One takes the other's place, so that the pictures don't move under the mouse.
        self._under_viewer, self.mark_bar = QStackedWidget(), MarkBar(actions)
        self._under_viewer.addWidget(repair_bar := QWidget())
        self._under_viewer.addWidget(self.mark_bar)
        self._under_viewer.setFixedHeight(self.mark_bar.sizeHint().height())
        repair_bar.setLayout(repairing)
        deciding = self._row("accept", "keep_adjacent", "exclude", None, "apply")
        moving = self._row(
            "play",
            "loop",
            "previous_listed",
            "next_listed",
            None,
            QLabel("Reference"),
            self.reference,
            "mark",
            "analyze",
            "segment",
            "export",
        )

        advising = self._row(self.explanation, "remedy")
        advising.setStretchFactor(self.explanation, 1)

        self.columns = QSplitter(childrenCollapsible=False)
        self.columns.addWidget(_column(looking, self.viewer, self._row(self._under_viewer)))
        self.columns.addWidget(_column(deciding, self.candidates))
        self.columns.setSizes([640, 400])
        self.rows = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self.rows.addWidget(self.columns)
        self.rows.addWidget(_column(advising, moving, self.timeline))
        self.rows.setSizes([400, 330])
        self.rows.setStretchFactor(0, 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(2, 0, 4, 0)
        self.hint = plain_label()
        self.hint.setStyleSheet("color: palette(link); font-weight: bold; padding: 2px")
        self.hint.hide()
        layout.setSpacing(0)
        layout.addWidget(self.hint)
        layout.addWidget(self.rows, 1)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def color_scale(self) -> ColorScale:
        return ColorScale(mode=ScaleMode(self.scale.currentText()), fixed=self.fixed_scale.value())

    def show_reference(self, reference: Reference) -> None:
        self.reference.setCurrentText(REFERENCES[reference].label)

    def show_explanation(self, text: str) -> None:
        self.explanation.setText(text)
        self.explanation.setToolTip(tooltip(text))

    def show_marking(self, active: bool) -> None:
        self._under_viewer.setCurrentIndex(active)
        self.viewer.tool.active = active
        self.viewer.update()

    def show_exported(self, text: str) -> None:
        self.exported.setText(text)

    def fit(self) -> None:
        self.viewer.camera.fit()
        self.timeline.fit()

    def _change_scale(self) -> None:
        self.fixed_scale.setVisible(self.color_scale().mode == ScaleMode.FIXED)
        self.scale_changed.emit()

    def _row(self, *parts: str | QWidget | None) -> QHBoxLayout:
        row = QHBoxLayout()
        row.setSpacing(3)
        for part in parts:
            if part is None:
                row.addStretch()
            else:
                row.addWidget(self.buttons[part] if isinstance(part, str) else part)
        return row


_BUTTONS = (
    *("without_camera", "wipe", "flicker", "warp_error", "compare", "fit"),
    *("accept", "keep_adjacent", "exclude", "apply", "remedy"),
    *("play", "loop", "previous_listed", "next_listed", "mark", "analyze", "segment", "export", "repair"),
)


def _column(*parts: QHBoxLayout | QWidget) -> QWidget:
    """The view among the rows takes the spare height."""
    column = QWidget()
    layout = QVBoxLayout(column)
    layout.setContentsMargins(0, 2, 0, 0)
    layout.setSpacing(3)
    for part in parts:
        if isinstance(part, QWidget):
            layout.addWidget(part, 1)
        else:
            layout.addLayout(part)
    return column
