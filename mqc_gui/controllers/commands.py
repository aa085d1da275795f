"""Enabling the commands that can be used now."""

from PySide6.QtCore import QObject

from mqc_gui.controllers.history import History
from mqc_gui.state.session import Session
from mqc_gui.views.actions import COMMANDS, Needs, Task
from mqc_gui.views.main_window import MainWindow

_SHOWN = {
    Task.FLOWS: (Needs.FRAMES, Needs.FRAME, Needs.FLOWS),
    Task.MASKS: (Needs.FRAMES, Needs.FRAME),
    Task.SHEET: (Needs.FRAMES,),
    Task.OVERVIEW: (),
}


class CommandEnabler(QObject):
    def __init__(self, window: MainWindow, session: Session, history: History) -> None:
        super().__init__(session)
        self._window, self._commands, self._buttons = window, window.commands, window.workspace.buttons
        self._session, self._history = session, history
        self._met = set[Needs]()
        for signal in (session.selected, session.loaded):
            signal.connect(self._enable_all)
        window.task_changed.connect(self._enable_all)
        session.refreshed.connect(self._enable_for_snapshot)
        for signal in (session.opened, session.summarized):
            signal.connect(self._enable_apply_all)
        for signal in (session.opened, history.indexChanged):
            signal.connect(self._enable_undo)
        self._enable_all()
        self._enable_undo()

    def _enable_all(self) -> None:
        """A key never edits what can't be seen."""
        self._met = {Needs.PROJECT} if self._session.project else set()
        self._met |= {Needs.SEQUENCE, *_SHOWN[self._window.task]} if self._session.snapshot else set()
        for command in COMMANDS:
            if command.needs != Needs.NOTHING:
                self._commands[command.name].setEnabled(command.needs in self._met)
        self._enable_for_snapshot()
        self._enable_apply_all()

    def _enable_apply_all(self) -> None:
        unapplied = sum(each.summary.unapplied for each in self._session.finished().values())
        self._commands["apply_all"].setEnabled(unapplied > 0)
        self._commands["apply_all"].setIconText(
            f"Apply all {unapplied:,} proposals" if unapplied else "Apply all proposals"
        )

    def _enable_for_snapshot(self) -> None:
        snapshot, commands = self._session.snapshot, self._commands
        if snapshot is None or Needs.FRAME not in self._met:
            return
        unapplied = snapshot.summary.unapplied
        compares = len(snapshot.curves.flow_names) > 1
        possible = {
            "apply": unapplied > 0,
            "true_score": snapshot.has_masks,
            "contour_mask": snapshot.has_masks,
            "next_key": bool(snapshot.key_frames),
            "previous_key": bool(snapshot.key_frames),
            "next_marked": bool(snapshot.marks),
            "object_gone": bool(snapshot.has_object_edits or snapshot.segmented),
            "remove_all_marks": snapshot.has_object_edits,
            "compare": compares,
            "repair": snapshot.settings.repairs and Needs.FLOWS in self._met,
        }
        commands["compare"].setChecked(compares and commands["compare"].isChecked())
        self._buttons["compare"].setVisible(compares)
        self._buttons["repair"].setVisible(snapshot.settings.repairs)
        commands["apply"].setIconText(
            f"Apply {unapplied} proposal{'s' * (unapplied != 1)}" if unapplied else "Apply proposals"
        )
        for name, enabled in possible.items():
            commands[name].setEnabled(enabled)

    def _enable_undo(self) -> None:
        history = self._history
        for name, text, possible in (
            ("undo", history.undoText(), history.canUndo()),
            ("redo", history.redoText(), history.canRedo()),
        ):
            self._commands[name].setText(f"{name.capitalize()}: {text}" if possible else name.capitalize())
            self._commands[name].setEnabled(possible)
