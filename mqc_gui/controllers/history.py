"""The undo stack, whose commands save in the background. Saving yields the opposite, so undo and redo are one step."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from mqc.errors import FootageError, MqcError
from mqc.footage.discover import discover
from mqc.footage.source import Selection
from mqc.jobs.service import check_or_take_back, relink
from mqc.jobs.worker import Failed, Priority
from mqc.project.catalog import Catalog
from mqc.project.edits import Change
from mqc.project.project import Project
from mqc.project.sequence import OpenSequence
from mqc_gui.controllers.analysis_queue import AnalysisQueue
from mqc_gui.controllers.snapshot_loader import SnapshotLoader
from mqc_gui.controllers.threads import Threads
from mqc_gui.state.playhead import Playhead
from mqc_gui.state.session import Session

MakeChange = Callable[[OpenSequence], Change]
"""For a change that depends on the edits before it. It is called on the file thread, once those are saved."""


class History(QUndoStack):
    footage_changed = Signal()
    """An edit found that the files of the sequence on show have changed."""
    marks_saved = Signal()
    """Of the sequence on show. The receiver refreshes the snapshot, once the new masks are drawn."""

    def __init__(
        self, session: Session, playhead: Playhead, threads: Threads, snapshots: SnapshotLoader, queue: AnalysisQueue
    ) -> None:
        super().__init__(session)
        self.session, self.playhead, self.files = session, playhead, threads.files
        self.snapshots, self.queue = snapshots, queue
        session.opened.connect(self.clear)

    def edit(self, text: str, change: Change | MakeChange, name: str | None = None) -> QUndoCommand | None:
        """Without a `name`, it is an edit of the frames on show."""
        if (project := self.session.project) is None:
            return None
        self.playhead.go(self.playhead.frame)  # Someone who edits has started work, and isn't moved away from it.
        self.push(command := _SequenceEdit(text, self, project, name, change))
        return command

    def edit_each(self, text: str, changes: Mapping[str, Change | MakeChange]) -> None:
        """Of several sequences, as one step to undo."""
        if changes:
            self.beginMacro(text)
            for name, change in changes.items():
                self.edit(text, change, name)
            self.endMacro()

    def take_back(self, command: object) -> None:
        """Undoes it if it is the last, and leaves nothing to redo."""
        if isinstance(command, QUndoCommand) and self.canUndo() and self.command(self.index() - 1) is command:
            command.undo()
            command.setObsolete(True)
            self.undo()  # It only drops an obsolete command.

    def change_catalog(self, text: str, change: Callable[[Project], object], *, renumbers: bool = False) -> None:
        """For settings, frame ranges and masks. `renumbers` says that the frames may be others after it."""
        if project := self.session.project:
            self.push(_CatalogEdit(text, self, project, change, renumbers=renumbers))

    def relink(self, path: Path) -> None:
        if project := self.session.project:
            self.push(_Relinking(self, project, path))

    def change_frames(self, selection: Selection) -> None:
        name = self.session.name
        self.change_catalog(
            "Change the frames", lambda project: project.add([project.entry(name).source], selection), renumbers=True
        )


class _SavedCommand(QUndoCommand):
    def __init__(self, text: str, history: History, project: Project, name: str) -> None:
        super().__init__(text)
        self._history, self._project, self._name = history, project, name
        self._swaps = 0

    def redo(self) -> None:
        self._swaps += 1
        self._swap(first=self._swaps == 1)

    def undo(self) -> None:
        self.redo()

    def _swap(self, *, first: bool) -> None:
        raise NotImplementedError

    def _drop_if_new(self) -> None:
        """What was refused leaves nothing to undo."""
        history = self._history
        if self._swaps == 1 and history.command(history.index() - 1) is self:
            self.setObsolete(True)
            history.undo()  # It only drops an obsolete command.

    @property
    def _project_is_open(self) -> bool:
        return self._history.session.project is self._project


class _SequenceEdit(_SavedCommand):
    def __init__(
        self, text: str, history: History, project: Project, name: str | None, change: Change | MakeChange
    ) -> None:
        super().__init__(text, history, project, name or history.session.name)
        snapshot = history.session.snapshot
        self._next_change = change
        self._frame = None if name else history.playhead.frame
        self._numbering = snapshot.numbering if snapshot and not name else None
        self._save_failed = self._was_refused = False
        self._found_changes: list[bool] = []
        """Of each save that isn't answered yet. A save that fails may have found some too."""

    def _swap(self, *, first: bool) -> None:
        # After a failed save the stack is out of step with the file, and the next swap would do the opposite.
        if self._save_failed:
            self._save_failed = False
            return
        history = self._history
        history.files.call(self._save, Priority.SAVE, self._saved, failed=self._failed)
        if first or self._frame is None:
            return
        if self._name == history.session.name:  # An undo is seen where it happens.
            history.playhead.go(self._frame)
            history.playhead.choose(None)
        else:
            history.snapshots.select(self._name)

    def _save(self) -> Change:
        """On the file thread. Its undoing may be waiting already, and has nothing to undo if this fails."""
        try:
            return self._apply()
        except MqcError:
            if callable(self._next_change):
                self._next_change, self._was_refused = Change(), True
            raise

    def _apply(self) -> Change:
        # An edit names the pictures that it is made on, so those must be the ones on disk.
        self._found_changes.append(self._project.notice_changes(self._name))
        sequence = self._history.files.context.sequence(self._project, self._name)
        if self._numbering not in (None, sequence.numbering):
            raise FootageError(f"Frames of {self._name} were added or removed on disk, so that edit wasn't saved.")
        change = self._next_change(sequence) if callable(self._next_change) else self._next_change
        self._next_change = sequence.apply(change)
        return change

    def _saved(self, change: Change) -> None:
        history = self._history
        if not self._project_is_open:
            return
        if self._name != history.session.name:
            history.snapshots.summarize([self._name])
        elif change.changes_objects:
            history.marks_saved.emit()
        else:
            history.snapshots.show_edit(change.frames)
        if change.changes_what_is_flagged:
            history.queue.restart(self._name)
        elif self._name == history.session.name and change.frames:
            history.queue.top_up(self._name)
        self._report_changed_footage()

    def _failed(self, _: Failed) -> None:
        self._save_failed = True
        if self._was_refused:
            self._drop_if_new()
        self._report_changed_footage()

    def _report_changed_footage(self) -> None:
        changed = self._found_changes and self._found_changes.pop(0)
        if changed and self._project_is_open and self._name == self._history.session.name:
            self._history.footage_changed.emit()


class _CatalogEdit(_SavedCommand):
    def __init__(
        self, text: str, history: History, project: Project, change: Callable[[Project], object], *, renumbers: bool
    ) -> None:
        super().__init__(text, history, project, history.session.name)
        self._change, self._renumbers = change, renumbers
        self._other: Catalog | None = None

    def _swap(self, *, first: bool) -> None:
        history = self._history
        history.queue.analysis_job.cancel()
        if self._renumbers:
            history.snapshots.unload()
        history.files.call(partial(self._save, first=first), Priority.SAVE, self._saved, failed=self._refused)

    def _save(self, *, first: bool) -> bool:
        """On the file thread. Returns whether the sequence has a new entry, which needs checking."""
        project, before = self._project, self._project.catalog
        if first:
            self._change(project)
        elif self._other:
            project.save(self._other)
        self._other = before
        return project.entry(self._name) not in before.entries and first

    def _saved(self, needs_check: bool) -> None:
        if needs_check and self._project_is_open:
            self._history.files.call(self._check, Priority.NOW, failed=self._refused, visible=True)
        self._history.queue.reconfigure()

    def _check(self) -> None:
        """On the file thread. What the sequence can't be opened with is taken back."""
        if self._other:
            check_or_take_back(self._project, self._other, [self._name], self._history.files.context.report)

    def _refused(self, _: Failed) -> None:
        queue = self._history.queue
        self._drop_if_new()
        queue.reconfigure()


class _Relinking(_CatalogEdit):
    """Edits go along to re-encoded footage, and back on undo."""

    def __init__(self, history: History, project: Project, path: Path) -> None:
        super().__init__("Relink", history, project, self._relink, renumbers=True)
        self._path, self._relinked, self._notices = path, list[str](), list[str]()

    def _relink(self, project: Project) -> None:
        sources = discover(self._path)
        self._relinked, self._notices = relink(project, sources, self._name if len(sources) == 1 else None)

    def _save(self, *, first: bool) -> bool:
        needs_check = super()._save(first=first)
        if not first:
            self._notices = self._project.carry_edits(self._relinked)
        return needs_check

    def _saved(self, needs_check: bool) -> None:
        super()._saved(needs_check)
        if self._notices:
            self._history.session.noticed.emit(" ".join(self._notices[:3]))
