import shutil

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

import kit
from driver import Driver
from mqc import api
from mqc.jobs.context import WorkerContext
from mqc.progress import finish, silent
from mqc.project.edits import Change
from mqc_gui.app.assembly import App
from mqc_gui.views.main_window import MainWindow


@pytest.fixture
def new_window(qtbot, qapp, tmp_path, monkeypatch):
    """Makes windows, and fails the test if any outlives its closing."""
    qapp.setStyle("Fusion")
    monkeypatch.setenv("HOME", str(tmp_path))
    for module in ("candidate_loader", "marking"):
        monkeypatch.setattr(f"mqc_gui.controllers.{module}._SETTLE_MS", 5)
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


@pytest.fixture(scope="session")
def _as_the_window_leaves_it(_analyzed, tmp_path_factory):
    """The project, with what the window adds to an analysis, so that each test needn't compute that."""
    folder = shutil.copytree(_analyzed, tmp_path_factory.mktemp("window") / "copy")
    with kit.quick_models(), api.Project(folder / "project", writable=True) as project:
        with project.sequence("walk") as sequence:
            sequence.apply(Change(auto_picks=dict.fromkeys(range(len(kit.PAUSING)))))
        finish(WorkerContext(silent).analyze(project, "walk"), silent)
    return folder / "project"


@pytest.fixture
def user(new_window, project, _as_the_window_leaves_it):
    """At a window with the pausing disc analyzed, and no proposal applied yet."""
    for part in ("edits", "backup", "cache"):
        for file in (_as_the_window_leaves_it / part).glob("00000.*"):
            shutil.copy(file, project / part)
    driver = new_window()
    driver.open(project)
    return driver
