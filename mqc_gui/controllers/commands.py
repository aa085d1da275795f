"""Enabling the commands that can be used now."""

from PySide6.QtCore import QObject

from mqc_gui.controllers.history import History
from mqc_gui.state.playhead import Playhead
from mqc_gui.state.session import Session
from mqc_gui.views.actions import COMMANDS
from mqc_gui.views.main_window import MainWindow


class CommandEnabler(QObject):
    def __init__(self, window: MainWindow, session: Session, playhead: Playhead, history: History) -> None:
        super().__init__(session)
        self._commands, self._buttons = window.commands, window.workspace.buttons
        self._session, self._playhead, self._history = session, playhead, history
        for signal in (session.selected, session.loaded):
            signal.connect(self._enable_all)
        for signal in (session.refreshed, playhead.range_changed):
            signal.connect(self._enable_for_snapshot)
        for signal in (session.opened, history.indexChanged):
            signal.connect(self._enable_undo)
        self._enable_all()
        self._enable_undo()

    def _enable_all(self) -> None:
        for command in COMMANDS:
            if command.needs:
                present = self._session.project if command.needs == "project" else self._session.snapshot
                self._commands[command.name].setEnabled(present is not None)
        self._enable_for_snapshot()

    def _enable_for_snapshot(self) -> None:
        snapshot, span, commands = self._session.snapshot, self._playhead.range, self._commands
        if snapshot is None:
            return
        unapplied = (
            sum(frame.unapplied for frame in snapshot.frames[span.start : span.stop])
            if span
            else snapshot.summary.unapplied
        )
        compares = len(snapshot.curves.flow_names) > 1
        possible = {
            "apply": unapplied > 0,
            "true_score": snapshot.has_masks,
            "outline_mask": snapshot.has_masks,
            "next_key": bool(snapshot.key_frames),
            "previous_key": bool(snapshot.key_frames),
            "next_unsure": bool(snapshot.unsure),
            "next_marked": bool(snapshot.marks),
            "object_gone": bool(snapshot.marks),
            "remove_all_marks": bool(snapshot.marks),
            "compare": compares,
            "repair": snapshot.settings.repairs,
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
