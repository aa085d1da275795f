"""Analyzing a project's sequences here, in local processes, or on a Dask cluster. Sequences are independent."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing.connection import Connection, wait
from typing import Protocol, TypeVar

import cv2

from mqc.analysis.engine import Engine
from mqc.errors import FootageError, MqcError, ProjectError
from mqc.pick.records import Reference
from mqc.pick.review import Summary
from mqc.progress import Progress, Report
from mqc.project.catalog import is_project
from mqc.project.edits import Change
from mqc.project.project import Project
from mqc.project.sequence import OpenSequence
from mqc.threads import THREADS_VARIABLE, granted_cores

Result = TypeVar("Result")
_here = threading.local()


@dataclass(frozen=True)
class Analyzed:
    name: str
    summary: Summary | None = None
    notices: Sequence[str] = ()
    problem: str | None = None
    refused: bool = False
    """Whether its footage, masks, imports or range are why it has no summary."""


class Crew(Protocol):
    def ask(self, work: Callable[[Engine], Result]) -> Result:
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
            sequence.check_inputs()
            with _scored_against(sequence, reference):
                for progress in engine.analyze(sequence):
                    report(progress)
            sequence.apply_proposals()
            review, problem = sequence.review(), sequence.clip.survey.problem
            notices = [notice for notice in sequence.notices(review) if notice != problem]
            if (other := sequence.compared()) and (mean := other.review().summary().avg_sm) is not None:
                notices.append(f"{name}: with {other.flow_name}, avgSM {mean:.3f}")
            return Analyzed(name, review.summary(), notices, problem)
    except (FootageError, ProjectError) as error:
        return Analyzed(name, notices=recoveries, problem=str(error), refused=isinstance(error, FootageError))


@contextmanager
def _scored_against(sequence: OpenSequence, reference: Reference | None) -> Iterator[None]:
    """The reference stays chosen unless the work inside fails."""
    undo = sequence.apply(Change(reference=reference)) if reference else None
    try:
        yield
    except MqcError:
        if undo:
            sequence.apply(undo)
        raise


class _Alone:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def ask(self, work: Callable[[Engine], Result]) -> Result:
        return work(self._engine)

    def analyze(self, project: Project, names: Sequence[str], reference: Reference | None) -> Iterator[Analyzed]:
        for position, name in enumerate(names, 1):
            label = name if len(names) == 1 else f"{name} ({position}/{len(names)})"
            yield analyze_sequence(project, name, label, self._engine, reference=reference)


class _Workers:
    def __init__(self, executor: Executor, device: str, report: Report) -> None:
        self._executor, self._device, self._report = executor, device, report

    def ask(self, work: Callable[[Engine], Result]) -> Result:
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
def hire(device: str, jobs: int | None, scheduler: str | None, report: Report) -> Iterator[Crew]:
    """`device` may list several, with commas. They get `jobs` processes in turn, by default one each."""
    devices = [name.strip() for name in device.split(",")]
    if scheduler is not None and (jobs is not None or len(devices) > 1):
        raise MqcError("A cluster has its own workers: with --scheduler, leave out --jobs and give one --device.")
    if jobs is not None and jobs < len(devices):
        raise MqcError(f"--jobs is {jobs}, and must be at least the number of devices, {len(devices)}.")
    if scheduler is not None:
        from mqc.jobs.cluster import cluster_executor

        with cluster_executor(scheduler) as executor:
            yield _Workers(executor, device, report)
    elif (count := jobs or len(devices)) > 1:
        with _local_processes([devices[index % len(devices)] for index in range(count)]) as executor:
            yield _Workers(executor, device, report)
    else:
        yield _Alone(Engine(device, report))


@contextmanager
def _local_processes(devices: Sequence[str]) -> Iterator[Executor]:
    context = multiprocessing.get_context("spawn")  # CUDA doesn't survive a fork.
    seats: multiprocessing.SimpleQueue[str] = context.SimpleQueue()
    for device in devices:
        seats.put(device)
    threads = max(granted_cores() // len(devices), 1)
    lifeline, held = context.Pipe(duplex=False)
    executor = ProcessPoolExecutor(len(devices), context, _take_seat, (seats, threads, lifeline))
    try:
        for _ in devices:  # Each request starts a process, and they should load torch side by side.
            executor.submit(os.getpid)
        yield executor
    except BrokenExecutor as error:
        raise MqcError("A worker process died, perhaps for lack of memory. What is done is kept: run again.") from error
    finally:
        held.close()
        executor.shutdown(cancel_futures=True)
        lifeline.close()
        seats.close()


def _take_seat(seats: "multiprocessing.SimpleQueue[str]", threads: int, lifeline: Connection) -> None:
    def end_with_the_run() -> None:
        # The pipe closes when the run ends or is killed, and nothing may write to the project after that.
        wait([lifeline])
        os._exit(0)

    os.environ[THREADS_VARIABLE] = str(threads)
    cv2.setNumThreads(threads)
    _here.seat = seats.get()
    threading.Thread(target=end_with_the_run, daemon=True).start()
    import torch

    import mqc.models.model_set  # noqa: F401

    torch.set_num_threads(threads)  # A user's script may have imported it before the variable was set.


def _on_worker(device: str, work: Callable[[Engine], Result]) -> Result:
    """A worker's thread keeps its models from one sequence to the next."""
    device = getattr(_here, "seat", device)
    if getattr(_here, "device", None) != device:
        _here.device, _here.engine = device, Engine(device)
    return work(_here.engine)
