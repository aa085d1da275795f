"""Joins the list of objects to the sequence, and to the edits of whole objects."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from mqc.project.edits import Change
from mqc.project.object_edits import ObjectEdits
from mqc.view.explain import explain_mask
from mqc_gui.controllers.frame_loader import FrameLoader
from mqc_gui.controllers.history import History
from mqc_gui.views.actions import Task
from mqc_gui.views.main_window import MainWindow
from mqc_gui.views.object_list import NAME, NUMBER, ObjectRow

_FOR_ONE = ("rename_object", "renumber_object", "split_off", "split_object", "end_object", "keep_object")


class ObjectController(QObject):
    def __init__(self, window: MainWindow, history: History, frames: FrameLoader) -> None:
        session, self._session, self._playhead = history.session, history.session, history.playhead
        super().__init__(session)
        self._window, self._history, self._frames = window, history, frames
        self._panel, self._timeline = window.workspace.mask_panel, window.workspace.mask_timeline
        objects = self._list = self._panel.objects
        window.on_commands(
            new_object=self._start_new,
            split_off=self._start_part,
            rename_object=partial(objects.start_editing, NAME),
            renumber_object=partial(objects.start_editing, NUMBER),
            merge_objects=partial(self._edit, "Merge", lambda edits, own, _: edits.merge(own[0], own[1:])),
            split_object=partial(self._edit, "Split", lambda edits, own, frame: edits.split(own[0], frame)),
            end_object=partial(self._edit, "End", lambda edits, own, frame: edits.end(own[0], frame)),
            keep_object=partial(self._edit, "Keep only", lambda edits, own, _: edits.keep_only(own[0])),
            remove_object=partial(self._edit, "Remove", lambda edits, own, _: edits.remove(own)),
        )
        objects.renamed.connect(self._rename)
        objects.renumbered.connect(self._renumber)
        objects.itemSelectionChanged.connect(self._show_choice)
        objects.itemDelegate().closeEditor.connect(lambda: window.workspace.setFocus())
        for signal in (session.selected, session.refreshed, session.loaded, frames.loaded, window.task_changed):
            signal.connect(self._show)

    @property
    def _chosen(self) -> list[int]:
        return [number for number in self._list.chosen if number != self._list.new_number]

    def _show(self) -> None:
        snapshot, view = self._session.snapshot, self._frames.view
        if not (snapshot and view and view.frame < len(snapshot.frames) and self._window.task == Task.MASKS):
            self._list.show_rows([])
            self._show_choice()
            return
        frame = snapshot.frames[view.frame]
        # The frame is ahead of the snapshot after an edit, and may have an object that is new.
        rows = {each.number: ObjectRow(each.number) for each in view.objects.shown}
        for each in snapshot.objects:
            if each.frames[0] < frame.shot.stop and each.frames[-1] >= frame.shot.start:
                span = f"{each.frames[0]}–{each.frames[-1]}"
                rows[each.number] = ObjectRow(each.number, each.name, span, each.quality)
        rows.pop(view.objects.new_number, None)
        self._list.show_rows([*sorted(rows.values()), ObjectRow(view.objects.new_number)])
        self._panel.verdict.setText(explain_mask(frame, snapshot))
        self._show_choice()

    def _show_choice(self) -> None:
        chosen, commands = self._chosen, self._window.commands
        for name in _FOR_ONE:
            commands[name].setEnabled(len(chosen) == 1)
        commands["merge_objects"].setEnabled(len(chosen) > 1)
        commands["remove_object"].setEnabled(len(chosen) > 0)
        self._timeline.show_objects(list(dict.fromkeys([*chosen, *(row.number for row in self._list.rows[:-1])])))

    def _start_new(self) -> None:
        self._window.set_task(Task.MASKS)
        self._list.choose([self._list.new_number])

    def _start_part(self) -> None:
        self._start_new()
        self._window.commands["tool_point"].setChecked(True)
        self._panel.help.setText("Click on the part, or drag a box round it. It becomes a new object.")

    def _edit(self, verb: str, change: Callable[[ObjectEdits, list[int], int], Change]) -> None:
        chosen, frame = self._chosen, self._playhead.frame
        text = f"{verb} object{'s' * (len(chosen) > 1)} {', '.join(map(str, chosen))}"
        self._history.edit(text, lambda sequence: change(ObjectEdits(sequence), chosen, frame))

    def _rename(self, number: int, name: str) -> None:
        self._history.edit(f"Rename object {number}", lambda sequence: ObjectEdits(sequence).rename(number, name))

    def _renumber(self, number: int, text: str) -> None:
        if text.strip().isdecimal():
            self._history.edit(f"Renumber object {number}", lambda each: ObjectEdits(each).renumber(number, int(text)))
        else:
            self._session.noticed.emit(f"{text!r} isn't a number. To name the object, double-click under Name.")
