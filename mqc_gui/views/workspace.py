"""The arrangement of the views for an open sequence: for reviewing its flows, or for correcting its masks."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QByteArray, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QLabel, QMenu, QSplitter, QVBoxLayout, QWidget

from mqc.reference.base import Reference
from mqc.reference.kinds import CHOICES, REFERENCES
from mqc_gui.views.actions import SCALES
from mqc_gui.views.candidates import CandidateGrid
from mqc_gui.views.common import action_button, column_of, menu_button, plain_label, row_of, tooltip
from mqc_gui.views.mask_panel import MaskPanel
from mqc_gui.views.mask_timeline import MaskTimeline
from mqc_gui.views.review_list import ReviewList
from mqc_gui.views.timeline import Timeline
from mqc_gui.views.viewer import Viewer
from mqc_gui.views.words import PLOT_CAPTION

_BUTTONS = ("wipe", "compare", "fit", "accept", "keep_adjacent", "exclude", "apply", "repair", "remedy", "play")
_SHOW_MENU = (
    *("contour_reference", "contour_motion", "contour_mask", "final_mask", "arrows"),
    *("unrepaired", "without_camera", "flicker", "warp_error", *SCALES),
)
_TIMELINE_MENU = (
    *("cut", "range_start", "range_end", "escape", "lock", "repair"),
    *("reset_threshold", "try_flow", "true_score", "fit", "save_plot"),
)
_LIST_WIDTH = 264


class Workspace(QWidget):
    reference_chosen = Signal(object)

    def __init__(self, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self.viewer, self.candidates, self.review_list = Viewer(), CandidateGrid(), ReviewList()
        self.timeline, self.mask_timeline, self.mask_panel = Timeline(), MaskTimeline(), MaskPanel(actions)
        self.timelines = self.timeline, self.mask_timeline
        button = self.buttons = {name: action_button(actions[name]) for name in _BUTTONS}
        self.exported, self.explanation = plain_label(faint=True), plain_label(wraps=True)
        self.explanation.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 2)
        self.hint = plain_label()
        self.hint.setStyleSheet("color: palette(link); font-weight: bold; padding: 2px")
        self.hint.hide()
        self.reference = QComboBox()
        self.reference.addItems([REFERENCES[name].label for name in CHOICES])
        self.reference.setToolTip(
            tooltip("What motion maps are scored against. Color saliency is what a model finds in the frame itself.")
        )
        self.reference.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.reference.activated.connect(lambda index: self.reference_chosen.emit(CHOICES[index]))
        self.timeline_menu = QMenu(self)
        self.timeline_menu.addActions([actions[name] for name in _TIMELINE_MENU])
        for timeline in self.timelines:
            timeline.menu_requested.connect(lambda position: self.timeline_menu.popup(position))

        show, caption = menu_button("Show", map(actions.__getitem__, _SHOW_MENU)), plain_label(PLOT_CAPTION, faint=True)
        caption.setToolTip(tooltip(PLOT_CAPTION))
        looking = row_of(show, button["wipe"], button["compare"], button["fit"], self.exported, stretched=self.exported)
        moving = row_of(button["play"], caption, QLabel("Reference"), self.reference, stretched=caption)
        advising = row_of(self.explanation, button["remedy"], stretched=self.explanation)
        self._beside_plot = row_of(self.timeline, stretched=self.timeline)
        self._looking, plots = column_of(looking), column_of(advising, self._beside_plot, moving)
        plots.layout().setStretch(1, 1)  # type: ignore[union-attr]
        deciding = column_of(
            row_of(button["accept"], button["keep_adjacent"], button["exclude"], None),
            self.candidates,
            row_of(button["apply"], None, button["repair"]),
            stretched=[self.candidates],
        )
        pictures = column_of(self._looking, self.viewer, self.mask_timeline, stretched=[self.viewer])
        self.rows = _splitter(Qt.Orientation.Vertical, {pictures: 600, plots: 400})
        self.columns = _splitter(Qt.Orientation.Horizontal, {self.rows: 1230, deciding: 370})
        self._for_flows = self._looking, plots, deciding
        self.review_list.setFixedWidth(_LIST_WIDTH)
        self.mask_panel.setFixedWidth(_LIST_WIDTH)
        beside = QHBoxLayout()
        beside.setSpacing(4)
        beside.addWidget(self.columns, 1)
        beside.addWidget(self.mask_panel)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(2, 0, 2, 0)
        layout.setSpacing(0)
        layout.addWidget(self.hint)
        layout.addLayout(beside, 1)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.show_masks(False)

    def show_masks(self, shown: bool) -> None:
        """The frame then has all the room, but for the objects' list and their tracks."""
        for widget in self._for_flows:
            widget.setVisible(not shown)
        for each in (self.mask_panel, self.mask_timeline):
            each.setVisible(shown)
        if shown:
            self.mask_panel.add_review_list(self.review_list)
        else:
            self._beside_plot.insertWidget(0, self.review_list)
        self.viewer.show_masks(shown)

    def show_reference(self, reference: Reference) -> None:
        self.reference.setCurrentText(REFERENCES[reference].label)

    def show_explanation(self, text: str) -> None:
        self.explanation.setText(text)
        self.explanation.setToolTip(tooltip(text))

    def show_exported(self, text: str) -> None:
        self.exported.setText(f" {text}" * bool(text))
        self.exported.setToolTip(tooltip(text))

    def fit(self) -> None:
        self.viewer.camera.fit()
        for timeline in self.timelines:
            timeline.fit()

    def splitter_states(self) -> dict[str, QByteArray]:
        return {"pictures and plot": self.rows.saveState(), "pictures and candidates": self.columns.saveState()}

    def restore_splitters(self, state_of: Callable[[str], QByteArray]) -> None:
        for splitter, key in zip((self.rows, self.columns), self.splitter_states(), strict=True):
            splitter.restoreState(state_of(key))


def _splitter(orientation: Qt.Orientation, shares: Mapping[QWidget, int]) -> QSplitter:
    splitter = QSplitter(orientation, childrenCollapsible=False)
    for widget in shares:
        splitter.addWidget(widget)
    splitter.setSizes([10 * share for share in shares.values()])
    return splitter
