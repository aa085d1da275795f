"""Timers that call back on the window's thread."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, QTimer


def timer(parent: QObject, milliseconds: int, callback: Callable[[], object], *, once: bool = False) -> QTimer:
    """It isn't started."""
    made = QTimer(parent, singleShot=once, interval=milliseconds, timerType=Qt.TimerType.PreciseTimer)
    made.timeout.connect(callback)
    return made
