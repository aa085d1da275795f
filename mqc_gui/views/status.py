"""The status bar: what is under the pointer, the running job, and the device."""

import time

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLabel, QProgressBar, QStatusBar

from mqc.cost import duration_text
from mqc.progress import Progress
from mqc_gui.views.common import action_button, plain_label

_ESTIMATE_AFTER_SECONDS = 1.5


class StatusBar(QStatusBar):
    def __init__(self, cancel: QAction) -> None:
        super().__init__()
        self.message, self.job, self.device = plain_label(), QLabel(), QLabel()
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedSize(130, 12)
        self.cancel_button = action_button(cancel)
        self.addWidget(self.message, 1)
        for widget in (self.job, self.bar, self.cancel_button, self.device):
            self.addPermanentWidget(widget)
        self.setFixedHeight(self.cancel_button.sizeHint().height() + 4)
        self._since: tuple[Progress, float] | None = None
        self.show_progress(None)

    def show_text(self, text: str) -> None:
        self.message.setText(text)

    def show_device(self, device: str) -> None:
        self.device.setText(f"Device: {device}")

    def show_progress(self, progress: Progress | None) -> None:
        for widget in (self.job, self.bar, self.cancel_button):
            widget.setVisible(progress is not None)
        if progress is None:
            self._since = None
            return
        if self._since is None or self._since[0].stage != progress.stage or self._since[0].done > progress.done:
            self._since = (progress, time.monotonic())
        self.bar.setRange(0, progress.total)
        self.bar.setValue(progress.done)
        text = progress.stage + (f" {progress.done:,}/{progress.total:,}" if progress.total else "…")
        done, seconds = progress.done - self._since[0].done, time.monotonic() - self._since[1]
        if progress.total and done and seconds > _ESTIMATE_AFTER_SECONDS:
            text += f", {duration_text((progress.total - progress.done) * seconds / done)} left"
        self.job.setText(text)
