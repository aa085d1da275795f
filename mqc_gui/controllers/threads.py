"""The worker threads. Their replies are delivered on the window's thread."""

from collections.abc import Callable
from typing import Any, TypedDict, Unpack

from PySide6.QtCore import QObject, QThread, Signal

from mqc.jobs.context import WorkerContext
from mqc.jobs.worker import Failed, JobHandle, Priority, Reply, Worker
from mqc.progress import Job, Progress, Result, once
from mqc.project.project import Project
from mqc.project.sequence import OpenSequence
from mqc_gui.state.session import Session

# macOS's default of 512 KB overflows in BLAS.
_STACK_BYTES = 16 * 2**20


class JobOptions(TypedDict, total=False):
    failed: Callable[[Failed], object] | None
    """The failure is shown to the user either way."""
    replaces: JobHandle[Any]
    """An earlier job to cancel."""
    visible: bool


class WorkerThread(QThread):
    """Takes jobs from the window's thread, and replies there. `context` is for its jobs alone."""

    failed = Signal(str, str)
    _replied = Signal(object)

    def __init__(self, parent: QObject, device: str = "auto") -> None:
        super().__init__(parent)
        self._worker = Worker(self._replied.emit)
        self.context = WorkerContext(self._worker.report, device)
        self._handles: list[JobHandle[Any]] = []
        self._replied.connect(self._deliver)
        self.setStackSize(_STACK_BYTES)
        self.start()

    def run(self) -> None:
        self._worker.serve()
        self.context.close()

    def submit(
        self,
        job: Job[Result],
        priority: Priority,
        done: Callable[[Result], object] | None = None,
        **options: Unpack[JobOptions],
    ) -> JobHandle[Result]:
        if "replaces" in options:
            options["replaces"].cancel()
        handle = JobHandle(job, priority, done, options.get("failed"), options.get("visible", False))
        self._handles.append(handle)
        return self._worker.submit(handle)

    def call(
        self,
        work: Callable[[], Result],
        priority: Priority,
        done: Callable[[Result], object] | None = None,
        **options: Unpack[JobOptions],
    ) -> JobHandle[Result]:
        return self.submit(once(work), priority, done, **options)

    def active(self) -> list[JobHandle[Any]]:
        return [handle for handle in self._handles if handle.active]

    def shut_down(self) -> None:
        """Destroying a running QThread aborts the program, so this waits."""
        for handle in self._handles:
            handle.cancel()
        self._worker.stop()
        self.wait()

    def _deliver(self, reply: Reply) -> None:
        self._handles.remove(reply.handle)
        if reply.handle.active:
            reply.handle.deliver(reply)
            if isinstance(reply, Failed):
                self.failed.emit(reply.message, reply.details)


class Threads:
    """`files` reads and saves, `snapshots` reviews, `thumbnails` fills the contact sheet and `models` runs those."""

    def __init__(self, session: Session, device: str) -> None:
        self._session = session
        self._all = *(WorkerThread(session) for _ in range(3)), WorkerThread(session, device)
        self.files, self.snapshots, self.thumbnails, self.models = self._all
        for thread in self._all:
            thread.failed.connect(session.failed)

    def read(
        self,
        work: Callable[[OpenSequence], Result],
        priority: Priority,
        done: Callable[[Result], object] | None = None,
        *,
        on: WorkerThread | None = None,
        **options: Unpack[JobOptions],
    ) -> JobHandle[Result]:
        """Runs `work` on the sequence on show, on the file thread unless `on` another."""
        project, name, thread = self._session.project, self._session.name, on or self.files
        if project is None:
            return JobHandle()
        return thread.call(lambda: work(thread.context.sequence(project, name)), priority, done, **options)

    def after_edits(self, start: Callable[[Project], object]) -> JobHandle[Project]:
        """Gives `start` a frozen reader, once every edit made so far is saved."""
        project = self._session.project
        return self.files.call(project.frozen, Priority.SAVE, start) if project else JobHandle()

    def active(self) -> list[JobHandle[Any]]:
        return [handle for thread in self._all for handle in thread.active()]

    def progress(self) -> Progress | None:
        """Of the most urgent visible job. The file thread's go first, as the user is waiting for them."""
        for thread in self._all:
            if shown := [handle for handle in thread.active() if handle.visible and handle.progress]:
                return min(shown, key=lambda handle: handle.priority).progress
        return None

    def cancel_visible(self) -> None:
        for handle in self.active():
            if handle.visible:
                handle.cancel()

    def leave_project(self) -> None:
        """Cancels everything but saves, and closes the sequences that the threads hold open."""
        for handle in self.active():
            if handle.priority != Priority.SAVE:
                handle.cancel()
        for thread in self._all:
            thread.call(thread.context.close, Priority.SAVE)

    def shut_down(self) -> None:
        for handle in self.active():  # The models shouldn't run on while the last edits are saved.
            handle.cancel()
        for thread in self._all:
            thread.shut_down()
