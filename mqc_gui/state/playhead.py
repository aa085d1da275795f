"""Where the user is: the frame, the candidate on show, the selected range, and playback."""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal

from mqc.pick.records import FrameReview
from mqc_gui.state.session import Session
from mqc_gui.timers import timer


class Playhead(QObject):
    moved = Signal()
    """The frame or the chosen candidate changed."""
    range_changed = Signal()
    playing_changed = Signal(bool)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.frame = 0
        self.range: range | None = None
        self.loops = True
        self._chosen: int | None = None
        self._untouched = True
        self._started = (0.0, 0)
        self._awaited: tuple[str, int] | None = None
        self._timer = timer(self, 5, self._advance)
        session.selected.connect(self._reset)
        session.refreshed.connect(self._go_to_awaited)

    @property
    def review(self) -> FrameReview | None:
        snapshot = self._session.snapshot
        return snapshot.frames[self.frame] if snapshot and self.frame < len(snapshot.frames) else None

    @property
    def offset(self) -> int:
        """The candidate on show: the one chosen, or else the frame's pick."""
        review = self.review
        if review is None:
            return 1
        return self._chosen if self._chosen is not None and self._chosen in review.offsets else review.pick.offset

    @property
    def has_choice(self) -> bool:
        return self._chosen is not None and self._chosen == self.offset

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def go(self, frame: int) -> None:
        self._untouched = False
        self._move(frame)
        self._started = (time.monotonic(), self.frame)

    def go_once_loaded(self, name: str, frame: int) -> None:
        """For a sequence that is about to be shown."""
        self._awaited = name, frame

    def step(self, frames: int) -> None:
        self.play(False)
        self.go(self.frame + frames)

    def next_flagged(self, direction: int) -> None:
        self._next_of(self._session.snapshot.flagged if self._session.snapshot else [], direction)

    def next_key_frame(self, direction: int) -> None:
        self._next_of(sorted(self._session.snapshot.key_frames) if self._session.snapshot else [], direction)

    def next_marked(self) -> None:
        self._next_of(sorted(self._session.snapshot.marks) if self._session.snapshot else [], 1)

    def _next_of(self, frames: Sequence[int], direction: int) -> None:
        """It wraps round at the ends."""
        if frames:
            self.play(False)
            position = bisect_right(frames, self.frame) if direction > 0 else bisect_left(frames, self.frame) - 1
            self.go(frames[position % len(frames)])

    def show_worst(self, name: str) -> None:
        """Once an analysis ends, a user who hasn't moved yet is taken to where it matters."""
        snapshot = self._session.snapshot
        if not (snapshot and snapshot.name == name and self._untouched):
            return
        if worst := next(iter(snapshot.entries.values()), None):
            self.go(worst.worst.frame)
        elif snapshot.flagged:
            self.go(min(snapshot.flagged, key=lambda frame: snapshot.frames[frame].adjacent_score or 0))

    def choose(self, offset: int | None) -> None:
        if self.review and (offset is None or offset in self.review.offsets):
            self._chosen, self._untouched = offset, False
            self.moved.emit()

    def choose_next(self, direction: int) -> None:
        if self.review:
            offsets = self.review.offsets
            self.choose(offsets[(bisect_left(offsets, self.offset) + direction) % len(offsets)])

    def set_range(self, first: int | None, last: int | None = None) -> None:
        """Both ends count, in either order. None clears the range."""
        if first is None or last is None:
            self.range = None
        else:
            self.range = range(self._count())[max(min(first, last), 0) : max(first, last, 0) + 1] or None
        self.range_changed.emit()

    def start_range(self) -> None:
        self.set_range(self.frame, max(self.range[-1], self.frame) if self.range else self.frame)

    def end_range(self) -> None:
        self.set_range(min(self.range[0], self.frame) if self.range else 0, self.frame)

    def play(self, playing: bool) -> None:
        if playing == self.playing:
            return
        if playing and self._session.snapshot:
            span = self.range or range(self._count())
            self.go(self.frame if self.frame in span[:-1] else span[0])
            self._timer.start()
        else:
            self._timer.stop()
        self.playing_changed.emit(self.playing)

    def set_looping(self, loops: bool) -> None:
        self.loops = loops

    def _advance(self) -> None:
        """By the clock, so that a slow machine drops frames and keeps the clip's rate."""
        snapshot = self._session.snapshot
        if snapshot:
            span = self.range or range(self._count())
            due = self._started[1] + int((time.monotonic() - self._started[0]) * snapshot.rate)
            if due >= span.stop and not self.loops:
                self._move(span[-1])
                self.play(False)
            else:
                self._move(span[(due - span.start) % len(span)])

    def _move(self, frame: int) -> None:
        frame = max(0, min(frame, self._count() - 1))
        if frame != self.frame:
            self.frame, self._chosen = frame, None
            self.moved.emit()

    def _go_to_awaited(self) -> None:
        awaited, self._awaited = self._awaited, None
        if awaited and awaited[0] == self._session.name:
            self.go(awaited[1])

    def _count(self) -> int:
        return len(self._session.snapshot.frames) if self._session.snapshot else 0

    def _reset(self) -> None:
        self.play(False)
        self.frame, self._chosen, self._untouched = 0, None, True
        self.set_range(None)
