"""The Python API. The `mqc` command is a thin layer over these functions."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from mqc.analysis.engine import Engine
from mqc.editing import (
    clear_ignored,
    clear_marks,
    end_object,
    ignore_region,
    keep_object,
    lock_frames,
    mark,
    merge_objects,
    objects,
    remove_objects,
    rename_object,
    renumber_object,
    split_object,
)
from mqc.errors import FootageError, MqcError, ProjectError
from mqc.evaluate.folder import evaluate_folder
from mqc.evaluate.project import evaluate_project
from mqc.evaluate.records import Evaluation, EvaluationOptions
from mqc.evaluate.report import write_report
from mqc.export.options import ExportOptions, Labels, SegmentOptions
from mqc.export.segmentation import SegmentResult, write_segmentation
from mqc.export.writer import ExportPlan, plan_export, write_export
from mqc.footage.discover import discover
from mqc.footage.imports import with_imports
from mqc.footage.source import Selection, Source
from mqc.jobs import service
from mqc.jobs.pools import WorkerPool, open_pool
from mqc.jobs.service import Analyzed
from mqc.models.listing import Listing
from mqc.models.registry import registered
from mqc.pick.review import Summary
from mqc.progress import Progress, Report, finish, silent
from mqc.project.catalog import is_project, read_catalog
from mqc.project.entries import Frames, selected
from mqc.project.object_listing import ListedObject
from mqc.project.project import Project
from mqc.project.recovery import recover as recover_project
from mqc.project.review_list import review_notice
from mqc.reference.base import Reference
from mqc.reference.kinds import CHOICES
from mqc.settings import Settings
from mqc.threads import opencv_threads_restored

if TYPE_CHECKING:
    from mqc.models.model_set import Models

__all__ = [
    "Evaluation",
    "EvaluationOptions",
    "ExportOptions",
    "IncompleteRunError",
    "Labels",
    "ListedObject",
    "Listing",
    "MqcError",
    "Progress",
    "Project",
    "RunResult",
    "SegmentOptions",
    "SegmentResult",
    "Selection",
    "Settings",
    "clear_ignored",
    "clear_marks",
    "end_object",
    "evaluate",
    "evaluate_maps",
    "export",
    "ignore_region",
    "keep_object",
    "load_models",
    "lock_frames",
    "mark",
    "merge_objects",
    "objects",
    "recover",
    "registered",
    "relink",
    "remove_objects",
    "rename_object",
    "renumber_object",
    "run",
    "segment",
    "split_object",
    "write_report",
]

Notify = Callable[[str], None]
"""Receives estimates, warnings and each sequence's outcome, as they arise."""


def _untold(message: str) -> None:
    """The notify that tells nobody."""


@dataclass(frozen=True)
class RunResult:
    project: Path
    sequences: dict[str, Summary] = field(default_factory=dict)
    to_review: Counter[str] = field(default_factory=Counter)
    """How many frames need review, by cause."""


class IncompleteRunError(MqcError):
    """Some footage couldn't be used. Everything else is finished, and is in `result`."""

    def __init__(self, problems: dict[str, str], result: RunResult) -> None:
        super().__init__("\n".join(problems.values()))
        self.problems = problems
        self.result = result


def load_models(settings: Settings | None = None, *, device: str = "auto", report: Report = silent) -> "Models":
    """For the other functions' `models`, which then load none of their own, and work on this device."""
    return Engine(device, report).models(settings or Settings())


@opencv_threads_restored()
def run(
    source: Path | str | None,
    project: Path | str,
    settings: Settings | None = None,
    *,
    split: str | None = None,
    masks: Path | str | None = None,
    reference: Reference | str | None = None,
    reference_maps: Path | str | None = None,
    adjacent_flows: Path | str | None = None,
    forget_imports: bool = False,
    selection: Frames | None = None,
    device: str = "auto",
    models: "Models | None" = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    report: Report = silent,
    notify: Notify = _untold,
) -> RunResult:
    """Analyzes `source` into `project` and applies the proposals. What the project holds already is reused.

    Without `source`, it finishes the project's own sequences. Without `settings` or `selection`, the project's stand.
    `selection` may be a mapping, such as {"stop": 50}, which changes only what it names.
    `reference` is what flows are scored against from now on: `color`, `mask`, `marked`, `imported` or `final`.
    `reference_maps` and `adjacent_flows` are folders of the user's own, which stay in use until `forget_imports`.
    Sequences are shared out among `jobs` processes, the devices that `device` lists, or a Dask `scheduler`'s workers.
    If it fails, the project keeps its settings, and each sequence that failed keeps its masks, imports and range.
    """
    folder, reference = Path(project), reference or (Reference.IMPORTED if reference_maps else None)
    if reference and reference not in CHOICES:
        raise MqcError(f"There is no reference {reference!r}. Choose from: {', '.join(CHOICES)}.")
    sources = _own_sources(folder, split, masks) if source is None else _discover(source, split, masks, notify)
    if forget_imports:
        sources = [replace(each, reference_maps=None, flows=None) for each in sources]
    sources = with_imports(sources, reference_maps=reference_maps, flows=adjacent_flows)
    service.check_first_footage(folder, sources, selected(Selection(), selection))
    workers = open_pool(device, jobs, scheduler, report, models)
    with _started(folder, settings, workers, notify) as (opened, pool, outcomes):
        for notice in [f"Devices: {device}"] if "," in device else pool.call(Engine.device_notices):
            notify(notice)
        names = opened.add(sources, selection, report)
        if forget_imports:  # Adding keeps a known sequence's imports, and forgetting drops the new ones too.
            opened.forget_imports(names)
            opened.add(sources, selection)
        if cost := pool.call(partial(Engine.cost, project=opened.delegated(), names=names)):
            notify(f"{cost} That is for one worker." if pool.has_several else str(cost))
        for outcome in pool.analyze(opened, names, Reference(reference) if reference else None):
            outcomes.append(outcome)
            _announce(outcome, notify)
        return _gathered(opened.folder, names, outcomes, notify)


def _discover(
    source: Path | str, split: str | None, masks: Path | str | None, notify: Notify = _untold
) -> list[Source]:
    return discover(Path(source), split=split, masks=Path(masks) if masks else None, notify=notify)


def _own_sources(folder: Path, split: str | None, masks: Path | str | None) -> list[Source]:
    sources = [entry.source for entry in read_catalog(folder).entries]
    if split is not None or masks is not None:
        raise FootageError("A split or masks need the footage as the input, not the project.")
    if not sources:
        raise ProjectError(f"{folder} holds no sequences. Add some with `mqc run INPUT -o PROJECT`.")
    return sources


@contextmanager
def _started(
    folder: Path, settings: Settings | None, workers: AbstractContextManager[WorkerPool], notify: Notify
) -> Iterator[tuple[Project, WorkerPool, list[Analyzed]]]:
    """The project with these settings, workers with their models, and a list for the outcomes that a failure keeps."""
    with ExitStack() as stack:
        # A project in use is refused before the models load, and a new one is made only once they have.
        project = stack.enter_context(Project(folder, writable=True)) if is_project(folder) else None
        stored = project.settings if project else Settings()
        pool_stack = stack.enter_context(ExitStack())
        pool = pool_stack.enter_context(workers)
        settings = pool.call(partial(service.try_settings, wanted=settings or stored, current=stored))
        project = project or stack.enter_context(Project.open_or_create(folder))
        for notice in project.notices:
            notify(notice)
        outcomes = stack.enter_context(service.taken_back_on_failure(project, notify))
        stack.callback(pool_stack.close)  # The workers stop before anything is taken back, and before the lock goes.
        project.configure(settings)
        yield project, pool, outcomes


def _announce(outcome: Analyzed, notify: Notify) -> None:
    if outcome.summary:
        notify(f"{outcome.name}: {outcome.summary}")
    for notice in outcome.notices:
        notify(notice)


def _gathered(folder: Path, names: list[str], outcomes: Iterable[Analyzed], notify: Notify) -> RunResult:
    by_name = {outcome.name: outcome for outcome in outcomes}
    summaries = {name: summary for name in names if (summary := by_name[name].summary)}
    result = RunResult(folder, summaries, sum((by_name[name].to_review for name in names), Counter[str]()))
    if summaries:
        notify(review_notice(result.to_review, sum(each.frames for each in summaries.values())))
    if problems := {name: problem for name in names if (problem := by_name[name].problem)}:
        raise IncompleteRunError(problems, result)
    return result


@opencv_threads_restored()
def export(
    project: Path | str,
    folder: Path | str,
    options: ExportOptions | None = None,
    *,
    device: str = "auto",
    models: "Models | None" = None,
    report: Report = silent,
    notify: Notify = _untold,
) -> ExportPlan:
    """Writes the picks as they stand into a new folder, or updates an earlier export.

    Models load only for flows, and final masks, that aren't stored.
    """
    engine = Engine(device, report, models)
    with Project(project) as opened:
        frozen = opened.frozen()
        plan = plan_export(frozen, Path(folder), options or ExportOptions(), engine, report)
        foreseen = list(plan.notices)
        for message in (*foreseen, str(plan.cost)):
            notify(message)
        with closing(write_export(frozen, plan, engine)) as steps:
            for progress in steps:
                report(progress)
    for message in plan.notices:
        if message not in foreseen:
            notify(message)
    return plan


@opencv_threads_restored()
def segment(
    project: Path | str,
    folder: Path | str,
    options: SegmentOptions | None = None,
    *,
    device: str = "auto",
    models: "Models | None" = None,
    report: Report = silent,
) -> SegmentResult:
    """Finds and outlines the objects, and writes their masks into a folder, or updates it. It changes no pick.

    The project keeps the maps, so the same inputs and seed aren't computed twice.
    """
    with Project(project, migrates=True) as opened:
        return finish(
            write_segmentation(
                opened.frozen(), Path(folder), options or SegmentOptions(), Engine(device, report, models)
            ),
            report,
        )


@opencv_threads_restored()
def evaluate(
    project: Path | str,
    options: EvaluationOptions | None = None,
    *,
    device: str = "auto",
    models: "Models | None" = None,
    report: Report = silent,
) -> Evaluation:
    """Scores the motion maps and the LIMS scheme's final maps against the masks. It changes no pick and no setting.

    Candidates and final maps that the project lacks are computed, and kept for the next time.
    """
    with Project(project, migrates=True) as opened:
        return finish(
            evaluate_project(opened.frozen(), options or EvaluationOptions(), Engine(device, report, models)), report
        )


def evaluate_maps(
    source: Path | str,
    maps: Path | str,
    *,
    split: str | None = None,
    masks: Path | str | None = None,
    report: Report = silent,
) -> Evaluation:
    """Scores any folder of predicted maps against the masks of footage that needn't have been analyzed."""
    return finish(evaluate_folder(_discover(source, split, masks), Path(maps)), report)


def relink(
    project: Path | str,
    source: Path | str,
    *,
    name: str | None = None,
    masks: Path | str | None = None,
    notify: Notify = _untold,
) -> list[str]:
    """Points a project at footage that has moved, or was re-encoded. Returns the sequences that now point there."""
    sources = _discover(source, None, masks)
    with Project(project, writable=True) as opened:
        for notice in opened.notices:
            notify(notice)
        names, notices = service.relink(opened, sources, name)
        for notice in notices:
            notify(notice)
        return names


def recover(project: Path | str, source: Path | str | None = None, *, report: Report = silent) -> list[str]:
    """Restores a project's lost or damaged files, and returns what it did. Damaged files are kept aside.

    `source` is the project's footage. It is needed only if project.json has no backup.
    """
    return recover_project(Path(project), discover(Path(source)) if source else [], report)
