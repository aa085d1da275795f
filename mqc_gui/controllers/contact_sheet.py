"""Fills the contact sheet, loads the pictures that are in view, and decides on the selected frames."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby

from PySide6.QtCore import QObject
from PySide6.QtGui import QImage

from mqc.imaging.arrays import Picture
from mqc.imaging.geometry import Size
from mqc.jobs.worker import JobHandle, Priority
from mqc.pick.records import FrameReview
from mqc.project.edits import Change, acceptance_of
from mqc.project.marking import locking
from mqc.project.review_list import State, to_review
from mqc.project.sequence import OpenSequence
from mqc.view.snapshot import Snapshot
from mqc.view.thumbnails import Subject, load_thumbnail
from mqc_gui.controllers.history import History
from mqc_gui.controllers.threads import Threads
from mqc_gui.views.actions import Task
from mqc_gui.views.common import counted, to_image
from mqc_gui.views.contact_sheet import Cell, Scope
from mqc_gui.views.main_window import MainWindow

_KEPT_PICTURES = 1200
_PICTURES_A_JOB = 12
_LOCKED, _ACCEPTED = "locked", "accepted"


class SheetController(QObject):
    def __init__(self, window: MainWindow, history: History, threads: Threads) -> None:
        session = self._session = history.session
        super().__init__(session)
        self._window, self._sheet, self._history, self._thread = window, window.sheet, history, threads.thumbnails
        self._pictures = OrderedDict[tuple[str, int, Subject], tuple[object, QImage | None]]()
        """Each with the state of its sequence then. An outdated one is drawn until the new one is in."""
        self._reviews: dict[object, Sequence[FrameReview]] = {}
        self.job = JobHandle[list[Picture | None]]()
        self._sheet.picture_of = lambda cell: self._pictures.get(self._key(cell), (None, None))[1]
        for signal in (window.task_changed, self._sheet.chosen, session.selected, session.summarized):
            signal.connect(self._fill)
        session.opened.connect(self._pictures.clear)
        self._sheet.scrolled.connect(self._load)
        self._sheet.opened.connect(self._open)

    def accept(self) -> None:
        def accepted(sequence: OpenSequence, frames: list[int]) -> Change:
            reviews = sequence.review().frames
            return acceptance_of([reviews[frame] for frame in frames if not reviews[frame].missing])

        self._edit("Accept", accepted)

    def toggle_excluded(self) -> None:
        excludes = any(cell.state != State.EXCLUDED for cell in self._sheet.selected())
        self._edit("Exclude" if excludes else "Include", lambda _, own: Change(excluded=dict.fromkeys(own, excludes)))

    def toggle_locked(self) -> None:
        if all(cell.state == _LOCKED for cell in self._sheet.selected()):
            self._edit("Unlock", lambda _, frames: Change(locks=dict.fromkeys(frames)))
        else:
            self._edit("Lock", locking)

    def _edit(self, verb: str, change: Callable[[OpenSequence, list[int]], Change]) -> None:
        def of(frames: list[int], sequence: OpenSequence) -> Change:
            return change(sequence, frames)

        cells = sorted(cell[:2] for cell in self._sheet.selected())
        changes = {name: partial(of, [each[1] for each in own]) for name, own in groupby(cells, lambda each: each[0])}
        self._history.edit_each(f"{verb} {counted(len(cells), 'frame')}", changes)

    def _open(self, cell: Cell) -> None:
        self._window.set_task(Task.MASKS if self._sheet.choices()[1] == Subject.MASK else Task.FLOWS)
        self._window.workspace.review_list.frame_clicked.emit(cell.sequence, cell.frame)

    def _fill(self) -> None:
        if self._window.task != Task.SHEET:
            return
        (scope, subject), session, cells = self._sheet.choices(), self._session, []
        if scope == Scope.TO_REVIEW:
            listed = (session.overviews[name].listed for name in session.names if name in session.overviews)
            cells = [
                Cell(each.sequence, each.frame, each.quality, State.TO_REVIEW)
                for own in listed
                for each in to_review(own)
            ]
        elif session.snapshot:
            cells = [_cell(session.snapshot, frame, subject) for frame in session.snapshot.frames]
        self._sheet.show_cells(
            cells, session.snapshot.size if session.snapshot and scope == Scope.SEQUENCE else Size(16, 9)
        )
        self._load()

    def _key(self, cell: Cell) -> tuple[str, int, Subject]:
        return cell.sequence, cell.frame, self._sheet.choices()[1]

    def _state_of(self, name: str) -> object:
        overview = self._session.overviews.get(name)
        return overview and (name, overview.export_inputs, overview.summary, overview.quality, overview.mask_quality)

    def _load(self) -> None:
        """A few at a time, so that scrolling on never waits for frames that have gone out of view."""
        project, snapshot = self._session.project, self._session.snapshot
        if self.job.active or project is None or self._window.task != Task.SHEET:
            return
        keys = map(self._key, self._sheet.in_view())
        if not (lacking := [key for key in keys if self._pictures.get(key, [0])[0] != self._state_of(key[0])]):
            return
        name, context = lacking[0][0], self._thread.context
        wanted, state = sorted(key for key in lacking if key[0] == name)[:_PICTURES_A_JOB], self._state_of(name)
        known = snapshot.frames if snapshot and snapshot.name == name else None

        def load() -> list[Picture | None]:
            sequence = context.sequence(project, name)
            if known is None and state not in self._reviews:
                self._reviews = {state: sequence.review().frames}
            frames = known or self._reviews[state]
            return [load_thumbnail(sequence.references, frames[frame], subject) for _, frame, subject in wanted]

        def show(pictures: Sequence[Picture | None]) -> None:
            for key, picture in zip(wanted, pictures, strict=True):
                self._pictures[key] = state, None if picture is None else to_image(picture)
                self._pictures.move_to_end(key)
            while len(self._pictures) > _KEPT_PICTURES:
                self._pictures.popitem(last=False)
            self._sheet.grid.viewport().update()
            self._load()

        self.job = self._thread.call(load, Priority.SOON, show, failed=lambda _: show([None] * len(wanted)))


def _cell(snapshot: Snapshot, frame: FrameReview, subject: Subject) -> Cell:
    of_mask = subject == Subject.MASK
    quality = (frame.mask_quality.together if frame.mask_quality else None) if of_mask else frame.quality
    if frame.excluded or frame.needs_review:
        state: str = State.EXCLUDED if frame.excluded else State.TO_REVIEW
    else:
        state = _LOCKED if frame.frame in snapshot.locked else _ACCEPTED * frame.flow_is_settled
    return Cell(snapshot.name, frame.frame, quality, state)
