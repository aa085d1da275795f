"""A worker in a QThread, with its replies delivered on the window's thread."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal

from mqc.jobs.context import Desk
from mqc.jobs.worker import Event, Failed, Finished, Priority, Ticket, Worker
from mqc.progress import Job, Progress, Result, once

# macOS's default of 512 KB overflows in BLAS.
_STACK_BYTES = 16 * 2**20


@dataclass(frozen=True)
class _Request:
    ticket: Ticket
    done: Callable[[Any], object] | None
    failed: Callable[[Failed], object] | None
    slot: str | None
    visible: bool


class _Thread(QThread):
    def __init__(self, worker: Worker, desk: Desk) -> None:
        super().__init__()
        self._worker, self._desk = worker, desk
        self.setStackSize(_STACK_BYTES)

    def run(self) -> None:
        self._worker.serve()
        self._desk.close()


class Runner(QObject):
    """Call it from the window's thread. `desk` is for jobs alone."""

    failed = Signal(str, str)
    _replied = Signal(object)

    def __init__(self, parent: QObject, device: str = "auto") -> None:
        super().__init__(parent)
        self._worker = Worker(self._replied.emit)
        self.desk = Desk(self._worker.report, device)
        self._requests: dict[int, _Request] = {}
        self._replied.connect(self._deliver)
        self._thread = _Thread(self._worker, self.desk)
        self._thread.start()

    def submit(
        self,
        job: Job[Result],
        priority: Priority,
        done: Callable[[Result], object] | None = None,
        *,
        failed: Callable[[Failed], object] | None = None,
        slot: str | None = None,
        visible: bool = False,
    ) -> None:
        """A job replaces any other in its `slot`, whose reply is dropped. `visible` ones show their progress."""
        if slot:
            self.cancel(slot)
        ticket = self._worker.submit(job, priority)
        self._requests[ticket.number] = _Request(ticket, done, failed, slot, visible)

    def call(
        self,
        work: Callable[[], Result],
        priority: Priority,
        done: Callable[[Result], object] | None = None,
        **options: Any,
    ) -> None:
        self.submit(once(work), priority, done, **options)

    def cancel(self, slot: str | None = None) -> None:
        """One slot's job, or everything but saves."""
        for request in self._requests.values():
            if request.ticket.priority != Priority.SAVE and slot in (None, request.slot):
                request.ticket.cancelled = True

    def cancel_visible(self) -> None:
        for request in self._live():
            request.ticket.cancelled = request.visible

    def busy(self, slot: str | None = None) -> bool:
        return any(slot in (None, request.slot) for request in self._live())

    def progress(self) -> Progress | None:
        """Of the most urgent visible job."""
        tickets = [request.ticket for request in self._live() if request.visible and request.ticket.progress]
        return min(tickets).progress if tickets else None

    def shut_down(self) -> None:
        """Destroying a running QThread aborts the program, so this waits."""
        self._requests.clear()
        self._worker.stop()
        self._thread.wait()

    def _live(self) -> list[_Request]:
        return [request for request in self._requests.values() if not request.ticket.cancelled]

    def _deliver(self, event: Event) -> None:
        request = self._requests.pop(event.ticket.number, None)
        if request is None or event.ticket.cancelled:
            return
        if isinstance(event, Finished) and request.done:
            request.done(event.result)
        elif isinstance(event, Failed):
            if request.failed:
                request.failed(event)
            self.failed.emit(event.message, event.details)
