"""Loading the pictures of the frame at the playhead."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from mqc.diagnosis.causes import Diagnosis
from mqc.jobs.worker import JobHandle, Priority
from mqc.pick.records import FrameReview
from mqc.project.sequence import OpenSequence
from mqc.view.frame import FrameMode, FrameOptions, FrameView, load_frame
from mqc_gui.controllers.threads import Threads
from mqc_gui.state.display import Display
from mqc_gui.state.playhead import Playhead
from mqc_gui.state.session import Session


class _Request(NamedTuple):
    review: FrameReview
    offset: int
    options: FrameOptions
    diagnosis: Diagnosis | None
    stored: object
    """Differs once the project holds something else to show."""

    def load(self, sequence: OpenSequence) -> FrameView:
        return load_frame(sequence, self.review, self.offset, self.options, self.diagnosis)


class FrameLoader(QObject):
    """After a step it loads the frame beyond, so that the next step only has to paint."""

    loaded = Signal(object)
    """A `FrameView`, or None when there is nothing to show."""

    def __init__(self, session: Session, playhead: Playhead, display: Display, threads: Threads) -> None:
        super().__init__(session)
        self._session, self._playhead, self._display, self._threads = session, playhead, display, threads
        self.view: FrameView | None = None
        self.job, self._read_ahead_job = JobHandle[FrameView](), JobHandle[FrameView]()
        self._asked: _Request | None = None
        self._ahead: tuple[_Request, FrameView] | None = None
        self._direction = 1
        self._mask_errors: set[str] = set()
        for signal in (playhead.moved, display.changed, session.refreshed):
            signal.connect(self._load)
        session.loaded.connect(self.reload)
        session.selected.connect(self._clear)

    def reload(self) -> None:
        self._read_ahead_job.cancel()
        self._asked = self._ahead = None
        self._load()

    def _request(self, frame: int, offset: int | None = None) -> _Request | None:
        if (snapshot := self._session.snapshot) is None or not 0 <= frame < len(snapshot.frames):
            return None
        review, options, segmented = snapshot.frames[frame], self._display.frame_options, snapshot.segmented_at(frame)
        # As text, since NaN equals nothing.
        compared = options.mode == FrameMode.COMPARE and str(snapshot.curves.compared[frame])
        # avgSM moves with every frame that is scored, and changes no picture.
        review = replace(review, avg_sm=None, threshold=None)
        stored = compared, segmented and segmented.run
        return _Request(review, offset or review.pick.offset, options, snapshot.diagnoses.get(frame), stored)

    def _load(self) -> None:
        """Loads one frame at a time, and then the latest wanted, so that scrubbing never falls behind."""
        wanted = self._request(self._playhead.frame, self._playhead.offset)
        if wanted is None or self.job.active or wanted == self._asked:
            return
        self._asked, ahead, self._ahead = wanted, self._ahead, None
        if ahead and ahead[0] == wanted:
            self._show(ahead[1])
        else:
            self.job = self._threads.read(wanted.load, Priority.NOW, self._show, replaces=self._read_ahead_job)

    def _show(self, view: FrameView) -> None:
        before, self.view = self.view, view
        self._load()
        if before and before.frame != view.frame:
            self._direction = 1 if view.frame > before.frame else -1
        coming = self._request(view.frame + self._direction)
        if coming and coming.review.is_finished and not self.job.active:
            keep = partial(self._keep, coming)
            self._read_ahead_job = self._threads.read(coming.load, Priority.SOON, keep, replaces=self._read_ahead_job)
        self.loaded.emit(self.view)
        if view.mask_error and view.mask_error not in self._mask_errors:  # A dismissed error stays dismissed.
            self._mask_errors.add(view.mask_error)
            self._session.failed.emit(view.mask_error, f"Frame {view.frame} is shown without its true mask.")

    def _keep(self, request: _Request, view: FrameView) -> None:
        self._ahead = request, view

    def _clear(self) -> None:
        self.job.cancel()
        self._read_ahead_job.cancel()
        self.view = self._asked = self._ahead = None
        self._mask_errors.clear()
        self.loaded.emit(None)
