"""How quickly the window answers, on 480p video: at start, stepping, while it analyzes, and on a large data set."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import typer
from PySide6.QtCore import QEventLoop, QPointF, Qt

from benchmarks.footage import write_long_video
from benchmarks.projects import large_project, long_project
from mqc.imaging.geometry import Box, Size
from mqc.marks.records import Point
from mqc.project.painting import Stroke
from mqc_gui.app.assembly import App
from mqc_gui.app.startup import create_application
from mqc_gui.state.places import HOME_VARIABLE
from mqc_gui.timers import timer
from mqc_gui.views.actions import Task

_TICK_MS = 5
_SIZE = Size(854, 480)
_STEPPED = 80

commands = typer.Typer(add_completion=False, help="CACHE keeps what is generated. It needs a display, such as Xvfb.")


def _wait(app: App, condition: Callable[[], object]) -> list[float]:
    """Runs the event loop until the condition holds. Returns how late, in ms, each tick of a timer was."""
    loop, ticks = QEventLoop(), [time.perf_counter()]

    def tick() -> None:
        ticks.append(time.perf_counter())
        if condition():
            loop.quit()

    clock = timer(app, _TICK_MS, tick)
    clock.start()
    loop.exec()
    clock.stop()
    return [max(0, gap * 1000 - _TICK_MS) for gap in np.diff(ticks)]


def _report(name: str, milliseconds: list[float]) -> None:
    median, high, worst = np.percentile(milliseconds, [50, 99, 100])
    print(f"{name}: median {median:.0f} ms, 99th percentile {high:.0f} ms, worst {worst:.0f} ms", flush=True)


def _step(app: App, direction: int) -> float:
    """From the command to the painted picture."""
    loop, start = QEventLoop(), time.perf_counter()
    app.frames.loaded.connect(loop.quit)
    app.playhead.step(direction)
    while not app.frames.view or app.frames.view.frame != app.playhead.frame:
        loop.exec()
    app.window.repaint()
    return 1000 * (time.perf_counter() - start)


def _idle(app: App) -> bool:
    return not (app.threads.active() or app.candidates.settling)


def _steps(app: App, name: str) -> None:
    app.playhead.go(0)
    for way, direction in (("forward", 1), ("back", -1)):
        times = []
        for _ in range(_STEPPED - 10):
            times.append(_step(app, direction))
            until = time.monotonic() + 0.06
            _wait(app, lambda until=until: time.monotonic() > until)  # type: ignore[misc]
        _report(f"Step {way}, {name}", times)
    times = []
    for _ in range(_STEPPED // 2):
        times.append(_step(app, 1))
        _wait(app, lambda: _idle(app))
    _report(f"Step once the last frame's candidates are in, {name}", times)


def _edit(app: App, frame: int) -> float:
    """From the command that excludes a frame, or includes it, to the painted window."""

    def excluded() -> bool:
        return bool(app.session.snapshot and app.session.snapshot.frames[frame].excluded)

    app.playhead.go(frame)
    _wait(app, lambda: _idle(app))
    before, loop, start = excluded(), QEventLoop(), time.perf_counter()
    app.session.refreshed.connect(loop.quit)
    app.window.commands["exclude"].trigger()
    while excluded() == before:
        loop.exec()
    app.window.repaint()
    return 1000 * (time.perf_counter() - start)


def _timed(work: Callable[[], object], app: App) -> float:
    start = time.perf_counter()
    work()
    app.window.repaint()
    return 1000 * (time.perf_counter() - start)


@contextmanager
def _window() -> Iterator[App]:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ[HOME_VARIABLE] = scratch
        application = create_application()
        app = App()
        app.window.show()
        application.processEvents()
        print(f"Window up; torch imported: {'torch' in sys.modules}")
        yield app
        app.window.close()


@commands.command()
def launch(cache: Path, frames: int = _STEPPED) -> None:
    """From starting the program on a new clip until its plot has a score."""
    video = write_long_video(cache / f"480p-{frames}.mp4", _SIZE, frames)
    command = [sys.executable, "-m", "benchmarks.window", "first-score", str(video), str(time.time())]
    subprocess.run(command, check=True)


@commands.command(hidden=True)
def first_score(video: Path, launched: float) -> None:
    with _window() as app:
        print(f"The window is up after {time.time() - launched:.1f} s")
        app.projects.open(video)
        _wait(app, lambda: app.session.snapshot and np.isfinite(app.session.snapshot.curves.adjacent).any())
        print(f"The first frame is scored after {time.time() - launched:.1f} s")


@commands.command()
def short(cache: Path) -> None:
    """A new clip, from opening it to stepping through it."""
    video = write_long_video(cache / f"480p-{_STEPPED}.mp4", _SIZE, _STEPPED)
    with _window() as app:
        app.projects.open(video)
        _report("Event loop while the models load", _wait(app, lambda: app.queue.usable))
        _report(f"Event loop during analysis, {_STEPPED} frames", _wait(app, lambda: _idle(app)))
        _steps(app, f"{_STEPPED} frames")


@commands.command()
def long(cache: Path, frames: int = 20_000, seconds: int = 20) -> None:
    """A long shot with a marked object and final masks."""
    video = write_long_video(cache / f"480p-{frames}.mp4", _SIZE, frames)
    project = long_project(video, cache / f"project-{frames}", real=_STEPPED)
    with _window() as app:
        app.projects.open(project)
        _wait(app, lambda: app.queue.usable and app.queue.analysis_job.active)
        end = time.monotonic() + seconds
        _report(f"Event loop during analysis, {frames} frames", _wait(app, lambda: time.monotonic() > end))
        app.queue.cancel()
        app.window.commands["final_mask"].setChecked(True)
        _wait(app, lambda: _idle(app))
        _steps(app, f"{frames} frames with marks and final masks")
        _report(f"An edit shows, {frames} frames", [_edit(app, frame) for frame in range(10, 30)])


@commands.command()
def sheet(cache: Path, frames: int = 20_000) -> None:
    """The contact sheet of a long shot, while its pictures are being loaded."""
    video = write_long_video(cache / f"480p-{frames}.mp4", _SIZE, frames)
    with _window() as app:
        app.projects.open(long_project(video, cache / f"project-{frames}", real=_STEPPED))
        _wait(app, lambda: app.queue.usable and app.queue.analysis_job.active)
        app.queue.cancel()
        _wait(app, lambda: _idle(app))
        page = app.window.sheet
        page.subject.setCurrentText("masks")
        _report("Showing the sheet", [_timed(partial(app.window.set_task, Task.SHEET), app)])
        bar, times = page.grid.verticalScrollBar(), []
        for value in [*range(0, 4000, 40), *range(0, bar.maximum(), bar.maximum() // 100)]:
            times.append(_timed(partial(bar.setValue, value), app))
            _wait(app, lambda: True)
        _report("Scrolling", times)
        _report("Filling the view", [_timed(lambda: _wait(app, lambda: _idle(app)), app)])
        _report("Sorting", [_timed(partial(page.order.setCurrentIndex, 1), app)])
        _report("Selecting all", [_timed(page.grid.selectAll, app)])


@commands.command()
def masks(project: Path) -> None:
    """Clicks and strokes on the first object of a copy of a segmented project."""
    with tempfile.TemporaryDirectory() as scratch, _window() as app:
        app.projects.open(shutil.copytree(project, Path(scratch) / "project"))
        _wait(app, lambda: app.queue.usable and _idle(app))
        app.window.set_task(Task.MASKS)
        _wait(app, lambda: _idle(app))
        viewer = app.window.workspace.viewer
        left, top, width, height = viewer.view.landmarks[0].box if viewer.view else Box(0, 0, 1, 1)
        places = [Point(left + width // 2 + step, top + height // 2) for step in range(-20, 20, 4)]

        def shown(act: Callable[[], object]) -> float:
            start, before = time.perf_counter(), app.frames.view
            act()
            _wait(app, lambda: app.frames.view is not before)
            app.window.repaint()
            milliseconds = 1000 * (time.perf_counter() - start)
            _wait(app, lambda: _idle(app))
            return milliseconds

        _report("A click", [shown(partial(viewer.mark_tool.clicked.emit, each, True)) for each in places])
        app.window.commands["tool_brush"].trigger()
        viewer.brush.press(QPointF(left, top), 1, adds=True)
        line = [QPointF(left + step % width, top + step // 4) for step in range(400)]
        _report("The brush moves", [_timed(partial(viewer.brush.move, each, 1), app) for each in line])
        strokes = (partial(viewer.brush.painted.emit, Stroke([each], 30, erases=True)) for each in places[::2])
        _report("A stroke is saved and shown", [shown(viewer.brush.release), *map(shown, strokes)])


@commands.command()
def overview(cache: Path, sequences: int = 3000) -> None:
    """A data set whose overviews are cached, as they are from its second opening on."""
    project = large_project(cache / f"set-{sequences}", sequences)
    with _window() as app:
        start, page, listed = time.perf_counter(), app.window.overview, app.window.workspace.review_list
        app.projects.open(project)
        delays = _wait(app, lambda: len(app.session.finished()) == sequences)
        print(f"All {sequences} overviews are in after {time.perf_counter() - start:.1f} s")
        _report("Event loop meanwhile", delays)
        _wait(app, lambda: _idle(app))
        _report("Showing the overview", [_timed(app.window.commands["overview"].trigger, app)])
        order, bar = Qt.SortOrder.AscendingOrder, page.table.verticalScrollBar()
        _report("Sorting", [_timed(partial(page.table.sortByColumn, column, order), app) for column in range(1, 9)])
        _report("Scrolling", [_timed(partial(bar.setValue, row), app) for row in range(0, bar.maximum(), 50)])
        _report("Filtering", [_timed(partial(page.search.setText, text), app) for text in ("1", "12", "")])
        _report("Listing all sequences' frames", [_timed(listed.everywhere.click, app)])


if __name__ == "__main__":
    commands()
