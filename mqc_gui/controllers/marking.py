"""Correcting masks: each click or stroke is saved and shown at once, and followed when the corrections stop."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject

from mqc.imaging.geometry import Box
from mqc.imaging.render import object_color
from mqc.jobs.worker import JobHandle, Priority
from mqc.marks.records import Mark, Marks, Point, with_mark
from mqc.project.edits import Change
from mqc.project.marking import add_marks, marking, without_object_edits
from mqc.project.object_edits import ignoring
from mqc.project.painting import Stroke, add_stroke
from mqc.project.sequence import OpenSequence
from mqc_gui.controllers.frame_loader import FrameLoader
from mqc_gui.controllers.history import History
from mqc_gui.controllers.threads import Threads
from mqc_gui.timers import timer
from mqc_gui.views.actions import Task
from mqc_gui.views.main_window import MainWindow

# Following takes the models' thread for a moment at a time, which the next click would have to wait for.
PAUSE_MS = 3000
_SETTLE_MS = 200
_BRUSH_SHARE = 1 / 60
_BRUSH_STEP = 1.3
_TOOLS = {
    "tool_point": "Click on an object, or drag a box round it. Right-click on what isn't a part of it.",
    "tool_brush": "Paint on the chosen object, or else on the one that you touch. The right button erases.",
    "tool_eraser": "Rub out what is no part of any object.",
    "tool_ignore": "Drag a box round what is to stay out of all flows and masks.",
}


class MarkingController(QObject):
    def __init__(self, window: MainWindow, history: History, threads: Threads, frames: FrameLoader) -> None:
        session, playhead = self._session, self._playhead = history.session, history.playhead
        super().__init__(session)
        self._window, self._commands = window, window.commands
        self._history, self._threads, self._frames = history, threads, frames
        viewer, panel = self._viewer, self._panel = window.workspace.viewer, window.workspace.mask_panel
        self._job = JobHandle[None]()
        self._last_click: object = None
        self._awaits_model = self._has_failed = False
        self._pause = timer(self, PAUSE_MS, self._follow, once=True)
        self._settle = timer(self, _SETTLE_MS, self._segment, once=True)
        window.choose_one(list(_TOOLS), "tool_point")
        window.on_toggles(**dict.fromkeys(_TOOLS, lambda _: self._show_tool()))
        window.on_commands(
            **dict.fromkeys(_TOOLS, partial(window.set_task, Task.MASKS)),
            thinner=partial(self._scale_brush, 1 / _BRUSH_STEP),
            thicker=partial(self._scale_brush, _BRUSH_STEP),
            clear_ignored=lambda: history.edit("Stop ignoring regions", Change(ignored=())),
            object_gone=lambda: self._add("Mark the object as gone", self._chosen, gone=True),
            remove_marks=self._remove_marks,
            remove_all_marks=lambda: history.edit("Remove all marks", without_object_edits),
        )
        tool = viewer.mark_tool
        tool.clicked.connect(self._click)
        tool.boxed.connect(self._box)
        tool.moved.connect(partial(self._replace, "Move a mark"))
        tool.removed.connect(partial(self._replace, "Remove a mark"))
        tool.pressed.connect(lambda: setattr(self, "_last_click", None))
        tool.taken_back.connect(lambda: history.take_back(self._last_click))
        viewer.brush.painted.connect(self._paint)
        for signal in (panel.objects.itemSelectionChanged, panel.brush_width.valueChanged):
            signal.connect(self._show_tool)
        window.task_changed.connect(self._change_task)
        history.marks_saved.connect(self._show_edit)
        playhead.moved.connect(self._leave_frame)
        session.failed.connect(viewer.brush.show_saved)
        session.selected.connect(self._leave_sequence)
        session.loaded.connect(self._enter_sequence)
        self._show_tool()

    @property
    def _is_active(self) -> bool:
        return self._window.task == Task.MASKS

    @property
    def _chosen(self) -> int | None:
        return next(iter(self._panel.objects.chosen), None)

    @property
    def _only_here(self) -> bool:
        return self._commands["only_here"].isChecked()

    def _show_tool(self) -> None:
        name, brush = next((name for name in _TOOLS if self._commands[name].isChecked()), ""), self._viewer.brush
        brush.width, brush.erases = self._panel.brush_width.value(), name == "tool_eraser"
        brush.color = object_color(self._chosen) if self._chosen else "#ffffff"
        paints = name in ("tool_brush", "tool_eraser")
        self._viewer.show_tool(brush if paints else self._viewer.mark_tool, self._panel.objects.chosen)
        self._panel.brush_width.setEnabled(paints)
        self._panel.help.setText(f"{_TOOLS.get(name, '')} Shift+drag pans.")

    def _scale_brush(self, factor: float) -> None:
        width = self._panel.brush_width.value()
        self._panel.brush_width.setValue(round(width * factor + (0.5 if factor > 1 else -0.5)))

    def _change_task(self) -> None:
        if self._is_active:
            self._has_failed = False
            self._playhead.step(0)  # It stops playback.
            self._playhead.choose(None)
            self._segment()
        else:
            self._follow()

    def _click(self, point: Point, on_object: bool) -> None:
        view = self._frames.view
        if view is None or self._commands["tool_ignore"].isChecked():
            return
        if on_object:
            self._add("Click on the object", self._chosen, points=[point])
        else:
            under = view.objects.number_at(point, view.crop)
            self._add("Click beside the object", under or self._chosen, not_points=[point])

    def _box(self, box: Box) -> None:
        if self._commands["tool_ignore"].isChecked():
            self._commands["tool_point"].setChecked(True)
            self._history.edit("Ignore a region", partial(ignoring, region=box))
        else:
            self._add("Box the object", self._chosen, box=box)

    def _paint(self, stroke: Stroke) -> None:
        add = partial(add_stroke, number=self._chosen, stroke=stroke, only_here=self._only_here)
        self._edit("Erase" if stroke.erases else "Paint", add, needs_model=False)

    def _add(self, text: str, number: int | None, **marks: Any) -> None:
        marks["only_here"] = self._only_here
        self._edit(text, lambda sequence, frame: add_marks(sequence, frame, number, **marks)[1])

    def _replace(self, text: str, mark: Mark) -> None:
        self._edit(text, lambda sequence, frame: with_mark(sequence.references.marks.get(frame, ()), mark))

    def _remove_marks(self) -> None:
        if any(not each.mark.is_empty for each in self._viewer.mark_tool.objects):
            self._edit("Remove the marks", lambda sequence, frame: ())

    def _edit(self, text: str, marks_of: Callable[[OpenSequence, int], Marks], *, needs_model: bool = True) -> None:
        """Of the frame that is on show, which may lag behind the playhead."""
        if self._frames.view is None:
            return
        frame, self._awaits_model = self._frames.view.frame, needs_model
        if self._is_active:
            self._history.queue.hold()
            self._pause.start()
        self._last_click = self._history.edit(
            f"{text} on frame {frame}", lambda sequence: marking(sequence, {frame: marks_of(sequence, frame)})
        )

    def _show_edit(self) -> None:
        """A click shows once its mask is made, so that the old one doesn't flicker away first."""
        if not (self._awaits_model and self._is_active):
            self._frames.reload()
        self._awaits_model = False
        self._segment(after_edit=True)

    def _segment(self, *, after_edit: bool = False) -> None:
        """On a frame without marks it only encodes the frame, so that the first click is as quick as the others."""
        project, name, frame = self._session.project, self._session.name, self._playhead.frame
        if project is None or not self._is_active or self._playhead.playing or self._has_failed:
            self._history.snapshots.refresh() if after_edit else None
            return
        thread, is_due = self._threads.models, after_edit or (self._job.active and self._job.visible)

        def score(_: object) -> None:
            if is_due:
                self._frames.reload()
                work = partial(thread.context.score_marks, project, name, frame)
                self._job = thread.call(work, Priority.SOON, lambda _: self._show(), visible=True)

        work = partial(thread.context.segment_marks, project, name, frame)
        self._job = thread.call(
            work, Priority.NOW, score, failed=lambda _: self._give_up(), replaces=self._job, visible=True
        )

    def _show(self) -> None:
        self._history.snapshots.refresh()

    def _give_up(self) -> None:
        """The masks can still be looked at. It isn't tried again on every frame."""
        self._has_failed = True
        self._frames.reload()
        self._show()

    def _leave_frame(self) -> None:
        if self._frames.view is None or self._frames.view.frame != self._playhead.frame:
            self._follow()
            if self._is_active:
                self._settle.start()

    def _leave_sequence(self) -> None:
        self._job.cancel()
        self._settle.stop()
        self._follow()

    def _enter_sequence(self) -> None:
        if snapshot := self._session.snapshot:
            self._panel.brush_width.setValue(round(max(snapshot.size) * _BRUSH_SHARE))
        self._settle.start()

    def _follow(self) -> None:
        self._pause.stop()
        self._history.queue.release()
