"""Which sequences are analyzed, and in what order."""

import gc
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject, Signal

from mqc.cost import Cost
from mqc.jobs.worker import Failed, Priority
from mqc.models.registry import AUTO
from mqc.pick.review import Summary
from mqc.project.identity import Identity
from mqc.project.project import Project
from mqc_gui.state.session import Session

_WORTH_TELLING_SECONDS = 120


class AnalysisQueue(QObject):
    changed = Signal()
    device_ready = Signal(str)
    finished = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.waiting: list[str] = []
        """The first is being analyzed."""
        self.usable = False
        """Whether the project's own models are loaded."""
        self._cancelled: set[str] = set()
        self._again = False
        session.opened.connect(self._load_models)
        session.loaded.connect(self._resume_shown)

    def start(self, names: Sequence[str]) -> None:
        """At the user's request, which also adopts today's weights if the project has older ones."""
        session, project = self._session, self._session.project
        if project is None:
            return
        self._cancelled -= set(names)
        self.waiting += [name for name in names if name not in self.waiting]
        if session.snapshot is None and session.name in names:
            session.reload()
        if self.usable:
            self._estimate(project, names)
            self._run()
        else:
            session.files.call(lambda: project.configure(project.settings), Priority.SAVE, lambda _: self.reconfigure())

    def restart(self, name: str) -> None:
        """Puts a sequence first, after an edit that changed what it needs."""
        if not self.usable and not self._session.device.busy("models"):
            return
        self._cancelled.discard(name)
        self.waiting = [name, *(other for other in self.waiting if other != name)]
        self._run()

    def top_up(self, name: str) -> None:
        """After a pick, which may name a flow that isn't stored. It doesn't interrupt, or undo a Cancel."""
        if self.waiting[:1] == [name]:
            self._again = True
        elif name not in self._cancelled:
            self.restart(name)

    def reconfigure(self) -> None:
        """After the settings or the device changed."""
        self._cancelled.discard(self._session.name)
        self._load_models(keep_queue=True)
        self._session.reload()
        self._session.summarize()

    def cancel(self) -> None:
        self._cancelled |= {*self.waiting, self._session.name} if self.waiting or not self.usable else set()
        self.waiting = []
        for runner in (self._session.device, self._session.files):
            runner.cancel_visible()
        if self._session.snapshot:
            self._session.refresh()
        self.changed.emit()

    def _load_models(self, *, keep_queue: bool = False) -> None:
        session, project = self._session, self._session.project
        session.device.cancel("analysis")
        self.usable = False
        if not keep_queue:
            self.waiting, self._cancelled = [], set()
        self.changed.emit()
        if project is None:
            return
        desk = session.device.desk

        def load() -> tuple[str, Identity]:
            models = desk.engine.models(project.settings)
            return str(models.device), models.identity

        def loaded(outcome: tuple[str, Identity]) -> None:
            device, identity = outcome
            if project.settings.flow == AUTO:  # Only now is the device known, and with it what `auto` means.
                session.files.call(
                    partial(project.settle_flow, identity["flow"]), Priority.SAVE, lambda _: self.reconfigure()
                )
            else:
                self._models_loaded(device, usable=identity == project.catalog.models)

        session.device.call(load, Priority.NOW, loaded, slot="models", visible=True, failed=self._give_up)

    def _models_loaded(self, device: str, *, usable: bool) -> None:
        self.usable = usable
        gc.freeze()  # torch's objects never go, and walking them would stall every later collection.
        self.device_ready.emit(device)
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
        if session.name not in self._cancelled:
            if self.usable and session.project:
                self._estimate(session.project, [session.name])
            self.restart(session.name)

    def _estimate(self, project: Project, names: Sequence[str]) -> None:
        def tell(cost: Cost | None) -> None:
            if cost and cost.seconds > _WORTH_TELLING_SECONDS:
                self._session.noticed.emit(f"Analyzing {cost} Cancel keeps what is done; Settings has a frame range.")

        desk, names = self._session.device.desk, list(names)
        self._session.device.call(
            lambda: desk.engine.cost(project, names), Priority.SOON, tell, slot="cost", failed=self._give_up
        )

    def _run(self) -> None:
        session = self._session
        self._again = False
        if self.usable and self.waiting and session.project:
            job = session.device.desk.analyze(session.project, self.waiting[0])
            session.device.submit(
                job, Priority.BACKGROUND, self._finish, failed=self._fail, slot="analysis", visible=True
            )
        self.changed.emit()

    def _finish(self, outcome: Summary | str) -> None:
        name = self.waiting[0]
        if not self._again or isinstance(outcome, str):
            self.waiting.pop(0)
        self._session.record({name: outcome})
        if name == self._session.name and self._session.snapshot:
            self._session.refresh()
        self._run()
        self.finished.emit(name)

    def _fail(self, failure: Failed) -> None:
        self._cancelled.add(self.waiting[0])
        self._finish(failure.message)

    def _give_up(self, failure: Failed) -> None:
        self._session.device.cancel("analysis")
        self.waiting = []
        self.changed.emit()
