"""Edits, each saved at once and undoable."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from mqc.errors import FootageError
from mqc.imaging.geometry import Box
from mqc.jobs.worker import Failed, Priority
from mqc.pick.records import FrameReview, Pick, PickedBy, Reference
from mqc.project.catalog import Catalog
from mqc.project.edits import Change
from mqc.project.project import Project
from mqc.project.sequence import proposals_of
from mqc_gui.controllers.analysis_queue import AnalysisQueue
from mqc_gui.state.playhead import Playhead
from mqc_gui.state.session import Session


class _Swap(QUndoCommand):
    """Saving a change yields its opposite, so undo and redo are the same step."""

    def __init__(self, text: str, swap: Callable[[bool], None]) -> None:
        super().__init__(text)
        self._swap = swap
        self._first = True

    def redo(self) -> None:
        first, self._first = self._first, False
        self._swap(first)

    def undo(self) -> None:
        self._swap(False)


class Editor(QObject):
    footage_changed = Signal()
    """An edit found that the files of the sequence on show have changed."""

    def __init__(self, session: Session, playhead: Playhead, queue: AnalysisQueue) -> None:
        super().__init__(session)
        self._session, self._playhead, self._queue = session, playhead, queue
        self.stack = QUndoStack(self)
        session.opened.connect(self.stack.clear)

    def accept(self) -> None:
        """The chosen candidate; with none chosen, the frame's hand pick or else its proposal."""
        chosen = self._playhead.offset if self._playhead.has_choice else None
        frames = [frame for frame in self._targets() if chosen is not None or not frame.missing]
        self._pick("Accept", frames, lambda frame: frame.preferred_offset if chosen is None else chosen)

    def keep_adjacent(self) -> None:
        self._pick("Keep the adjacent flow of", self._targets(), lambda frame: frame.adjacent_offset)

    def clear_pick(self) -> None:
        if frames := [frame for frame in self._targets() if frame.by_hand]:
            self._push(f"Clear the pick of {_named(frames)}", Change(picks={frame.frame: None for frame in frames}))
            self._playhead.choose(None)

    def toggle_excluded(self) -> None:
        if frames := self._targets():
            excludes = not all(frame.excluded for frame in frames)
            change = Change(excluded={frame.frame: excludes for frame in frames})
            self._push(f"{'Exclude' if excludes else 'Include'} {_named(frames)}", change)

    def apply_proposals(self) -> None:
        """To the marked range, or else the whole sequence."""
        snapshot = self._session.snapshot
        frames = self._targets() if self._playhead.range else snapshot.frames if snapshot else []
        if unapplied := [frame for frame in frames if frame.unapplied]:
            self._push(f"Apply the proposals of {_named(unapplied)}", proposals_of(unapplied))

    def apply_all_proposals(self, names: Sequence[str]) -> None:
        self.stack.beginMacro("Apply the proposals")
        for name in names:
            self._push("Apply the proposals", None, name)
        self.stack.endMacro()

    def toggle_cut(self, frame: int) -> None:
        snapshot = self._session.snapshot
        if snapshot and 0 < frame < len(snapshot.frames):
            adds = snapshot.frames[frame].shot.start != frame
            self._push(f"{'Add' if adds else 'Remove'} the cut before frame {frame}", Change(cuts={frame: adds}))

    def set_threshold(self, value: float | None) -> None:
        """For the shot at the playhead. None goes back to avgSM."""
        if frame := self._playhead.review:
            text = "Reset the threshold" if value is None else f"Move the threshold to {value:.3f}"
            self._push(text, Change(thresholds={frame.shot.start: value}))

    def set_box(self, frame: int, box: Box) -> None:
        self._push(f"Box the object on frame {frame}", Change(boxes={frame: box}, reference=Reference.BOX))

    def remove_box(self) -> None:
        snapshot, frame = self._session.snapshot, self._playhead.frame
        if snapshot and frame in snapshot.boxes:
            was_last = len(snapshot.boxes) == 1 and snapshot.reference == Reference.BOX
            change = Change(boxes={frame: None}, reference=Reference.COLOR if was_last else None)
            self._push(f"Remove the box on frame {frame}", change)

    def set_reference(self, reference: Reference) -> None:
        self._push(f"Score against the {reference}", Change(reference=reference))

    def change_catalog(self, text: str, change: Callable[[Project], object], *, renumbers: bool = False) -> None:
        """For settings, frame ranges, masks and relinking. `renumbers` says that the frames may be others after it."""
        session, project = self._session, self._session.project
        if project is None:
            return
        other: list[Catalog] = []
        swaps: list[bool] = []
        name, desk = session.name, session.files.desk

        def save(first: bool) -> bool:
            """Returns whether the sequence's own entry has changed."""
            before = project.catalog
            if first:
                change(project)
            elif other:
                project.save(other[0])
            other[:] = [before]
            return project.entry(name) not in before.entries

        def check() -> None:
            """What the sequence can't be opened with is taken back."""
            try:
                desk.sequence(project, name).check_inputs()
            except FootageError:
                project.take_back(other[0], [name])
                raise

        def saved(needs_check: bool) -> None:
            if needs_check and session.project is project:
                session.files.call(check, Priority.NOW, failed=refused, visible=True)
            self._queue.reconfigure()

        def refused(_: Failed) -> None:
            if not swaps[1:] and self.stack.command(self.stack.index() - 1) is command:
                command.setObsolete(True)
                self.stack.undo()  # It only drops an obsolete command.
            self._queue.reconfigure()

        def swap(first: bool) -> None:
            swaps.append(first)
            session.device.cancel("analysis")
            if renumbers:
                session.unload()
            session.files.call(
                lambda: save(first), Priority.SAVE, lambda changed: saved(first and changed), failed=refused
            )

        command = _Swap(text, swap)
        self.stack.push(command)

    def _targets(self) -> Sequence[FrameReview]:
        snapshot, span = self._session.snapshot, self._playhead.range
        if snapshot is None:
            return []
        span = span or range(self._playhead.frame, self._playhead.frame + 1)
        return snapshot.frames[span.start : span.stop]

    def _pick(self, verb: str, frames: Sequence[FrameReview], offset_of: Callable[[FrameReview], int]) -> None:
        fitting = [frame for frame in frames if offset_of(frame) and frame.frame + offset_of(frame) in frame.shot]
        if fitting:
            picks = {frame.frame: Pick(offset_of(frame), PickedBy.USER, frame.reference) for frame in fitting}
            self._push(f"{verb} {_named(fitting)}", Change(picks=picks))

    def _push(self, text: str, change: Change | None, name: str | None = None) -> None:
        """Without a `change`, it applies the sequence's proposals as they are when its turn comes."""
        session, project = self._session, self._session.project
        if project is None:
            return
        name, frame, desk = name or session.name, self._playhead.frame, session.files.desk
        self._playhead.go(frame)  # Someone who edits has started work, and isn't moved away from it.
        pending = [change]
        broken: list[bool] = []
        numbering = session.snapshot.numbering if change and session.snapshot else None
        changed: list[bool] = []

        def save() -> bool:
            # An edit names the pictures that it is made on, so those must be the ones on disk.
            changed.append(project.notice_changes(name))
            sequence = desk.sequence(project, name)
            if numbering not in (None, sequence.numbering):
                raise FootageError(f"Frames of {name} were added or removed on disk, so that edit wasn't saved.")
            current = pending[0] or proposals_of(sequence.review().frames)
            pending[0] = sequence.apply(current)
            return current.changes_what_is_flagged

        def saved(changes_flags: bool) -> None:
            if session.project is not project:
                return
            if name == session.name:
                session.refresh()
            else:
                session.summarize()
            (self._queue.restart if changes_flags else self._queue.top_up)(name)
            reload_if_changed()

        def failed(_: Failed) -> None:
            broken.append(True)
            reload_if_changed()

        def reload_if_changed() -> None:
            if changed and changed.pop(0) and session.project is project and name == session.name:
                self.footage_changed.emit()

        def swap(first: bool) -> None:
            # After a failed save the stack is out of step with the file, and the next swap would do the opposite.
            if broken:
                broken.clear()
                return
            session.files.call(save, Priority.SAVE, saved, failed=failed)
            if not first and change is not None:
                self._show(name, frame)

        self.stack.push(_Swap(text, swap))

    def _show(self, name: str, frame: int) -> None:
        """An undo is seen where it happens."""
        if name == self._session.name:
            self._playhead.go(frame)
            self._playhead.choose(None)
        else:
            self._session.select(name)


def _named(frames: Sequence[FrameReview]) -> str:
    return f"frame {frames[0].frame}" if len(frames) == 1 else f"{len(frames)} frames"
