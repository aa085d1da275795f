"""What a worker's thread keeps between jobs, and the jobs that a window gives it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from mqc.analysis.engine import Engine
from mqc.analysis.segmenting import segment_and_show
from mqc.errors import MqcError
from mqc.progress import Job, Progress, Report
from mqc.project.catalog import Catalog
from mqc.project.output import Variant
from mqc.project.overview import Overview, current_overview
from mqc.project.overview_cache import read_overview
from mqc.project.project import Project
from mqc.project.segment_plan import SegmentChoice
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
    """The models and the open sequence of one worker's thread."""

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
            # The analysis repairs the proposals. Until one is applied, its frame shows and exports another flow.
            yield from analysis.repair_steps(frames := sequence.review().frames, Variant.REVIEWED)
            yield from analysis.verdict_steps(frames, Variant.REVIEWED)
            return current_overview(sequence)

    def compare(self, project: Project, name: str, frames: range) -> Job[None]:
        with project.sequence(name, self.report) as sequence:
            yield from self.engine.compare(sequence, frames)

    def segment_marks(self, project: Project, name: str, frame: int) -> None:
        """Saves the masks of the frame's marks, and has the frame ready for more."""
        sequence, prompter = self.sequence(project, name), self.engine.prompter()
        prompter.encoded(sequence.clip, frame)
        for track in sequence.references.tracks:
            if track.start.frame == frame:
                track.add_start(prompter)

    def score_marks(self, project: Project, name: str, frame: int) -> None:
        """Scores the frame's flows against its marks, ahead of the following."""
        sequence = self.sequence(project, name)
        self.engine.analysis(sequence).score(frame, sequence.references.maps)

    def segment(self, project: Project, name: str) -> Job[list[SegmentedShot]]:
        with project.sequence(name, self.report) as sequence:
            tools = self.engine.tools(sequence)
            return (yield from segment_and_show(sequence, sequence.finished_review(), SegmentChoice(), tools))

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

    def close(self) -> None:
        if self._opened:
            self._opened.sequence.close()
            self._opened = None
