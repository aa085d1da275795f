"""How quickly the window answers, on 480p video: at start, stepping, and while it analyzes."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import typer
from PySide6.QtCore import QEventLoop

from benchmarks.footage import write_long_video
from mqc.footage.discover import discover
from mqc.imaging.geometry import Size
from mqc.pick.records import Candidate
from mqc.project.keys import COLOR_KEY
from mqc.project.project import Project
from mqc.project.results import ReferenceResult
from mqc.settings import DIS, Settings
from mqc_gui.app.assembly import App
from mqc_gui.app.startup import create_application
from mqc_gui.state.places import HOME_VARIABLE
from mqc_gui.timers import timer

_TICK_MS = 5
_SIZE = Size(854, 480)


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


def _invent_scores(video: Path, folder: Path, unscored: int) -> None:
    """Fills the timeline with random scores, as computing 20,000 would take hours. The rest is really analyzed."""
    random = np.random.default_rng(0)
    with Project.open_or_create(folder) as project:
        project.configure(Settings(flow=DIS))
        with project.sequence(project.add(discover(video))[0]) as sequence:
            count = len(sequence.clip)
            frames, blank = range(unscored, count), np.zeros((2, 2), np.uint8)
            scores = [
                (frame, Candidate(offset, score + 0.01 * (offset - 1), 0.8))
                for frame, score in zip(frames, random.uniform(0.6, 1, len(frames)).tolist(), strict=True)
                for offset in ((-4, -3, -2, -1, 1, 2, 3, 4) if score < 0.8 else (-1, 1))
                if frame + offset < count
            ]
            sequence.results.add_step(colors=[ReferenceResult(frame, blank, 0.1) for frame in frames])
            sequence.results.add_scores(COLOR_KEY, scores)


def main(cache: Path, frames: int = 20_000, seconds: int = 30) -> None:
    """CACHE keeps the generated videos between runs. It needs a display, such as Xvfb."""
    short = write_long_video(cache / "480p-80.mp4", _SIZE, 80)
    long = write_long_video(cache / f"480p-{frames}.mp4", _SIZE, frames)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ[HOME_VARIABLE] = scratch
        application = create_application()
        app = App()
        app.window.show()
        application.processEvents()
        print(f"Window up; torch imported: {'torch' in sys.modules}")

        app.projects.open(short)
        _report("Event loop while the models load", _wait(app, lambda: app.queue.usable))
        _report("Event loop during analysis, 80 frames", _wait(app, lambda: _idle(app)))
        app.playhead.go(0)
        for name, direction in (("forward", 1), ("back", -1)):
            times = []
            for _ in range(70):
                times.append(_step(app, direction))
                until = time.monotonic() + 0.06
                _wait(app, lambda until=until: time.monotonic() > until)  # type: ignore[misc]
            _report(f"Step {name}", times)

        app.projects.close()
        _wait(app, lambda: _idle(app))
        _invent_scores(long, Path(scratch) / "long", unscored=1000)
        app.projects.open(Path(scratch) / "long")
        _wait(app, lambda: app.session.snapshot and app.queue.analysis_job.active)
        end = time.monotonic() + seconds
        _report(f"Event loop during analysis, {frames} frames", _wait(app, lambda: time.monotonic() > end))
        app.window.close()


if __name__ == "__main__":
    typer.run(main)
