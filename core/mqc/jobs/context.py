"""What a worker's thread keeps between jobs, and the jobs that a window gives it."""

from dataclasses import dataclass
from pathlib import Path

from mqc.analysis.engine import Engine
from mqc.errors import MqcError
from mqc.footage.discover import discover
from mqc.footage.source import Selection
from mqc.footage.survey import check_readable
from mqc.pick.review import Summary
from mqc.progress import Job, Progress, Report
from mqc.project.catalog import Catalog, is_project
from mqc.project.project import Project
from mqc.project.segment_plan import plan_shots
from mqc.project.segments import SegmentedShot
from mqc.project.sequence import OpenSequence


@dataclass(frozen=True)
class _Held:
    project: Project
    catalog: Catalog
    revision: int
    sequence: OpenSequence


class Desk:
    """Only its worker's thread may use it."""

    def __init__(self, report: Report, device: str = "auto") -> None:
        self.report = report
        self.engine = Engine(device, report)
        self._held: _Held | None = None

    def sequence(self, project: Project, name: str) -> OpenSequence:
        """It stays open for the next job. A job that yields must ask again afterward, or open its own."""
        held = self._held
        if (
            held is None
            or held.project is not project
            or held.catalog is not project.catalog
            or held.revision != project.revision
            or held.sequence.name != name
        ):
            self.close()
            catalog, revision = project.catalog, project.revision
            held = self._held = _Held(project, catalog, revision, project.sequence(name, self.report))
        return held.sequence

    def use_device(self, device: str) -> None:
        self.engine = Engine(device, self.report)

    def analyze(self, project: Project, name: str) -> Job[Summary]:
        with project.sequence(name, self.report) as sequence:
            analysis = self.engine.analysis(sequence)
            yield from self.engine.analyze(sequence)
            yield from analysis.explanation_steps()
            return sequence.review().summary()

    def segment(self, project: Project, name: str) -> Job[list[SegmentedShot]]:
        with project.sequence(name, self.report) as sequence:
            return (
                yield from self.engine.segment(sequence, plan_shots(sequence, sequence.finished_review()), show=True)
            )

    def summarize(self, project: Project) -> Job[dict[str, Summary | str]]:
        """Of each sequence that has been started: its figures, or why it can't be opened."""
        summaries: dict[str, Summary | str] = {}
        for done, name in enumerate(project.names):
            yield Progress("Reading the project", done, len(project.names))
            try:
                if project.frames_analyzed(name):
                    with project.sequence(name, self.report) as sequence:
                        summaries[name] = sequence.review().summary()
            except MqcError as error:
                summaries[name] = str(error)
        return summaries

    def close(self) -> None:
        if self._held:
            self._held.sequence.close()
            self._held = None


def open_input(path: Path, folder: Path, current: Project | None) -> tuple[Project, str]:
    """A project and the sequence to show first. Footage goes into `folder`; a project is opened where it is."""
    skipped: list[str] = []
    sources = [] if is_project(path) else discover(path, notify=skipped.append)
    folder = (folder if sources else path).resolve()
    if len(sources) == 1 and not is_project(folder):
        check_readable(sources[0], Selection())
    project = current if current and current.folder == folder else Project.open_or_create(folder)
    try:
        project.check_again()
        if not project.catalog.models:
            project.configure(project.settings)
        names = project.add(sources) or project.names
        if not names:
            raise MqcError(f"{folder} holds no sequences. Add some with `mqc run INPUT -o PROJECT`.")
    except MqcError:
        if project is not current:
            project.close()
        raise
    project.notices += skipped
    return project, names[0]
