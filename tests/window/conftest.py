import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

import kit
from driver import Driver
from mqc import api
from mqc.project.edits import Change
from mqc_gui.app.assembly import App
from mqc_gui.views.main_window import MainWindow


@pytest.fixture
def new_window(qtbot, qapp, tmp_path, monkeypatch):
    """Makes windows, and fails the test if any outlives its closing."""
    qapp.setStyle("Fusion")
    monkeypatch.setenv("HOME", str(tmp_path))
    windows = []

    def make():
        app = App()
        windows.append(app.window)
        app.window.resize(1366, 740)
        app.window.show()
        return Driver(qtbot, app)

    yield make
    for window in windows:
        window.close()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not [widget for widget in QApplication.topLevelWidgets() if isinstance(widget, MainWindow)]


@pytest.fixture
def user(new_window, project):
    """At a window with the pausing disc analyzed, and no proposal applied yet."""
    with api.Project(project, writable=True) as opened, opened.sequence("walk") as sequence:
        sequence.apply(Change(auto_picks=dict.fromkeys(range(len(kit.PAUSING)))))
    driver = new_window()
    driver.open(project)
    return driver
