"""Starting Qt, and leaving it in an order that doesn't crash."""

import os
import signal
import sys
import traceback
from pathlib import Path
from types import TracebackType

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QApplication

from mqc.models.allocator import reuse_large_arrays
from mqc_gui.app.assembly import App

# Python hands its lock over every 5 ms by default, and one repaint takes it back hundreds of times. Windows waits
# in whole milliseconds, and would spin on less.
_SWITCH_SECONDS = 0.001 if sys.platform == "win32" else 0.0002


def create_application() -> QApplication:
    # Importing cv2 points these at its own Qt 5.
    for name in ("QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR"):
        if "cv2" in Path(os.environ.get(name, "")).parts:
            del os.environ[name]
    application = QApplication(sys.argv[:1])
    application.setApplicationName("mqc-gui")
    application.setStyle("Fusion")
    reuse_large_arrays()
    sys.setswitchinterval(_SWITCH_SECONDS)
    # Garbage is collected on this thread alone: on a worker's, it could free Qt objects.
    application.setProperty("collector", GarbageCollector())
    return application


def run_window(source: Path | None, project: Path | None, *, demo: bool, device: str) -> int:
    application = create_application()
    app = App(device)
    window = app.window

    def show_error(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        sys.__excepthook__(kind, error, trace)
        window.banner.show_error(
            f"Something unexpected went wrong: {error!r}", "".join(traceback.format_exception(error))
        )

    sys.excepthook = show_error
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close))
    window.show()
    if demo:
        app.projects.open_demo(project)
    elif source:
        app.projects.open(source, project)
    code = application.exec()
    sys.excepthook = sys.__excepthook__
    # Plot widgets that outlive the application crash the interpreter at exit.
    window.deleteLater()
    application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    return code
