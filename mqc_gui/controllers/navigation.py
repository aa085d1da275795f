"""Joins the playhead to the Go menu, the timeline and the list of flagged frames."""

from functools import partial

from PySide6.QtCore import QObject

from mqc_gui.state.playhead import Playhead
from mqc_gui.state.session import Session
from mqc_gui.views.actions import DIRECT_OFFSETS
from mqc_gui.views.main_window import MainWindow


class NavigationController(QObject):
    def __init__(self, window: MainWindow, session: Session, playhead: Playhead) -> None:
        super().__init__(session)
        self._session, self._playhead = session, playhead
        timeline, flagged = self._timeline, self._flagged = window.workspace.timeline, window.flagged
        window.on_commands(
            next_frame=partial(playhead.step, 1),
            previous_frame=partial(playhead.step, -1),
            forward=partial(playhead.step, 10),
            back=partial(playhead.step, -10),
            first_frame=partial(playhead.go, 0),
            last_frame=lambda: playhead.go(len(session.snapshot.frames) if session.snapshot else 0),
            next_flagged=partial(playhead.next_flagged, 1),
            previous_flagged=partial(playhead.next_flagged, -1),
            next_key=partial(playhead.next_key_frame, 1),
            previous_key=partial(playhead.next_key_frame, -1),
            next_unsure=playhead.next_unsure,
            next_marked=playhead.next_marked,
            next_listed=partial(flagged.step, 1),
            previous_listed=partial(flagged.step, -1),
            next_candidate=partial(playhead.choose_next, 1),
            previous_candidate=partial(playhead.choose_next, -1),
            range_start=playhead.start_range,
            range_end=playhead.end_range,
        )
        offsets = [sign * reach for reach in DIRECT_OFFSETS for sign in (1, -1)]
        window.on_commands(**{f"offset{offset:+d}": partial(playhead.choose, offset) for offset in offsets})
        window.commands["loop"].setChecked(playhead.loops)
        window.on_toggles(play=playhead.play, loop=playhead.set_looping, true_score=timeline.show_true_scores)
        for view in (timeline, flagged):
            view.frame_clicked.connect(playhead.go)
        timeline.candidate_clicked.connect(playhead.choose)
        timeline.range_swept.connect(playhead.set_range)
        for signal in (session.selected, session.refreshed):
            signal.connect(self._show_snapshot)
        playhead.moved.connect(self._show_position)
        playhead.range_changed.connect(self._show_range)
        playhead.playing_changed.connect(window.commands["play"].setChecked)
        self._show_range()

    def _show_snapshot(self) -> None:
        self._timeline.show_snapshot(self._session.snapshot)
        self._flagged.show_snapshot(self._session.snapshot)
        self._show_range()

    def _show_position(self) -> None:
        self._timeline.show_frame(self._playhead.frame)
        self._flagged.show_frame(self._playhead.frame)

    def _show_range(self) -> None:
        self._timeline.show_range(self._playhead.range)
        if self._playhead.review is None:
            self._timeline.show_frame(0)
