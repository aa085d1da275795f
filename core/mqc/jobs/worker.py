"""A queue of prioritized, cancellable jobs for one long-lived thread. It knows nothing of Qt."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import count
from queue import PriorityQueue
from typing import Any

from mqc.errors import MqcError
from mqc.progress import Cancelled, Job, Progress


class Priority(IntEnum):
    SAVE = 0
    """A person's edit. It is done even when the worker is stopping."""
    NOW = 1
    SOON = 2
    BACKGROUND = 3
    LAST = 4
    _STOP = 5


@dataclass(order=True)
class Ticket:
    priority: Priority
    number: int
    job: Job[Any] | None = field(compare=False)
    cancelled: bool = field(default=False, compare=False)
    """Any thread may set it. The job stops at its next step or report."""
    progress: Progress | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Finished:
    ticket: Ticket
    result: object


@dataclass(frozen=True)
class Failed:
    ticket: Ticket
    message: str
    details: str
    kind: type[Exception]


@dataclass(frozen=True)
class Stopped:
    ticket: Ticket


Event = Finished | Failed | Stopped


class Worker:
    def __init__(self, emit: Callable[[Event], None]) -> None:
        """`emit` is called on the worker's thread, exactly once for each ticket."""
        self._emit = emit
        self._queue: PriorityQueue[Ticket] = PriorityQueue()
        self._numbers = count()
        self._current: Ticket | None = None
        self._stopping = False

    def submit(self, job: Job[Any], priority: Priority) -> Ticket:
        ticket = Ticket(priority, next(self._numbers), job)
        self._queue.put(ticket)
        return ticket

    def stop(self) -> None:
        """Makes `serve` return once the edits are saved."""
        self._stopping = True
        self._queue.put(Ticket(Priority._STOP, next(self._numbers), None))

    def report(self, progress: Progress) -> None:
        """For the running job's work that can't yield, such as a download."""
        if self._current:
            self._current.progress = progress
            self._check(self._current)

    def serve(self) -> None:
        while (ticket := self._queue.get()).job is not None:
            self._current = ticket
            try:
                self._step(ticket, ticket.job)
            except Exception as error:
                expected = isinstance(error, MqcError | OSError)
                message = str(error) if expected else f"Something unexpected went wrong: {error!r}"
                self._emit(Failed(ticket, message, traceback.format_exc(), type(error)))

    def _step(self, ticket: Ticket, job: Job[Any]) -> None:
        try:
            self._check(ticket)
            ticket.progress = next(job)
            self._queue.put(ticket)
        except StopIteration as end:
            self._emit(Finished(ticket, end.value))
        except Cancelled:
            job.close()  # Its cleanup can fail too, as when it flushes a file to a full disk.
            self._emit(Stopped(ticket))

    def _check(self, ticket: Ticket) -> None:
        if ticket.priority != Priority.SAVE and (ticket.cancelled or self._stopping):
            raise Cancelled
