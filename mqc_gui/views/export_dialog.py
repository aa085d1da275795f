"""The options of an export of flows, and of one of final maps."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QListWidget, QListWidgetItem, QWidget

from mqc.export.layouts import LAYOUTS
from mqc.export.layouts.lims import LIMS_DATASETS
from mqc.export.options import ExportOptions, Labels, SegmentOptions
from mqc.footage.source import TRAIN, VAL
from mqc.project.overview import Overview
from mqc_gui.views.common import plain_label, tooltip
from mqc_gui.views.folder_dialog import FolderDialog, scopes_of

_EXTRAS = {
    "camera": (
        "Show the camera's motion in the flow pictures",
        "Without it, the background is white. A .flo keeps it.",
    ),
    "flo": ("Write the vectors too, as .flo files", "The numbers behind the flow pictures. They take much room."),
    "raw": ("Raw displacement, not divided by the offset", "A flow over four frames is then four times as long."),
    "candidates": ("Write every frame's candidates too", "All 2n flows of each frame, and not only the one in use."),
    "adjacent": ("Adjacent flows only, unrepaired, as a control set", "What you would have had without this program."),
}
_LABELS = {
    Labels.TRUE: "true masks, where there are any",
    Labels.FINAL: "true masks, and final masks on all other frames",
    Labels.FINAL_ONLY: "final masks, even in place of true ones",
}


class ExportDialog(FolderDialog):
    def __init__(
        self, parent: QWidget, folder: Path, finished: Mapping[str, Overview], current: str, *, repairs: bool
    ) -> None:
        """`finished` holds the sequences that can be exported, and `repairs` says whether the project repairs."""
        super().__init__(parent, "Export", folder, scopes_of(finished, current))
        self._finished = finished
        self.layouts, self.dataset, self.labels = QComboBox(), QComboBox(), QComboBox()
        self.labels.addItems(list(_LABELS.values()))
        self.labels.setToolTip(tooltip("Final masks are model-made. What isn't segmented yet is segmented first."))
        self.layouts.addItems(list(LAYOUTS))
        self._purpose = plain_label()
        self.dataset.addItems(["from the input", *LIMS_DATASETS])
        self.layouts.setToolTip(tooltip("The trainer whose folders and file names the export follows."))
        self.dataset.setToolTip(tooltip("The name under which LIMS's scripts look for this data set."))
        self.extras = {name: QCheckBox(text) for name, (text, _) in _EXTRAS.items()}
        for name, (_, tip) in _EXTRAS.items():
            self.extras[name].setToolTip(tooltip(tip))
        self.unrepaired = QCheckBox("Leave repair out")
        self.least_quality = QDoubleSpinBox(maximum=1, singleStep=0.05)
        self.least_quality.setSpecialValueText("keep all frames")
        self.least_quality.setToolTip(tooltip("Frames whose flow is expected to be worse count as excluded."))
        self.held_out = QListWidget()
        self.held_out.setFixedHeight(min(len(finished), 5) * (self.fontMetrics().lineSpacing() + 2) + 6)
        self.held_out.setStyleSheet("QListWidget { background: palette(button) }")  # Or its boxes can't be seen.
        self.held_out.setToolTip(tooltip("The ticked sequences are exported in the split val, and aren't trained on."))
        for name, overview in finished.items():
            item = QListWidgetItem(name, self.held_out)
            item.setCheckState(Qt.CheckState.Checked if overview.split == VAL else Qt.CheckState.Unchecked)
        self.apply = QCheckBox()
        self.apply.setChecked(True)
        self.add_option(self.layouts, "Layout")
        self.add_option(self._purpose)
        self.add_option(self.dataset, "LIMS data set")
        self.add_option(self.labels, "Labels")
        self.add_option(self.held_out, "For validation")
        self.add_option(self.least_quality, "Least quality")
        for option in (self.unrepaired, *self.extras.values(), self.apply):
            self.add_option(option)
        self.unrepaired.setVisible(repairs)
        self.extras["adjacent"].toggled.connect(self.unrepaired.setDisabled)
        for choice in (self.scope, self.layouts):
            choice.currentIndexChanged.connect(self._follow_defaults)
        self.extras["adjacent"].toggled.connect(self.check)
        self._defaults = ExportOptions()
        self.adopt(self._defaults)
        self._follow_defaults()

    def options(self) -> ExportOptions:
        return ExportOptions(
            layout=self.layouts.currentText(),
            dataset=self.dataset.currentText() if self.dataset.currentIndex() else None,
            labels=list(_LABELS)[self.labels.currentIndex()],
            min_quality=self.least_quality.value(),
            sequences=self.sequences(),
            repair=not self.unrepaired.isChecked(),
            **{name: box.isChecked() for name, box in self.extras.items()},
        )

    def changed_splits(self) -> dict[str, str]:
        ticks = (self.held_out.item(row).checkState() == Qt.CheckState.Checked for row in range(self.held_out.count()))
        return {
            name: VAL if is_ticked else TRAIN
            for (name, overview), is_ticked in zip(self._finished.items(), ticks, strict=True)
            if is_ticked != (overview.split == VAL)
        }

    def _follow_defaults(self) -> None:
        """An option that stands at its default takes the new layout's. Without true masks, labels are final ones."""
        before, self._defaults = self._defaults, ExportOptions(layout=self.layouts.currentText())
        if self._defaults.labels == Labels.TRUE and not all(
            self._finished[each].has_true_masks for each in self.sequences()
        ):
            self._defaults = replace(self._defaults, labels=Labels.FINAL)
        if self.extras["camera"].isChecked() == before.camera:
            self.extras["camera"].setChecked(self._defaults.camera)
        if self.labels.currentText() == _LABELS[before.labels]:
            self.labels.setCurrentText(_LABELS[self._defaults.labels])
        self._purpose.setText(f"For {LAYOUTS[self._defaults.layout].purpose}.")
        self._update()

    def _update(self) -> None:
        unapplied = sum(self._finished[name].summary.unapplied for name in self.sequences())
        self.apply.setText(f"Apply the {unapplied} unapplied proposal{'s' * (unapplied != 1)} first")
        self.apply.setVisible(unapplied > 0)
        self.dataset.setEnabled(self.layouts.currentText() == "lims")
        self.check()

    def adopt(self, options: ExportOptions | SegmentOptions) -> None:
        if not isinstance(options, ExportOptions):
            return
        self.least_quality.setValue(options.min_quality)
        self.layouts.setCurrentText(options.layout)
        self.dataset.setCurrentIndex(max(self.dataset.findText(options.dataset or ""), 0))
        self.labels.setCurrentText(_LABELS[options.labels])
        self.unrepaired.setChecked(not options.repair)
        for name, box in self.extras.items():
            box.setChecked(getattr(options, name))


class FinalMapsDialog(FolderDialog):
    def __init__(self, parent: QWidget, folder: Path, finished: Mapping[str, Overview], current: str) -> None:
        super().__init__(parent, "Export the final masks", folder, scopes_of(finished, current))
        self._defaults = SegmentOptions()
        self.overlay = QCheckBox("Write a video with the masks drawn on, too")
        self.refine = QCheckBox("Refine the LIMS scheme's maps with SAM 2")
        self.refine.setChecked(True)
        self.add_option(self.refine)
        self.add_option(self.overlay)
        self.add_option(plain_label("What isn't segmented, or was edited since, is segmented first.", wraps=True))
        self.check()

    def options(self) -> SegmentOptions:
        chosen = {"refine": self.refine.isChecked(), "overlay": self.overlay.isChecked()}
        return SegmentOptions(sequences=self.sequences(), seed=self._defaults.seed, **chosen)

    def adopt(self, options: ExportOptions | SegmentOptions) -> None:
        if isinstance(options, SegmentOptions):
            self._defaults = options
            self.refine.setChecked(options.refine)
            self.overlay.setChecked(options.overlay)
