"""What a worker's thread keeps between jobs, and the jobs that a window gives it."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mqc.analysis.engine import Engine
from mqc.analysis.following import segment_frame
from mqc.errors import MqcError
from mqc.pick.records import FrameReview
from mqc.progress import Job, Progress, Report
from mqc.project.catalog import Catalog
from mqc.project.overview import Overview, diagnoses_of, overview_of
from mqc.project.overview_cache import read_overview
from mqc.project.project import Project
from mqc.project.segment_plan import plan_shots
from mqc.project.segments import SegmentedShot
from mqc.project.sequence import OpenSequence

_SUMMARY_SECONDS = 0.4


@dataclass(frozen=True)
class _OpenedSequence:
    project: Project
    catalog: Catalog
    revision: int
    sequence: OpenSequence


class WorkerContext:
    """Only its worker's thread may use it."""

    def __init__(self, report: Report, device: str = "auto") -> None:
        self.report = report
        self.engine = Engine(device, report, interactive=True)
        self._opened: _OpenedSequence | None = None

    def sequence(self, project: Project, name: str) -> OpenSequence:
        """It stays open for the next job. A job that yields must ask again afterward, or open its own."""
        opened = self._opened
        if (
            opened is None
            or opened.project is not project
            or opened.catalog is not project.catalog
            or opened.revision != project.revision
            or opened.sequence.name != name
        ):
            self.close()
            catalog, revision = project.catalog, project.revision
            opened = self._opened = _OpenedSequence(project, catalog, revision, project.sequence(name, self.report))
        return opened.sequence

    def use_device(self, device: str) -> None:
        self.engine = Engine(device, self.report, interactive=True)

    def analyze(self, project: Project, name: str) -> Job[Overview]:
        with project.sequence(name, self.report) as sequence:
            analysis = self.engine.analysis(sequence)
            yield from self.engine.analyze(sequence)
            yield from analysis.explanation_steps()
            yield from self._repair_picks(sequence)
            review = sequence.review()
            return overview_of(sequence, review, diagnoses_of(sequence, review))

    def compare(self, project: Project, name: str, frames: range) -> Job[None]:
        with project.sequence(name, self.report) as sequence:
            yield from self.engine.compare(sequence, frames)

    def keep_repair(self, sequence: OpenSequence, frame: FrameReview, offset: int) -> bool:
        """Whether the repair is stored now. `frame` may be older than newly loaded maps, which are still to be read."""
        if sequence.results.reference_map(frame.frame, sequence.outline_key(frame)) is None:
            return False
        self.engine.analysis(sequence).keep_repair(frame, offset)
        return sequence.stored_repair(frame, offset) is not None

    def segment_marks(self, project: Project, name: str, frame: int) -> None:
        """Saves the outlines of the frame's marks, and has the frame ready for more."""
        segment_frame(self.sequence(project, name), self.engine.prompter(), frame)

    def segment(self, project: Project, name: str) -> Job[list[SegmentedShot]]:
        with project.sequence(name, self.report) as sequence:
            return (
                yield from self.engine.segment(sequence, plan_shots(sequence, sequence.finished_review()), show=True)
            )

    def summarize(self, project: Project, names: Sequence[str]) -> Job[dict[str, Overview | str | None]]:
        """Of as many of these as a moment allows: the overview, or why it can't be opened, or None if it is new."""
        found: dict[str, Overview | str | None] = {}
        end = time.monotonic() + _SUMMARY_SECONDS
        for name in names:
            yield Progress("Reading the project", len(found), len(names))
            try:
                found[name] = read_overview(project, name, self.report)
            except MqcError as error:
                found[name] = str(error)
            if time.monotonic() > end:
                break
        return found

    def _repair_picks(self, sequence: OpenSequence) -> Iterator[Progress]:
        """The analysis repairs the proposals. Until one is applied, its frame shows and exports another flow."""
        lacking = sequence.lacking_repairs(sequence.review().frames, in_use=True)
        for done, frame in enumerate(lacking):
            yield Progress("Repairing the flows in use", done, len(lacking))
            self.keep_repair(sequence, frame, frame.pick.offset)

    def close(self) -> None:
        if self._opened:
            self._opened.sequence.close()
            self._opened = None
