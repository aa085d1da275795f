"""Time from reading to the written export, for each policy, the LIMS scheme and the plain script."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import cv2
import torch
import typer

from mqc.analysis.engine import Engine
from mqc.evaluate.folder import evaluate_folder
from mqc.export.options import ExportOptions, SegmentOptions
from mqc.export.segmentation import write_segmentation
from mqc.export.writer import plan_export, write_export
from mqc.footage.discover import discover
from mqc.footage.listing import list_images
from mqc.footage.source import Selection, Source
from mqc.jobs.pools import analyze_sequence
from mqc.models.devices import has_bf16
from mqc.models.model_set import Models
from mqc.progress import Progress, finish, silent
from mqc.project.project import Project
from mqc.settings import Policy, Settings
from mqc.threads import thread_count

_RUNS: dict[str, dict[str, Any]] = {
    "-n 0": {"n": 0},
    "paper": {"policy": Policy.PAPER},
    "--no-repair": {"repair": False},
    "default": {},
}


class Stopwatch:
    """A report that adds up the seconds of each stage."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self.serial: dict[str, float] = defaultdict(float)
        """The processor time of the calling thread. On a CPU, the models run on the others."""
        self._stage, self._since, self._used = "Opening", time.perf_counter(), time.thread_time()

    def __call__(self, progress: Progress) -> None:
        now, used = time.perf_counter(), time.thread_time()
        self.seconds[self._stage] += now - self._since
        self.serial[self._stage] += used - self._used
        self._stage, self._since, self._used = progress.stage.rpartition(": ")[2], now, used


class TimedModel:
    """Records the processor time of each call. That leaves out waiting, and so is the time inside the model."""

    def __init__(self, model: object, calls: list[tuple[str, float]], **labels: str) -> None:
        """`labels` name the methods to time."""
        self._model, self._calls, self._labels = model, calls, labels

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._model, name)

        def timed(*arguments: object) -> object:
            start = time.thread_time()
            result = method(*arguments)
            self._calls.append((self._labels[name], time.thread_time() - start))
            return result

        return timed if name in self._labels else method


def timed_models(models: Models, calls: list[tuple[str, float]]) -> Models:
    timed: dict[str, Any] = {
        "color": TimedModel(models.color, calls, features="DINOv2", decode="color decoder"),
        "flow": TimedModel(models.flow, calls, encode="flow", estimate="flow"),
        "motion": TimedModel(models.motion, calls, predict="motion network"),
    }
    return replace(models, **timed)


def run_ours(
    sources: Sequence[Source], settings: Settings, engine: Engine, folder: Path, selection: Selection | None = None
) -> dict[str, float]:
    watch = engine.report = Stopwatch()
    with Project.open_or_create(folder / "project") as project:
        project.configure(settings)
        for name in project.add(sources, selection):
            if problem := analyze_sequence(project, name, name, engine).problem:
                raise SystemExit(problem)
        watch(Progress("Exporting", 0, 0))
        plan = plan_export(project, folder / "out", ExportOptions(), engine, silent)
        finish(write_export(project, plan, engine), silent)
    watch(Progress("", 0, 0))
    return watch.seconds


def run_segment(folder: Path, engine: Engine) -> Stopwatch:
    watch = engine.report = Stopwatch()
    with Project(folder / "project") as project:
        finish(write_segmentation(project, folder / "final", SegmentOptions(), engine), watch)
    watch(Progress("", 0, 0))
    for times in (watch.seconds, watch.serial):
        for stage in ("Loading the models", "Loading SAM 2"):
            times.pop(stage, None)
    return watch


def run_plain(sources: Sequence[Source], folder: Path) -> float:
    from benchmarks.plain import PlainScript

    script = PlainScript()
    torch.set_num_threads(thread_count())
    cv2.setNumThreads(thread_count())
    start = time.perf_counter()
    for source in sources:
        script.run(list_images(source.path), folder)
    return time.perf_counter() - start


def shares(seconds: dict[str, float], total: float) -> str:
    return ", ".join(f"{name} {value / total:.0%}" for name, value in seconds.items() if value > total / 200)


def main(
    footage: Path,
    split: str | None = None,
    sequence: Annotated[list[str] | None, typer.Option(help="Only this one; may be repeated.")] = None,
    device: str = "auto",
    plain: bool = True,
) -> None:
    sources = [source for source in discover(footage, split=split) if not sequence or source.name in sequence]
    frames = sum(len(list_images(source.path)) for source in sources)
    engine = Engine(device)
    settings = engine.prepare(Settings())
    models = engine.models(settings)
    on_cpu = models.device.type == "cpu"
    print(
        f"{frames} frames, {settings.flow} on {models.device}, {thread_count()} threads",
        "bf16" if has_bf16(models.device) else "fp32",
        sep=", ",
    )
    totals = {}
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)

        def quality(maps: Path) -> str:
            return f"S-M {finish(evaluate_folder(sources, maps), silent).overall().s_measure:.4f}"

        run_ours(sources[:1], settings, engine, root / "warm-up", Selection(stop=8) if on_cpu else None)
        for name, changes in _RUNS.items():
            calls: list[tuple[str, float]] = []
            timed = Engine(models=timed_models(models, calls))
            stages = run_ours(sources, replace(settings, **changes), timed, root / name)
            total = totals[name] = sum(stages.values())
            print(f"{name}: {total:.1f} s, {frames / total:.1f} frames a second, {quality(root / name / 'out')}")
            print(f"  by stage: {shares(stages, total)}", flush=True)
            if on_cpu:
                bare: dict[str, float] = defaultdict(float)
                for model, seconds in calls:
                    bare[model] += seconds / thread_count()
                print(f"  {total / sum(bare.values()):.2f}× the bare calls: {shares(bare, total)}", flush=True)
        print(", ".join(f"{name} over -n 0: {totals[name] / totals['-n 0']:.2f}×" for name in ("paper", "default")))
        print(f"repair adds {totals['default'] / totals['--no-repair'] - 1:.0%}")
        watch = run_segment(root / "default", engine)
        seconds = sum(watch.seconds.values())
        serial = {stage: each for stage, each in watch.serial.items() if stage != "Fine-tuning"}
        print(
            f"segment: {seconds:.1f} s, {frames / seconds:.1f} frames a second, {quality(root / 'default/final')}",
            f"{seconds / totals['default']:.2f}× the default run; by stage: {shares(watch.seconds, seconds)}",
            f"serial, without fine-tuning: {1000 * sum(serial.values()) / frames:.0f} ms a frame; "
            + shares(serial, sum(serial.values())),
            sep="\n  ",
        )
        if plain and on_cpu:
            seconds = run_plain(sources, root / "plain")
            print(
                f"plain script: {seconds:.1f} s, {quality(root / 'plain/maps')}",
                f"paper is {seconds / totals['paper']:.2f}× as fast",
                sep="; ",
            )
        if models.device.type == "cuda":
            print(f"{torch.cuda.get_device_name()}, peak {torch.cuda.max_memory_allocated() / 1e9:.1f} GB")


if __name__ == "__main__":
    typer.run(main)
