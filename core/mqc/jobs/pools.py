"""Analyzing a project's sequences here, in local processes, or on a Dask cluster. Sequences are independent."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection, wait
from typing import TYPE_CHECKING, Protocol, TypeVar

import cv2

from mqc.analysis.engine import Engine
from mqc.errors import FootageError, MqcError, ProjectError
from mqc.jobs.cluster import cluster_executor
from mqc.jobs.service import Analyzed
from mqc.models.allocator import reuse_large_arrays
from mqc.progress import Progress, Report
from mqc.project.catalog import is_project
from mqc.project.diagnoses import diagnoses_of
from mqc.project.edits import Change
from mqc.project.notices import mask_notices, notices_of
from mqc.project.project import Project
from mqc.project.review_list import causes_of, entry_notices, listed_frames
from mqc.project.sequence import OpenSequence
from mqc.reference.base import Reference
from mqc.reference.kinds import REFERENCES
from mqc.threads import THREADS_VARIABLE, granted_cores

if TYPE_CHECKING:
    from mqc.models.model_set import Models

Result = TypeVar("Result")
_worker = threading.local()


class WorkerPool(Protocol):
    @property
    def has_several(self) -> bool:
        """Whether it may work on several sequences at once."""

    def call(self, work: Callable[[Engine], Result]) -> Result:
        """Runs `work` where the models are. It must pickle."""

    def analyze(self, project: Project, names: Sequence[str], reference: Reference | None) -> Iterator[Analyzed]:
        """In the order in which they finish. Each is first set to `reference`, if one is given."""


def analyze_sequence(
    project: Project, name: str, label: str, engine: Engine, *, reference: Reference | None = None
) -> Analyzed:
    def report(progress: Progress) -> None:
        engine.report(replace(progress, stage=f"{label}: {progress.stage}"))

    if not is_project(project.folder):
        raise MqcError(f"A worker can't see {project.folder}. Workers need a shared file system, with the same paths.")
    recoveries: list[str] = []
    try:
        recoveries = project.check(name, report)
        with project.sequence(name, report) as sequence:
            sequence.clip.check_inputs()
            with _scored_against(sequence, reference):
                for progress in engine.analyze(sequence):
                    report(progress)
            sequence.apply_proposals()
            review, problem = sequence.review(), sequence.clip.survey.problem
            notices = [notice for notice in notices_of(sequence, review) if notice != problem]
            notices += mask_notices(sequence)
            other = None if sequence.settings.compare_on_request else sequence.compared()
            if other and (mean := other.review().summary().avg_sm) is not None:
                notices.append(f"{name}: with {other.results.flow_name}, avgSM {mean:.3f}")
            listed = listed_frames(name, review.frames, diagnoses_of(sequence.references, review.frames))
            notices += entry_notices(name, listed)
            return Analyzed(name, review.summary(), notices, problem, to_review=causes_of(listed))
    except (FootageError, ProjectError) as error:
        return Analyzed(name, notices=recoveries, problem=str(error), refused=isinstance(error, FootageError))


@contextmanager
def _scored_against(sequence: OpenSequence, reference: Reference | None) -> Iterator[None]:
    """The reference stays chosen unless the work inside fails."""
    if reference and not REFERENCES[reference].is_available(sequence.references):
        raise ProjectError(f"{sequence.name} has no {REFERENCES[reference].label} to score against.")
    undo = sequence.apply(Change(reference=reference)) if reference else None
    try:
        yield
    except MqcError:
        if undo:
            sequence.apply(undo)
        raise


class _InProcess:
    has_several = False

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def call(self, work: Callable[[Engine], Result]) -> Result:
        return work(self._engine)

    def analyze(self, project: Project, names: Sequence[str], reference: Reference | None) -> Iterator[Analyzed]:
        for position, name in enumerate(names, 1):
            label = name if len(names) == 1 else f"{name} ({position}/{len(names)})"
            yield analyze_sequence(project, name, label, self._engine, reference=reference)


class _OnExecutor:
    has_several = True

    def __init__(self, executor: Executor, device: str, report: Report) -> None:
        self._executor, self._device, self._report = executor, device, report

    def call(self, work: Callable[[Engine], Result]) -> Result:
        self._report(Progress("Waiting for a worker", 0, 0))
        return self._executor.submit(_on_worker, self._device, work).result()

    def analyze(self, project: Project, names: Sequence[str], reference: Reference | None) -> Iterator[Analyzed]:
        jobs = (partial(analyze_sequence, project.delegated(), name, name, reference=reference) for name in names)
        futures = [self._executor.submit(_on_worker, self._device, job) for job in jobs]
        self._report(Progress("Sequences", 0, len(names)))
        for done, future in enumerate(as_completed(futures), 1):
            yield future.result()
            self._report(Progress("Sequences", done, len(names)))


@contextmanager
def open_pool(
    device: str, jobs: int | None, scheduler: str | None, report: Report, models: "Models | None" = None
) -> Iterator[WorkerPool]:
    """`device` may list several, with commas. They get `jobs` processes in turn, by default one each."""
    devices = [name.strip() for name in device.split(",")]
    if scheduler is not None and (jobs is not None or len(devices) > 1):
        raise MqcError("A cluster has its own workers: with --scheduler, leave out --jobs and give one --device.")
    if jobs is not None and jobs < len(devices):
        raise MqcError(f"--jobs is {jobs}, and must be at least the number of devices, {len(devices)}.")
    if models and (scheduler is not None or (jobs or len(devices)) > 1):
        raise MqcError("Loaded models can't be sent to other processes: leave out `models`, or use one worker.")
    if scheduler is not None:
        with cluster_executor(scheduler) as executor:
            yield _OnExecutor(executor, device, report)
    elif (count := jobs or len(devices)) > 1:
        with _local_processes([devices[index % len(devices)] for index in range(count)]) as executor:
            yield _OnExecutor(executor, device, report)
    else:
        yield _InProcess(Engine(device, report, models))


@contextmanager
def _local_processes(devices: Sequence[str]) -> Iterator[Executor]:
    context = multiprocessing.get_context("spawn")  # CUDA doesn't survive a fork.
    free_devices: multiprocessing.SimpleQueue[str] = context.SimpleQueue()
    for device in devices:
        free_devices.put(device)
    threads = max(granted_cores() // len(devices), 1)
    worker_end, parent_end = context.Pipe(duplex=False)
    executor = ProcessPoolExecutor(len(devices), context, _start_worker, (free_devices, threads, worker_end))
    try:
        for _ in devices:  # Each request starts a process, and they should load torch side by side.
            executor.submit(os.getpid)
        yield executor
    except BrokenExecutor as error:
        raise MqcError("A worker process died, perhaps for lack of memory. What is done is kept: run again.") from error
    finally:
        parent_end.close()
        executor.shutdown(cancel_futures=True)
        worker_end.close()
        free_devices.close()


def _start_worker(free_devices: "multiprocessing.SimpleQueue[str]", threads: int, worker_end: Connection) -> None:
    def exit_with_the_run() -> None:
        # The pipe closes when the run ends or is killed, and nothing may write to the project after that.
        wait([worker_end])
        os._exit(0)

    os.environ[THREADS_VARIABLE] = str(threads)
    cv2.setNumThreads(threads)
    reuse_large_arrays()
    _worker.assigned_device = free_devices.get()
    threading.Thread(target=exit_with_the_run, daemon=True).start()
    import torch

    torch.set_num_threads(threads)  # A user's script may have imported it before the variable was set.


def _on_worker(device: str, work: Callable[[Engine], Result]) -> Result:
    """A worker's thread keeps its models from one sequence to the next."""
    device = getattr(_worker, "assigned_device", device)
    if getattr(_worker, "device", None) != device:
        _worker.device, _worker.engine = device, Engine(device)
    return work(_worker.engine)
