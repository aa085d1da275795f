"""Loading the pictures for the frame at the playhead, and asking for candidates that aren't there."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from mqc.jobs.worker import Priority
from mqc.progress import Job, Progress
from mqc.project.project import Project
from mqc.view.frame import ColorScale, FlowView, FrameMode, FrameView, ScaleMode, load_flow, load_frame
from mqc_gui.controllers.analysis_queue import AnalysisQueue
from mqc_gui.state.playhead import Playhead
from mqc_gui.state.session import Session
from mqc_gui.timers import timer

# Frames that are only passed through don't get their candidates computed.
_SETTLE_MS = 120


class Pictures(QObject):
    frame_loaded = Signal(object)
    candidates_loaded = Signal(int, object)

    def __init__(self, session: Session, playhead: Playhead, queue: AnalysisQueue) -> None:
        super().__init__(session)
        self._session, self._playhead, self._queue = session, playhead, queue
        self.scale = ColorScale()
        self.mode = FrameMode.FRAME
        self.wipe = False
        self.final_mask = False
        self.view: FrameView | None = None
        self._asked: object = None
        self._stale = False
        self._settle = timer(self, _SETTLE_MS, self._load_candidates, once=True)
        playhead.moved.connect(self.update)
        playhead.playing_changed.connect(lambda _: self._settle.start())
        session.refreshed.connect(self.update)
        session.loaded.connect(self.reload)
        session.selected.connect(self._clear)
        queue.device_ready.connect(lambda _: self._settle.start())

    @property
    def settling(self) -> bool:
        """Whether the candidates are about to be asked for."""
        return self._settle.isActive()

    def reload(self) -> None:
        self._asked = None
        self.update()

    def update(self) -> None:
        """Loads one frame at a time, and then the latest wanted, so that scrubbing never falls behind."""
        session, review = self._session, self._playhead.review
        if review is None or session.snapshot is None:
            return
        self._stale = session.files.busy("frame")
        offset, scale, mode, wipe = self._playhead.offset, self._scale(), self.mode, self.wipe
        compared = mode == FrameMode.COMPARE and str(
            session.snapshot.curves.compared[review.frame]
        )  # NaN equals nothing.
        segmented = session.snapshot.segmented_at(review.frame) if self.final_mask else None
        wanted = (
            review.frame,
            review.reference,
            review.offsets,
            review.candidates,
            offset,
            scale,
            mode,
            wipe,
            compared,
            segmented and segmented.run,
        )
        if self._stale or wanted == self._asked:
            return
        self._asked = wanted
        session.read(
            lambda sequence: load_frame(
                sequence, review, offset, scale=scale, mode=mode, wipe=wipe, final_mask=bool(segmented)
            ),
            Priority.NOW,
            self._show,
            slot="frame",
        )

    def _scale(self) -> ColorScale:
        snapshot = self._session.snapshot
        by_clip = self.scale.mode == ScaleMode.CLIP
        return replace(self.scale, clip_peak=snapshot.clip_peak) if snapshot and by_clip else self.scale

    def _show(self, view: FrameView) -> None:
        stepped_back = self.view is not None and self.view.frame == view.frame + 1 and view.frame > 0
        self.view = view
        self.frame_loaded.emit(view)
        if stepped_back:  # A video may need a seek for the next step, which is best begun before the key.
            self._session.read(
                lambda sequence: sequence.clip.picture(view.frame - 1), Priority.SOON, None, slot="ahead"
            )
        if self._stale:
            self.update()
        if not self._session.files.busy("frame"):
            self._load_tiles()
        self._settle.start()

    def _clear(self) -> None:
        for slot in ("frame", "tiles", "ahead"):
            self._session.files.cancel(slot)
        self._session.device.cancel("examine")
        self.view = self._asked = None
        self.frame_loaded.emit(None)

    def _load_tiles(self) -> None:
        session, review = self._session, self._playhead.review
        if review and session.project and not self._playhead.playing:
            job = self._tiles(session.project, session.name, review.frame, review.offsets_on_offer, self._scale())
            session.files.submit(
                job, Priority.SOON, lambda tiles: self.candidates_loaded.emit(review.frame, tiles), slot="tiles"
            )

    def _tiles(
        self, project: Project, name: str, frame: int, offsets: list[int], scale: ColorScale
    ) -> Job[list[FlowView]]:
        tiles = []
        for done, offset in enumerate(offsets):
            yield Progress("Candidates", done, len(offsets))
            if tile := load_flow(self._session.files.desk.sequence(project, name), frame, offset, scale):
                tiles.append(tile)
        return tiles

    def _load_candidates(self) -> None:
        session, review, project = self._session, self._playhead.review, self._session.project
        if review is None or project is None or self._playhead.playing:
            return
        if not self._queue.usable:
            self._load_tiles()
            return
        name, desk = session.name, session.device.desk

        def examined(computed: bool) -> None:
            if computed:
                session.refresh()
                self.reload()
            else:
                self._load_tiles()

        def examine() -> bool:
            return desk.engine.analysis(desk.sequence(project, name)).examine(review)

        session.device.call(examine, Priority.NOW, examined, slot="examine")
