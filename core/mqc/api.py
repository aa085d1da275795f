"""The Python API. The `mqc` command is a thin layer over these functions."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from mqc.errors import FootageError, MqcError, ProjectError
from mqc.export.options import ExportOptions
from mqc.export.writer import ExportPlan, plan_export, write_export
from mqc.footage.discover import discover
from mqc.footage.source import Selection
from mqc.footage.survey import check_readable
from mqc.pick.review import Summary
from mqc.pipeline.engine import Engine
from mqc.progress import Progress, Report, silent
from mqc.project.catalog import is_project, read_catalog
from mqc.project.project import Project
from mqc.settings import Settings

if TYPE_CHECKING:
    from mqc.evaluate.protocol import Evaluation

__all__ = [
    "ExportOptions",
    "IncompleteRunError",
    "MqcError",
    "Progress",
    "Project",
    "RunResult",
    "Selection",
    "Settings",
    "evaluate",
    "export",
    "relink",
    "run",
]

Notify = Callable[[str], None]
"""Receives estimates, warnings and each sequence's outcome, as they arise."""


def _untold(message: str) -> None:
    """The notify that tells nobody."""


@dataclass(frozen=True)
class RunResult:
    project: Path
    sequences: dict[str, Summary] = field(default_factory=dict)


class IncompleteRunError(MqcError):
    """Some footage couldn't be used. Everything else is finished, and is in `result`."""

    def __init__(self, problems: dict[str, str], result: RunResult) -> None:
        super().__init__("\n".join(problems.values()))
        self.problems = problems
        self.result = result


def run(
    source: Path | str | None,
    project: Path | str,
    settings: Settings | None = None,
    *,
    split: str | None = None,
    masks: Path | str | None = None,
    selection: Selection | None = None,
    device: str = "auto",
    report: Report = silent,
    notify: Notify = _untold,
) -> RunResult:
    """Analyzes `source` into `project` and applies the proposals. What the project holds already is reused.

    Without `source`, it finishes the project's own sequences. Without `settings` or `selection`, the project's stand.
    """
    folder = Path(project)
    if source is None:
        sources = [entry.source for entry in read_catalog(folder).entries]
        if split is not None or masks is not None:
            raise FootageError("A split or masks need the footage as the input, not the project.")
    else:
        sources = discover(Path(source), split=split, masks=Path(masks) if masks else None)
    if len(sources) == 1 and not is_project(folder):
        check_readable(sources[0], selection or Selection())
    settings = settings or (read_catalog(folder).settings if is_project(folder) else Settings())
    engine = Engine(device, report)
    with ExitStack() as stack:
        # A project in use is refused before the models load, and a new one is made only once they have.
        opened = stack.enter_context(Project(folder, writable=True)) if is_project(folder) else None
        engine.models(settings)
        opened = opened or stack.enter_context(Project.open_or_create(folder))
        opened.configure(settings)
        names = opened.add(sources, selection)
        if cost := engine.cost(opened, names):
            notify(str(cost))
        return _analyze_all(opened, names, engine, notify)


def _analyze_all(project: Project, names: list[str], engine: Engine, notify: Notify) -> RunResult:
    result = RunResult(project.folder)
    problems = {}
    for position, name in enumerate(names, 1):
        label = name if len(names) == 1 else f"{name} ({position}/{len(names)})"

        def report(progress: Progress, label: str = label) -> None:
            engine.report(replace(progress, stage=f"{label}: {progress.stage}"))

        try:
            with project.sequence(name, report) as sequence:
                sequence.clip.masked_frames()  # Masks that match no frame are reported now, not at export.
                for progress in engine.analyze(sequence):
                    report(progress)
                sequence.apply_proposals()
                review = sequence.review()
                result.sequences[name] = review.summary()
                notify(f"{name}: {result.sequences[name]}")
                if dormant := sequence.dormant_edits(review):
                    notify(dormant)
                if sequence.clip.survey.problem:
                    problems[name] = sequence.clip.survey.problem
        except (FootageError, ProjectError) as error:
            problems[name] = str(error)
    if problems:
        raise IncompleteRunError(problems, result)
    return result


def export(
    project: Path | str,
    folder: Path | str,
    options: ExportOptions | None = None,
    *,
    device: str = "auto",
    report: Report = silent,
    notify: Notify = _untold,
) -> ExportPlan:
    """Writes the picks as they stand into a new folder. Models load only for flows that aren't stored."""
    engine = Engine(device, report)
    with Project(project) as opened:
        plan = plan_export(opened, Path(folder), options or ExportOptions(), engine.compute, report)
        for message in (*plan.notices, str(plan.cost)):
            notify(message)
        with closing(write_export(opened, plan, engine.compute)) as steps:
            for progress in steps:
                report(progress)
    return plan


def evaluate(project: Path | str, *, report: Report = silent) -> "Evaluation":
    """Scores the motion maps, as they are exported, against the masks."""
    from mqc.evaluate.protocol import evaluate_project  # It imports torch.

    with Project(project) as opened:
        return evaluate_project(opened, report)


def relink(
    project: Path | str, source: Path | str, *, name: str | None = None, masks: Path | str | None = None
) -> list[str]:
    """Points a project at footage that has moved. Returns the sequences that now point there."""
    sources = discover(Path(source), masks=Path(masks) if masks else None)
    with Project(project, writable=True) as opened:
        return opened.relink(sources, name)
