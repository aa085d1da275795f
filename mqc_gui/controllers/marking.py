"""Marking objects: each click is saved and segmented at once, and they are followed when the clicking stops."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject

from mqc.imaging.geometry import Box
from mqc.jobs.worker import JobHandle, Priority
from mqc.marks.records import Mark, Marks, Point, with_mark
from mqc.project.edits import Change
from mqc.project.marking import add_marks, marking, without_object_edits
from mqc.project.object_edits import ObjectEdits, ignoring
from mqc.project.sequence import OpenSequence
from mqc_gui.controllers.frame_loader import FrameLoader
from mqc_gui.controllers.history import History
from mqc_gui.controllers.threads import Threads
from mqc_gui.timers import timer
from mqc_gui.views.main_window import MainWindow
from mqc_gui.views.mark_bar import Target

# Following takes the models' thread for a moment at a time, which the next click would have to wait for.
PAUSE_MS = 3000
_SETTLE_MS = 200


class MarkingController(QObject):
    def __init__(self, window: MainWindow, history: History, threads: Threads, frames: FrameLoader) -> None:
        session, playhead = self._session, self._playhead = history.session, history.playhead
        super().__init__(session)
        self._history, self._threads, self._frames = history, threads, frames
        self._workspace, self._command = window.workspace, window.commands["mark"]
        self._final_mask = window.commands["final_mask"]
        tool, bar = self._tool, self._bar = window.workspace.viewer.tool, window.workspace.mark_bar
        self._job = JobHandle[None]()
        self._pause = timer(self, PAUSE_MS, self._follow, once=True)
        self._settle = timer(self, _SETTLE_MS, self._segment, once=True)
        window.on_toggles(mark=self._set_active)
        window.on_commands(
            next_object=partial(self._start_with, bar.choose_next),
            ignore_region=partial(self._start_with, partial(bar.choose, Target.IGNORED_REGION)),
            clear_ignored=lambda: history.edit("Stop ignoring regions", Change(ignored=())),
            object_gone=lambda: self._add("Mark the object as gone", gone=True),
            remove_object=self._remove_object,
            remove_marks=self._remove_marks,
            remove_all_marks=lambda: history.edit("Remove all marks", without_object_edits),
        )
        tool.clicked.connect(self._click)
        tool.boxed.connect(self._box)
        tool.moved.connect(partial(self._replace, "Move a mark"))
        tool.removed.connect(partial(self._replace, "Remove a mark"))
        history.marks_saved.connect(self._segment)
        playhead.moved.connect(self._leave_frame)
        session.selected.connect(self._leave_sequence)

    def _set_active(self, active: bool) -> None:
        self._workspace.show_marking(active)
        if active:
            self._playhead.step(0)  # It stops playback.
            if (snapshot := self._session.snapshot) and snapshot.segmented:  # Clicks go to the objects that were found.
                self._final_mask.setChecked(True)
            self._segment()
        else:
            self._follow()

    def _start_with(self, choose: Callable[[], None]) -> None:
        choose()
        self._command.setChecked(self._session.snapshot is not None)

    def _click(self, point: Point, on_object: bool) -> None:
        if on_object:
            self._add("Click on the object", points=[point])
        else:
            self._add("Click beside the object", not_points=[point])

    def _box(self, box: Box) -> None:
        if self._bar.target == Target.IGNORED_REGION:
            self._bar.choose(Target.POINTED_AT)
            self._history.edit("Ignore a region", partial(ignoring, region=box))
            self._command.setChecked(False)
        else:
            self._add("Box the object", box=box)

    def _add(self, text: str, **marks: Any) -> None:
        if (target := self._bar.target) != Target.IGNORED_REGION:
            self._edit(text, lambda sequence, frame: add_marks(sequence, frame, target or None, **marks)[1])

    def _replace(self, text: str, mark: Mark) -> None:
        self._edit(text, lambda sequence, frame: with_mark(sequence.edits.marks().get(frame, ()), mark))

    def _remove_object(self) -> None:
        if (number := self._bar.target) > 0:
            self._history.edit(f"Remove object {number}", lambda sequence: ObjectEdits(sequence).remove([number]))
        else:
            self._command.setChecked(True)
            self._session.noticed.emit("Choose the object to remove in the list under the pictures.")

    def _remove_marks(self) -> None:
        if any(not each.mark.is_empty for each in self._tool.objects):
            self._edit("Remove the marks", lambda sequence, frame: ())

    def _edit(self, text: str, marks_of: Callable[[OpenSequence, int], Marks]) -> None:
        """Of the frame that is on show, which may lag behind the playhead."""
        if self._frames.view is None:
            return
        frame = self._frames.view.frame
        if self._tool.active:
            self._history.queue.hold()
            self._pause.start()
        self._history.edit(
            f"{text} on frame {frame}", lambda sequence: marking(sequence, {frame: marks_of(sequence, frame)})
        )

    def _segment(self) -> None:
        """On a frame without marks it only encodes the frame, so that the first click is as quick as the others."""
        project, name, frame = self._session.project, self._session.name, self._playhead.frame
        if project is None or not self._tool.active or self._playhead.playing:
            self._show()
            return
        thread = self._threads.models
        self._job = thread.call(
            lambda: thread.context.segment_marks(project, name, frame),
            Priority.NOW,
            lambda _: self._show(),
            failed=lambda _: self._give_up(),
            replaces=self._job,
            visible=True,
        )

    def _show(self) -> None:
        self._frames.reload()
        self._history.snapshots.refresh()

    def _give_up(self) -> None:
        self._command.setChecked(False)
        self._show()

    def _leave_frame(self) -> None:
        self._follow()
        if self._tool.active:
            self._settle.start()

    def _leave_sequence(self) -> None:
        self._job.cancel()
        self._settle.stop()
        self._bar.choose(Target.POINTED_AT)
        self._command.setChecked(False)

    def _follow(self) -> None:
        self._pause.stop()
        self._history.queue.release()
