"""Loading the candidates' tiles for the frame at the playhead, and computing the flows and repairs that it lacks."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from mqc.jobs.worker import JobHandle, Priority
from mqc.progress import Job, Progress
from mqc.view.flows import FlowView, load_flow
from mqc.view.frame import FrameMode, FrameView
from mqc_gui.controllers.analysis_queue import AnalysisQueue
from mqc_gui.controllers.frame_loader import FrameLoader
from mqc_gui.controllers.snapshot_loader import SnapshotLoader
from mqc_gui.controllers.threads import Threads
from mqc_gui.state.display import Display
from mqc_gui.state.playhead import Playhead
from mqc_gui.state.session import Session
from mqc_gui.timers import timer

# Frames that are only passed through don't get their candidates computed.
_SETTLE_MS = 120


class CandidateLoader(QObject):
    loaded = Signal(int, object)
    """A frame, and a `FlowView` for each of its stored candidates."""

    def __init__(
        self,
        session: Session,
        playhead: Playhead,
        display: Display,
        threads: Threads,
        snapshots: SnapshotLoader,
        frames: FrameLoader,
        queue: AnalysisQueue,
    ) -> None:
        super().__init__(session)
        self._session, self._playhead, self._display, self._threads = session, playhead, display, threads
        self._snapshots, self._frames, self._queue = snapshots, frames, queue
        self._tiles_job = JobHandle[list[FlowView]]()
        self._compute_job = JobHandle[bool]()
        self._repair_job = JobHandle[bool]()
        self._computing: object = None
        self._settle = timer(self, _SETTLE_MS, self._compute, once=True)
        frames.loaded.connect(self._follow_frame)
        for signal in (playhead.playing_changed, queue.models_loaded):
            signal.connect(lambda _: self._settle.start())

    @property
    def settling(self) -> bool:
        """Whether the candidates are about to be asked for."""
        return self._settle.isActive()

    @property
    def _are_wanted(self) -> bool:
        return not self._playhead.playing and self._display.options.mode != FrameMode.MASKS

    def _follow_frame(self, view: FrameView | None) -> None:
        if view is None:
            self._tiles_job.cancel()
            self._compute_job.cancel()
            self._repair_job.cancel()
            return
        if not self._frames.job.active:
            self._load_tiles()
        self._settle.start()

    def _load_tiles(self) -> None:
        project, name, review = self._session.project, self._session.name, self._playhead.review
        if review is None or project is None or not self._are_wanted:
            return
        files, scale, offsets = self._threads.files, self._display.scale, review.offsets_on_offer

        def load() -> Job[list[FlowView]]:
            tiles = []
            for done, offset in enumerate(offsets):
                yield Progress("Candidates", done, len(offsets))
                if tile := load_flow(files.context.sequence(project, name), review.frame, offset, scale):
                    tiles.append(tile)
            return tiles

        show = partial(self.loaded.emit, review.frame)
        self._tiles_job = files.submit(load(), Priority.SOON, show, replaces=self._tiles_job)

    def _compute(self) -> None:
        project, name, review = self._session.project, self._session.name, self._playhead.review
        if review is None or project is None or not self._are_wanted:
            return
        if not self._queue.usable:
            self._load_tiles()
            return
        context, view, offset = self._threads.models.context, self._frames.view, self._playhead.offset

        def repair() -> bool:
            return context.engine.analysis(context.sequence(project, name)).keep_repair(review, offset)

        def repaired(stored: bool) -> None:
            if stored:
                self._frames.reload()

        def examine() -> bool:
            return context.engine.analysis(context.sequence(project, name)).examine(review)

        def examined(computed: bool) -> None:
            if computed:
                self._snapshots.add_scores(review.frame)
                self._frames.reload()
            else:
                self._load_tiles()

        models = self._threads.models
        # The repair goes first, as it is on show. A candidate must be scored to know whether it can be repaired.
        if view and view.lacks_repair and review.repairs(offset) and offset in review.candidates:
            self._repair_job = models.call(repair, Priority.NOW, repaired, replaces=self._repair_job)
        # Replacing a job that is computing these very flows would drop the news that they are there.
        wanted = (review.frame, review.offsets_on_offer)
        if not self._compute_job.active or wanted != self._computing:
            self._computing = wanted
            self._compute_job = models.call(examine, Priority.NOW, examined, replaces=self._compute_job)
