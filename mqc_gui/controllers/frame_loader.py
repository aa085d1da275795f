"""Loading the pictures of the frame at the playhead."""

from PySide6.QtCore import QObject, Signal

from mqc.imaging.arrays import Picture
from mqc.jobs.worker import JobHandle, Priority
from mqc.view.frame import FrameMode, FrameView, load_frame
from mqc_gui.controllers.threads import Threads
from mqc_gui.state.display import Display
from mqc_gui.state.playhead import Playhead
from mqc_gui.state.session import Session


class FrameLoader(QObject):
    loaded = Signal(object)
    """A `FrameView`, or None when there is nothing to show."""

    def __init__(self, session: Session, playhead: Playhead, display: Display, threads: Threads) -> None:
        super().__init__(session)
        self._session, self._playhead, self._display, self._threads = session, playhead, display, threads
        self.view: FrameView | None = None
        self.job = JobHandle[FrameView]()
        self._read_ahead_job = JobHandle[Picture]()
        self._asked: object = None
        self._mask_errors: set[str] = set()
        for signal in (playhead.moved, display.changed, session.refreshed):
            signal.connect(self._load)
        session.loaded.connect(self.reload)
        session.selected.connect(self._clear)

    def reload(self) -> None:
        self._asked = None
        self._load()

    def _load(self) -> None:
        """Loads one frame at a time, and then the latest wanted, so that scrubbing never falls behind."""
        snapshot, review = self._session.snapshot, self._playhead.review
        if review is None or snapshot is None or self.job.active:
            return
        options, offset = self._display.frame_options, self._playhead.offset
        # As text, since NaN equals nothing.
        compared = options.mode == FrameMode.COMPARE and str(snapshot.curves.compared[review.frame])
        segmented = snapshot.segmented_at(review.frame)
        diagnosis = snapshot.diagnoses.get(review.frame)
        wanted = (
            (review.frame, review.reference, review.offsets, review.candidates, compared, segmented and segmented.run),
            (review.repairs(offset), review.outline, diagnosis, review.mask_quality, review.quality),
            (offset, options),
        )
        if wanted == self._asked:
            return
        self._asked = wanted
        self.job = self._threads.read(
            lambda sequence: load_frame(sequence, review, offset, options, diagnosis), Priority.NOW, self._show
        )

    def _show(self, view: FrameView) -> None:
        stepped_back = self.view is not None and self.view.frame == view.frame + 1 and view.frame > 0
        self.view = view
        self._load()
        if stepped_back:  # A video may need a seek for the next step, which is best begun before the key.
            self._read_ahead_job = self._threads.read(
                lambda sequence: sequence.clip.picture(view.frame - 1), Priority.SOON, replaces=self._read_ahead_job
            )
        self.loaded.emit(view)
        if view.mask_error and view.mask_error not in self._mask_errors:  # A dismissed error stays dismissed.
            self._mask_errors.add(view.mask_error)
            self._session.failed.emit(view.mask_error, f"Frame {view.frame} is shown without its true mask.")

    def _clear(self) -> None:
        self.job.cancel()
        self._read_ahead_job.cancel()
        self.view = self._asked = None
        self._mask_errors.clear()
        self.loaded.emit(None)
