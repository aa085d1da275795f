"""A queue of prioritized, cancellable jobs for one long-lived thread. It knows nothing of Qt."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from itertools import count
from queue import PriorityQueue
from typing import Any, Generic

from mqc.errors import MqcError
from mqc.progress import Cancelled, Job, Progress, Result


class Priority(IntEnum):
    SAVE = 0
    """A person's edit. It is done even when it is canceled or the worker is stopping."""
    NOW = 1
    SOON = 2
    BACKGROUND = 3
    LAST = 4


@dataclass(eq=False)
class JobHandle(Generic[Result]):
    """A job, and what to do with its result. Without a job it is inactive, and can stand for one not yet started.

    Its methods are for the thread that submits it, and the callbacks run there.
    """

    job: Job[Result] | None = None
    priority: Priority = Priority.LAST
    done: Callable[[Result], object] | None = None
    failed: Callable[["Failed"], object] | None = None
    visible: bool = False
    """Whether the user sees its progress, and can cancel it."""
    progress: Progress | None = None
    ended: bool = False

    @property
    def active(self) -> bool:
        """Whether a callback is still to come."""
        return self.job is not None and not self.ended

    def cancel(self) -> None:
        """No callback follows, and the job stops at its next step or report."""
        # Callbacks may hold widgets, which mustn't be freed on the worker's thread.
        self.ended, self.done, self.failed = True, None, None

    def deliver(self, reply: "Reply") -> None:
        done, failed = self.done, self.failed
        self.cancel()
        if isinstance(reply, Finished) and done:
            done(reply.result)
        elif isinstance(reply, Failed) and failed:
            failed(reply)


@dataclass(frozen=True)
class Finished(Generic[Result]):
    handle: JobHandle[Result]
    result: Result


@dataclass(frozen=True)
class Failed:
    handle: JobHandle[Any]
    message: str
    details: str
    kind: type[Exception]


@dataclass(frozen=True)
class Stopped:
    handle: JobHandle[Any]


Reply = Finished[Any] | Failed | Stopped


class Worker:
    def __init__(self, reply: Callable[[Reply], None]) -> None:
        """`reply` is called on the worker's thread, exactly once for each job."""
        self._reply = reply
        self._queue: PriorityQueue[tuple[int, int, JobHandle[Any]]] = PriorityQueue()
        self._numbers = count()
        self._current: JobHandle[Any] | None = None
        self._stopping = False

    def submit(self, handle: JobHandle[Result]) -> JobHandle[Result]:
        self._queue.put((handle.priority, next(self._numbers), handle))
        return handle

    def stop(self) -> None:
        """Makes `serve` return once the edits are saved."""
        self._stopping = True
        self._queue.put((Priority.LAST + 1, next(self._numbers), JobHandle()))

    def report(self, progress: Progress) -> None:
        """For the running job's work that can't yield, such as a download."""
        if self._current:
            self._current.progress = progress
            self._check(self._current)

    def serve(self) -> None:
        while True:
            _, number, handle = self._queue.get()
            if handle.job is None:
                return
            self._current = handle
            try:
                self._step(handle, handle.job, number)
            except Exception as error:
                expected = isinstance(error, MqcError | OSError)
                message = str(error) if expected else f"Something unexpected went wrong: {error!r}"
                self._reply(Failed(handle, message, traceback.format_exc(), type(error)))

    def _step(self, handle: JobHandle[Result], job: Job[Result], number: int) -> None:
        try:
            self._check(handle)
            handle.progress = next(job)
            self._queue.put((handle.priority, number, handle))
        except StopIteration as end:
            self._reply(Finished(handle, end.value))
        except Cancelled:
            job.close()  # Its cleanup can fail too, as when it flushes a file to a full disk.
            self._reply(Stopped(handle))

    def _check(self, handle: JobHandle[Any]) -> None:
        if handle.priority != Priority.SAVE and (handle.ended or self._stopping):
            raise Cancelled
