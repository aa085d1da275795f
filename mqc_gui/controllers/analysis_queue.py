"""Which sequences are analyzed, and in what order."""

import gc
from collections.abc import Callable, Collection, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from mqc.cost import Cost
from mqc.jobs.worker import Failed, JobHandle, Priority
from mqc.models.identity import Identity
from mqc.project.overview import Overview
from mqc.project.project import Project
from mqc.settings import AUTO
from mqc_gui.controllers.snapshot_loader import SnapshotLoader
from mqc_gui.controllers.threads import Threads
from mqc_gui.state.session import Session
from mqc_gui.timers import timer

_WORTH_TELLING_SECONDS = 120
_REFRESH_MS = 300
LONG_VIDEO = 1000
"""With more frames than this still to score, a sequence waits for the user to start it."""


class AnalysisQueue(QObject):
    changed = Signal()
    models_loaded = Signal(str)
    """With the device that they are on."""
    finished = Signal(str)

    def __init__(self, session: Session, threads: Threads, snapshots: SnapshotLoader) -> None:
        super().__init__(session)
        self._session, self._threads, self._snapshots = session, threads, snapshots
        self.waiting: list[str] = []
        """The first is being analyzed."""
        self.usable = False
        """Whether the project's own models are loaded."""
        self._device_is_checked = False
        self.models_job = JobHandle[tuple[str, Identity]]()
        self.analysis_job = JobHandle[Overview]()
        self._cost_job = JobHandle[Cost | None]()
        self._cancelled: set[str] = set()
        self._held = False
        self._awaiting_range: set[str] = set()
        self._follow_up: tuple[Collection[str], Callable[[], object]] | None = None
        self.changed.connect(self._check_follow_up)
        timer(self, _REFRESH_MS, self._show_new_results).start()
        session.opened.connect(self._load_models)
        session.loaded.connect(self._resume_shown)

    def start(self, names: Sequence[str]) -> None:
        """At the user's request, which also adopts today's weights if the project has older ones."""
        session, project = self._session, self._session.project
        if project is None:
            return
        self._cancelled -= set(names)
        self._awaiting_range -= set(names)
        self.waiting += [name for name in names if name not in self.waiting]
        if session.snapshot is None and session.name in names:
            self._snapshots.reload()
        if self.usable:
            self._estimate(project, names)
            self._run()
        else:
            self._threads.files.call(
                lambda: project.configure(project.settings), Priority.SAVE, lambda _: self.reconfigure()
            )

    def restart(self, name: str) -> None:
        """Puts a sequence first, after an edit that changed what it needs."""
        if (not self.usable and not self.models_job.active) or name in self._awaiting_range:
            return
        self._cancelled.discard(name)
        self.waiting = [name, *(other for other in self.waiting if other != name)]
        self._run()

    def top_up(self, name: str) -> None:
        """After a pick, which may name a flow that isn't stored. It doesn't interrupt, or undo a Cancel."""
        if self.waiting[:1] != [name]:
            if name not in self._cancelled:
                self.restart(name)
        elif self.analysis_job.active:  # It may be past that frame, so it keeps its place for another pass.
            self.analysis_job.done = partial(self._finish, dequeue=False)

    def awaits_range(self, name: str) -> bool:
        return name in self._awaiting_range

    def when_done(self, names: Collection[str], go_on: Callable[[], object]) -> None:
        """Calls `go_on` once none of these is waiting, unless that is canceled. A later call replaces it."""
        self._follow_up = names, go_on
        self.release()
        self._check_follow_up()

    def hold(self) -> None:
        """Keeps the models' thread free until `release`. What is waiting keeps its place."""
        self._held = True
        self.analysis_job.cancel()

    def release(self) -> None:
        if self._held:
            self._held = False
            self._run()

    def reconfigure(self) -> None:
        """After the settings or the device changed."""
        self._cancelled.discard(self._session.name)
        self._load_models(keep_queue=True)
        self._snapshots.reload()
        self._snapshots.summarize()

    def cancel(self) -> None:
        self._cancelled |= {*self.waiting, self._session.name} if self.waiting or not self.usable else set()
        self.waiting, self._follow_up = [], None
        self._threads.cancel_visible()
        if self._session.snapshot:
            self._snapshots.refresh()
        self.changed.emit()

    def _check_follow_up(self) -> None:
        if self._follow_up and not set(self._follow_up[0]).intersection(self.waiting):
            (_, go_on), self._follow_up = self._follow_up, None
            go_on()

    def _load_models(self, *, keep_queue: bool = False) -> None:
        project, thread = self._session.project, self._threads.models
        self.analysis_job.cancel()
        self.usable = False
        if not keep_queue:
            self.waiting, self._cancelled, self._awaiting_range = [], set(), set()
            self._follow_up = None
        self.changed.emit()
        if project is None:
            return

        def load() -> tuple[str, Identity]:
            models = thread.context.engine.models(project.settings)
            return str(models.device), models.identity

        def loaded(outcome: tuple[str, Identity]) -> None:
            device, identity = outcome
            if project.settings.flow == AUTO:  # Only now is the device known, and with it what `auto` means.
                self._threads.files.call(
                    partial(project.settle_flow, identity["flow"]), Priority.SAVE, lambda _: self.reconfigure()
                )
            else:
                self._use_models(device, usable=identity == project.catalog.models)

        self.models_job = thread.call(
            load, Priority.NOW, loaded, failed=self._give_up, replaces=self.models_job, visible=True
        )

    def _show_advice(self, advice: str | None) -> None:
        if advice:
            self._session.noticed.emit(advice)

    def _use_models(self, device: str, *, usable: bool) -> None:
        self.usable = usable
        gc.freeze()  # torch's objects never go, and walking them would stall every later collection.
        self.models_loaded.emit(device)
        if not self._device_is_checked:
            self._device_is_checked, thread = True, self._threads.models
            thread.call(lambda: thread.context.engine.device_advice(), Priority.NOW, self._show_advice)
        if not self.usable:
            self.waiting = []
            self._session.noticed.emit(
                "This project was analyzed with other weights. You can review and export what it holds; "
                "Analyze redoes it with today's weights and keeps your hand picks."
            )
        elif self._session.project and self.waiting:
            self._estimate(self._session.project, self.waiting)
        self._run()

    def _resume_shown(self) -> None:
        session = self._session
        unscored = int(np.isnan(session.snapshot.curves.adjacent).sum()) if session.snapshot else 0
        self._awaiting_range.discard(session.name)
        if unscored > LONG_VIDEO and session.name not in self.waiting:
            self._awaiting_range.add(session.name)
            self.changed.emit()
            session.noticed.emit(
                f"{session.name} has {unscored:,} frames to analyze. To analyze only a part, look through it and "
                "press I and O at that part's ends. Then choose Analyze."
            )
        elif session.name not in self._cancelled:
            if self.usable and session.project:
                self._estimate(session.project, [session.name])
            self.restart(session.name)

    def _estimate(self, project: Project, names: Sequence[str]) -> None:
        def tell(cost: Cost | None) -> None:
            if cost and cost.seconds > _WORTH_TELLING_SECONDS:
                self._session.noticed.emit(f"Analyzing {cost} Cancel keeps what is done.")

        thread, names = self._threads.models, list(names)
        self._cost_job = thread.call(
            lambda: thread.context.engine.cost(project, names),
            Priority.SOON,
            tell,
            failed=self._give_up,
            replaces=self._cost_job,
        )

    def _run(self) -> None:
        project, thread = self._session.project, self._threads.models
        if self.usable and self.waiting and project and not self._held:
            job = thread.context.analyze(project, self.waiting[0])
            self.analysis_job = thread.submit(
                job, Priority.BACKGROUND, self._finish, failed=self._fail, replaces=self.analysis_job, visible=True
            )
        self.changed.emit()

    def _show_new_results(self) -> None:
        if self.analysis_job.active:
            self._snapshots.refresh_if_due()

    def _finish(self, outcome: Overview | str, *, dequeue: bool = True) -> None:
        name = self.waiting.pop(0) if dequeue else self.waiting[0]
        self._session.record({name: outcome})
        if name == self._session.name and self._session.snapshot:
            self._snapshots.refresh()
        self._run()
        self.finished.emit(name)

    def _fail(self, failure: Failed) -> None:
        self._cancelled.add(self.waiting[0])
        self._finish(failure.message)

    def _give_up(self, failure: Failed) -> None:
        self.analysis_job.cancel()
        self.waiting = []
        self.changed.emit()
