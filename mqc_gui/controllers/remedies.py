"""Settling the review list's entries: accepting one whole, or doing what is advised for it."""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject

from mqc.diagnosis.causes import Cause
from mqc.diagnosis.remedies import Remedy
from mqc.imaging.geometry import Box
from mqc.pick.records import FrameReview
from mqc.project.object_edits import ignoring
from mqc.view.explain import remedy_at
from mqc_gui.controllers.editor import Editor
from mqc_gui.controllers.frame_loader import FrameLoader
from mqc_gui.views.actions import Task
from mqc_gui.views.main_window import MainWindow

_MARGIN = 0.1


class RemedyController(QObject):
    def __init__(self, window: MainWindow, editor: Editor, frames: FrameLoader) -> None:
        session, playhead = self._session, self._playhead = editor.history.session, editor.history.playhead
        super().__init__(session)
        self._commands, self._button = window.commands, window.workspace.buttons["remedy"]
        self._editor, self._frames = editor, frames
        window.on_commands(remedy=self._carry_out, accept_next=self._accept_and_go_on)
        for signal in (session.selected, session.refreshed, playhead.moved):
            signal.connect(self._show)

    @property
    def _remedy(self) -> Remedy | None:
        snapshot, frame = self._session.snapshot, self._playhead.review
        return remedy_at(frame, snapshot) if snapshot and frame else None

    @property
    def _entry(self) -> list[FrameReview]:
        """The frames of the one at the playhead."""
        snapshot = self._session.snapshot
        entry = snapshot.entries.get(self._playhead.frame) if snapshot else None
        return [snapshot.frames[frame] for frame in entry.frames] if snapshot and entry else []

    def _show(self) -> None:
        remedy, count = self._remedy, len(self._entry)
        self._button.setVisible(remedy is not None)
        text = {
            Remedy.EXCLUDE: f"Exclude these {count} frames" if count > 1 else "Exclude this frame",
            Remedy.CORRECT: "Correct the mask",
        }
        self._commands["remedy"].setIconText(text.get(remedy, remedy) if remedy else "")

    def _carry_out(self) -> None:
        editor, frame = self._editor, self._playhead.review
        match self._remedy:
            case Remedy.APPLY:
                self._playhead.choose(None)
                editor.accept([frame] if frame else [])
            case Remedy.EXCLUDE:
                editor.toggle_excluded(self._entry)
            case Remedy.MARK | Remedy.CORRECT:
                self._commands[Task.MASKS].setChecked(True)
                self._commands["tool_point"].setChecked(True)
            case Remedy.CUT if frame:
                editor.toggle_cut(frame.frame + (frame.adjacent_offset > 0))
            case Remedy.IGNORE:
                self._ignore_overlay()

    def _ignore_overlay(self) -> None:
        view = self._frames.view
        if view and (lines := [each.contour for each in view.faults if each.cause == Cause.OVERLAY]):
            region = Box.between(*np.ravel([lines[0].min(0), lines[0].max(0)]).astype(int).tolist()).grown(_MARGIN)
            self._editor.history.edit("Ignore a region", partial(ignoring, region=region.within(view.size)))

    def _accept_and_go_on(self) -> None:
        self._editor.accept(() if self._playhead.range or self._playhead.has_choice else self._entry)
        self._commands["next_listed"].trigger()
