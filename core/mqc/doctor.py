"""Checking a device: every stage runs on a rendered clip there and on the CPU, and the results are compared."""

import platform
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mqc.analysis.engine import Engine
from mqc.analysis.segmenting import segment
from mqc.demo.clip import PAUSE, demo_frames
from mqc.errors import ModelError
from mqc.export.writer import versions
from mqc.footage.discover import discover
from mqc.imaging.arrays import Mask
from mqc.imaging.geometry import box_round
from mqc.imaging.picture_files import write_image
from mqc.jobs.pools import analyze_sequence
from mqc.marks.records import Mark
from mqc.models.devices import resolve_device
from mqc.progress import Progress, Report, finish, silent
from mqc.project.marking import marking
from mqc.project.output import Output
from mqc.project.project import Project
from mqc.project.segment_plan import SegmentChoice, plan_shots
from mqc.project.sequence import OpenSequence
from mqc.score.davis import region_similarity
from mqc.settings import Settings
from mqc.stages.following import following_steps

# The subject walks, and then pauses, so that candidates are needed.
_COMPARED_FRAMES = range(PAUSE.start - 4, PAUSE.start + 2)
_TIMED_GPU_FRAMES = range(48)
_LEAST_OVERLAP_WITH_TRUTH = 0.7
_MAP_LIMIT = 0.1
_FLOW_LIMIT = 0.1
"""In pixels. Both limits leave room for another precision, and for a fine-tuning that rounds otherwise."""

Results = Mapping[object, NDArray[Any]]


@dataclass(frozen=True)
class Trial:
    stages: Mapping[str, Results]
    """Each stage's maps or flows, by frame and offset."""
    speeds: Mapping[str, float]
    """In frames a second."""
    overlap_with_truth: float


class Difference(NamedTuple):
    amount: float
    limit: float

    @property
    def is_small(self) -> bool:
        return self.amount <= self.limit


def check_device(
    device: str, settings: Settings | None = None, *, report: Report = silent, notify: Callable[[str], None]
) -> None:
    """It raises if the device's results differ from the CPU's, or miss the clip's object."""
    system = f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"
    notify(", ".join([system, *(f"{package} {version}" for package, version in versions().items())]))
    engine = Engine(device, report)
    for notice in engine.device_notices():
        notify(notice)
    settings, on_cpu = engine.prepare(settings or Settings()), resolve_device(device).type == "cpu"
    expected = run_trial(engine if on_cpu else Engine("cpu", report), settings, _COMPARED_FRAMES)
    found = run_trial(engine, settings, _COMPARED_FRAMES)
    notify(f"{'Difference from a second run' if on_cpu else 'Difference from the CPU'}, with {settings.flow}:")
    differences = {stage: difference(results, found.stages[stage]) for stage, results in expected.stages.items()}
    for stage, each in differences.items():
        notify(f"  {stage:<24}{each.amount:.4f}  (limit {each.limit})  {'same' if each.is_small else 'DIFFERENT'}")
    notify(f"The final masks overlap the true ones by {found.overlap_with_truth:.2f}.")
    if different := [stage for stage, each in differences.items() if not each.is_small]:
        raise ModelError(f"The results differ in: {', '.join(different)}. Don't trust this device: use --device cpu.")
    if found.overlap_with_truth < _LEAST_OVERLAP_WITH_TRUTH:
        raise ModelError("The final masks miss the clip's object. The weights may be damaged: install again.")
    speeds = (found if on_cpu else run_trial(engine, settings, _TIMED_GPU_FRAMES)).speeds
    notify("Frames a second: " + ", ".join(f"{speed:.1f} {work}" for work, speed in speeds.items()))
    notify("Everything works.")


def difference(expected: Results, found: Results) -> Difference:
    """Of flows, the mean distance, and of maps, a share of what they mark. A near tie may give each other picks."""
    pairs = [
        (expected[key].astype(np.float32), found[key].astype(np.float32)) for key in expected.keys() & found.keys()
    ]
    if not pairs:
        return Difference(np.inf if expected or found else 0, _MAP_LIMIT)
    if pairs[0][0].ndim == 3:
        return Difference(fmean(np.linalg.norm(first - second, axis=2).mean() for first, second in pairs), _FLOW_LIMIT)
    marked = sum(np.maximum(*pair).sum() for pair in pairs)
    return Difference(float(sum(np.abs(first - second).sum() for first, second in pairs) / max(marked, 1)), _MAP_LIMIT)


def run_trial(engine: Engine, settings: Settings, frames: range) -> Trial:
    """On these frames of the demo. Loading the models isn't timed."""
    engine.prepare(settings)
    engine.prompter()
    with tempfile.TemporaryDirectory() as scratch, Project.open_or_create(Path(scratch) / "project") as project:
        masks = _render(Path(scratch) / "clip", frames, engine.report)
        project.configure(settings)
        (name,) = project.add(discover(Path(scratch) / "clip"))
        times = [time.perf_counter()]
        if problem := analyze_sequence(project, name, name, engine).problem:
            raise ModelError(problem)
        times.append(time.perf_counter())
        with project.sequence(name) as sequence:
            stages = _analyzed(sequence) | _segmented(sequence, engine)
            times.append(time.perf_counter())
            stages["marked object"] = _followed(sequence, engine, masks[0])
            times.append(time.perf_counter())
    overlaps = [region_similarity(stages["final masks"][frame] > 127, mask) for frame, mask in enumerate(masks)]
    speeds = len(frames) / np.diff(times)
    return Trial(stages, dict(zip(("analyzing", "segmenting", "following"), speeds, strict=True)), fmean(overlaps))


def _render(folder: Path, frames: range, report: Report) -> list[Mask]:
    masks: list[Mask] = []
    for picture, mask in islice(demo_frames(), frames.start, frames.stop):
        report(Progress("Rendering a clip", len(masks), len(frames)))
        write_image(folder / f"{len(masks):05d}.jpg", picture)
        masks.append(mask)
    return masks


def _analyzed(sequence: OpenSequence) -> dict[str, Results]:
    results, frames = sequence.results, sequence.review().frames
    adjacent = [(frame.frame, frame.adjacent_offset) for frame in frames]
    outputs = [Output.of(sequence.references, frame) for frame in frames]
    stages: dict[str, dict[object, Any]] = {
        "color saliency": {frame.frame: results.color.map(frame.frame) for frame in frames},
        "flow": {place: results.flows.flow(*place) for place in adjacent},
        "motion saliency": {place: results.motion.map(*place) for place in results.motion.facts()},
        "repaired flow": {each.place: data.flow() for each in outputs if each.outline and (data := each.stored())},
    }
    return dict(stages)


def _segmented(sequence: OpenSequence, engine: Engine) -> dict[str, Results]:
    plans, stages = plan_shots(sequence, sequence.review()), dict[str, Results]()
    for stage, refine in (("LIMS scheme", False), ("final masks", True)):
        runs = SegmentChoice(refine=refine).runs(sequence, plans)
        finish(segment(runs, engine.tools(sequence)), engine.report)
        stages[stage] = {frame: run.cropped_map(frame) for run in runs for frame in run.plan.shot}
    return stages


def _followed(sequence: OpenSequence, engine: Engine, first: Mask) -> Results:
    sequence.apply(marking(sequence, {0: (Mark(box=box_round(first)),)}))
    (track,), size = sequence.references.tracks, sequence.clip.survey.crop.size
    for progress in following_steps([track], engine.tools(sequence), lambda frame: None):
        engine.report(progress)
    (edited,) = sequence.references.edited
    return {frame: composite.saliency for frame in track.frames if (composite := edited.composite(frame, size))}
