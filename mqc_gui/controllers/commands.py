"""Enabling the commands that can be used now."""

from PySide6.QtCore import QObject

from mqc_gui.controllers.history import History
from mqc_gui.state.session import Session
from mqc_gui.views.actions import COMMANDS, Needs
from mqc_gui.views.main_window import MainWindow


class CommandEnabler(QObject):
    def __init__(self, window: MainWindow, session: Session, history: History) -> None:
        super().__init__(session)
        self._commands, self._buttons = window.commands, window.workspace.buttons
        self._session, self._history = session, history
        for signal in (session.selected, session.loaded):
            signal.connect(self._enable_all)
        window.on_toggles(overview=lambda _: self._enable_all())
        session.refreshed.connect(self._enable_for_snapshot)
        for signal in (session.opened, session.summarized):
            signal.connect(self._enable_apply_all)
        for signal in (session.opened, history.indexChanged):
            signal.connect(self._enable_undo)
        self._enable_all()
        self._enable_undo()

    def _enable_all(self) -> None:
        # Behind the overview, a key would edit a frame that can't be seen.
        snapshot = None if self._commands["overview"].isChecked() else self._session.snapshot
        for command in COMMANDS:
            if command.needs != Needs.NOTHING:
                present = self._session.project if command.needs == Needs.PROJECT else snapshot
                self._commands[command.name].setEnabled(present is not None)
        self._enable_for_snapshot()
        self._enable_apply_all()

    def _enable_apply_all(self) -> None:
        unapplied = sum(summary.unapplied for summary in self._session.finished().values())
        self._commands["apply_all"].setEnabled(unapplied > 0)
        self._commands["apply_all"].setIconText(
            f"Apply all {unapplied:,} proposals" if unapplied else "Apply all proposals"
        )

    def _enable_for_snapshot(self) -> None:
        snapshot, commands = self._session.snapshot, self._commands
        if snapshot is None or commands["overview"].isChecked():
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
            "remove_object": bool(snapshot.has_object_edits or snapshot.segmented),
            "remove_all_marks": snapshot.has_object_edits,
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
