"""Keeping the session's snapshot and summaries up to date."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from mqc.jobs.worker import Failed, JobHandle, Priority
from mqc.project.overview import Overview
from mqc.project.sequence import OpenSequence
from mqc.view.snapshot import Snapshot, amended, take_snapshot
from mqc_gui.controllers.threads import Threads
from mqc_gui.state.session import Session

# On a long clip a snapshot is slow, and may take only this share of the time.
_REFRESH_SHARE = 0.1
_MOST_AMENDED = 1000


class SnapshotLoader:
    def __init__(self, session: Session, threads: Threads) -> None:
        self._session, self._threads = session, threads
        self._snapshot_job = JobHandle[Any]()
        self._summary_job = JobHandle[dict[str, Overview | str | None]]()
        self._reading: list[str] = []
        self._unread: dict[str, None] = {}
        self._loading = False
        self._refresh_at = 0.0

    def select(self, name: str) -> None:
        self._snapshot_job.cancel()
        self._session.set_sequence(name)
        self.reload()

    def unload(self) -> None:
        """While frame numbers are about to mean other frames, nothing may be shown or edited."""
        self._snapshot_job.cancel()
        self._session.set_sequence(self._session.name)

    def reload(self) -> None:
        """After the footage, its range or the settings changed."""
        self._loading = True
        self.refresh()

    def refresh(self) -> None:
        self._snapshot_job = self._threads.read(
            _timed_snapshot,
            Priority.SOON,
            self._show,
            failed=self._mark_failed,
            replaces=self._snapshot_job,
            visible=self._loading,
            # The first may have to read the footage through, which nothing else can go ahead of anyway.
            on=self._threads.files if self._loading else self._threads.snapshots,
        )

    def add_scores(self, frame: int) -> None:
        """After its other candidates were computed."""
        snapshot, frames = self._session.snapshot, range(frame, frame + 1)
        if (
            snapshot is None
            or self._snapshot_job.active
            or frame >= len(snapshot.frames)
            or snapshot.frames[frame].missing
        ):
            self.refresh()
        else:
            self._snapshot_job = self._threads.read(
                partial(amended, snapshot, frames=frames), Priority.SOON, self._session.amend_snapshot
            )

    def show_edit(self, frames: range | None) -> None:
        """An edit of a few `frames` shows at once. A whole snapshot follows, which on a long clip takes seconds."""
        snapshot = self._session.snapshot
        if snapshot is None or frames is None or self._loading or len(frames) > _MOST_AMENDED:
            self.refresh()
            return

        def show(edited: Snapshot) -> None:
            self._session.set_snapshot(edited)
            self.refresh()

        work = partial(amended, snapshot, frames=frames)
        self._snapshot_job = self._threads.read(work, Priority.NOW, show, replaces=self._snapshot_job)

    def refresh_if_due(self) -> None:
        if self._session.snapshot and time.monotonic() > self._refresh_at and not self._snapshot_job.active:
            self.refresh()

    def summarize(self, names: Sequence[str] | None = None) -> None:
        """Reads these sequences' overviews again, ahead of others that are waiting; or all of them."""
        if names is None:
            self._summary_job.cancel()
            self._unread = dict.fromkeys(self._session.names if len(self._session.names) > 1 else ())
        else:
            self._unread = dict.fromkeys(names) | self._unread
        if not self._summary_job.active:
            self._read_overviews()

    def _read_overviews(self) -> None:
        files, project = self._threads.files, self._session.project
        if project and self._unread:
            self._reading, self._unread = list(self._unread), {}
            self._summary_job = files.submit(
                files.context.summarize(project, self._reading), Priority.BACKGROUND, self._record
            )

    def _record(self, outcomes: dict[str, Overview | str | None]) -> None:
        self._unread |= dict.fromkeys(self._reading[len(outcomes) :])
        shown = self._session.snapshot and self._session.name  # Its snapshot is newer.
        self._session.record({name: outcome for name, outcome in outcomes.items() if name != shown})
        self._read_overviews()

    def _show(self, taken: tuple[Snapshot, float]) -> None:
        snapshot, seconds = taken
        self._refresh_at = time.monotonic() + min(seconds / _REFRESH_SHARE, 10)
        self._session.set_snapshot(snapshot)
        if self._loading:
            self._loading = False
            self._session.loaded.emit()

    def _mark_failed(self, failure: Failed) -> None:
        self.unload()
        self._session.record({self._session.name: failure.message})


def _timed_snapshot(sequence: OpenSequence) -> tuple[Snapshot, float]:
    start = time.monotonic()
    return take_snapshot(sequence), time.monotonic() - start
