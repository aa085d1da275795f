"""Keeping the session's snapshot and summaries up to date."""

import time

from mqc.jobs.worker import Failed, JobHandle, Priority
from mqc.pick.review import Summary
from mqc.project.sequence import OpenSequence
from mqc.view.snapshot import Snapshot, take_snapshot
from mqc_gui.controllers.threads import Threads
from mqc_gui.state.session import Session

# On a long clip a snapshot is slow, and may take only this share of the time.
_REFRESH_SHARE = 0.1


class SnapshotLoader:
    def __init__(self, session: Session, threads: Threads) -> None:
        self._session, self._threads = session, threads
        self._snapshot_job = JobHandle[tuple[Snapshot, float]]()
        self._summary_job = JobHandle[dict[str, Summary | str]]()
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
        )

    def refresh_if_due(self) -> None:
        if self._session.snapshot and time.monotonic() > self._refresh_at and not self._snapshot_job.active:
            self.refresh()

    def summarize(self) -> None:
        session, files = self._session, self._threads.files
        if session.project and len(session.names) > 1:
            job = files.context.summarize(session.project)
            self._summary_job = files.submit(job, Priority.BACKGROUND, session.record, replaces=self._summary_job)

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
