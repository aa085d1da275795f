"""Joins the playhead to the Go menu, the timeline and the review list."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QObject

from mqc.project.overview import Overview
from mqc_gui.controllers.snapshot_loader import SnapshotLoader
from mqc_gui.state.playhead import Playhead
from mqc_gui.state.session import Session
from mqc_gui.views.actions import DIRECT_OFFSETS
from mqc_gui.views.main_window import MainWindow


class NavigationController(QObject):
    def __init__(self, window: MainWindow, session: Session, playhead: Playhead, snapshots: SnapshotLoader) -> None:
        super().__init__(session)
        self._session, self._playhead, self._snapshots = session, playhead, snapshots
        self._window, self._timelines = window, window.workspace.timelines
        timeline, listed = window.workspace.timeline, window.workspace.review_list
        self._list = listed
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
            next_marked=playhead.next_marked,
            next_listed=partial(listed.step, 1),
            previous_listed=partial(listed.step, -1),
            next_candidate=partial(playhead.choose_next, 1),
            previous_candidate=partial(playhead.choose_next, -1),
            range_start=playhead.start_range,
            range_end=playhead.end_range,
        )
        offsets = [sign * reach for reach in DIRECT_OFFSETS for sign in (1, -1)]
        window.on_commands(**{f"offset{offset:+d}": partial(playhead.choose, offset) for offset in offsets})
        window.commands["loop"].setChecked(playhead.loops)
        window.on_toggles(play=playhead.play, loop=playhead.set_looping, true_score=timeline.show_true_scores)
        window.commands["true_score"].setChecked(True)
        for each in self._timelines:
            each.frame_clicked.connect(playhead.go)
            each.range_swept.connect(playhead.set_range)
        listed.frame_clicked.connect(self._go)
        session.opened.connect(lambda: listed.clear(several=len(session.names) > 1))
        session.summarized.connect(self._show_listed)
        timeline.candidate_clicked.connect(playhead.choose)
        for signal in (session.selected, session.refreshed):
            signal.connect(self._show_snapshot)
        playhead.moved.connect(self._show_position)
        playhead.range_changed.connect(self._show_range)
        playhead.playing_changed.connect(window.commands["play"].setChecked)
        self._show_range()

    def _go(self, name: str, frame: int) -> None:
        self._window.show_frames()
        if name == self._session.name and self._session.snapshot:
            self._playhead.go(frame)
        else:
            self._snapshots.select(name)
            self._playhead.go_once_loaded(name, frame)

    def _show_listed(self, outcomes: Mapping[str, Overview | str | None]) -> None:
        self._list.show_listed(
            {name: each.listed if isinstance(each, Overview) else () for name, each in outcomes.items()}
        )

    def _show_snapshot(self) -> None:
        for timeline in self._timelines:
            timeline.show_snapshot(self._session.snapshot)
        self._show_range()
        self._list.show_unfinished(not (self._session.snapshot and self._session.snapshot.summary.complete))
        self._list.show_frame(self._session.name, self._playhead.frame if self._session.snapshot else -1)

    def _show_position(self) -> None:
        for timeline in self._timelines:
            timeline.show_frame(self._playhead.frame)
        self._list.show_frame(self._session.name, self._playhead.frame)

    def _show_range(self) -> None:
        for timeline in self._timelines:
            timeline.show_range(self._playhead.range)
            if self._playhead.review is None:
                timeline.show_frame(0)
