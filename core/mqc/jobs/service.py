"""Opening a project, changing its settings or footage, and taking a change back, for the window and the command."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from mqc.analysis.engine import Engine
from mqc.errors import FootageError, ModelError, MqcError, ProjectError
from mqc.footage.clip import Clip
from mqc.footage.discover import discover
from mqc.footage.source import Selection, Source
from mqc.footage.survey import check_readable, open_reader, take_survey
from mqc.pick.review import Summary
from mqc.progress import Report, silent
from mqc.project.catalog import Catalog, Entry, is_project
from mqc.project.project import Project
from mqc.settings import Settings


@dataclass(frozen=True)
class Analyzed:
    name: str
    summary: Summary | None = None
    notices: Sequence[str] = ()
    problem: str | None = None
    refused: bool = False
    """Whether its footage, masks, imports or range are why it has no summary."""
    to_review: Counter[str] = field(default_factory=Counter)


def check_first_footage(folder: Path, sources: Sequence[Source], selection: Selection) -> None:
    """So that no project is made for footage that can't be used."""
    if len(sources) == 1 and not is_project(folder):
        check_readable(sources[0], selection)


def open_input(path: Path, folder: Path, current: Project | None) -> tuple[Project, list[str]]:
    """A project and the sequences that were asked for. Footage goes into `folder`; a project is opened where it is."""
    skipped: list[str] = []
    sources = [] if is_project(path) else discover(path, notify=skipped.append)
    folder = (folder if sources else path).resolve()
    check_first_footage(folder, sources, Selection())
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
    return project, names


def try_settings(engine: Engine, *, wanted: Settings, current: Settings) -> Settings:
    """Loads the models, so that a project never adopts one that doesn't work. Returns what to configure it with."""
    return engine.prepare(wanted.with_flow_of(current))


def check_or_take_back(project: Project, before: Catalog, names: Collection[str], report: Report) -> None:
    """Refuses masks and imports that don't fit these sequences, which then become what they were `before`."""
    try:
        for name in names:
            with project.sequence(name, report) as sequence:
                sequence.clip.check_inputs()
    except FootageError:
        project.take_back(before, names)
        raise


def relink(project: Project, sources: Sequence[Source], name: str | None) -> tuple[list[str], list[str]]:
    """Returns the sequences that now point at these sources, and what to tell."""
    before, names = project.catalog, project.relink(sources, name)
    has_masks = any(source.masks_given for source in sources)
    try:
        for entry in map(project.entry, names):
            check_readable(entry.source, entry.selection)
            if has_masks:  # Without opening the sequence, which would forget what its edits were made on.
                with closing(open_reader(entry.source)) as reader:
                    Clip(
                        entry.source, reader, take_survey(entry.source, reader, entry.selection, silent)
                    ).check_inputs()
    except MqcError:
        if has_masks or len(names) == 1:  # One bad sequence doesn't keep a data set from moving.
            project.take_back(before, names)
            raise
    return names, project.carry_edits(names)


@contextmanager
def taken_back_on_failure(project: Project, notify: Callable[[str], None]) -> Iterator[list[Analyzed]]:
    """Yields a list for the run's outcomes. A run that is interrupted hasn't failed, and resumes as it was asked."""
    before = project.catalog
    outcomes: list[Analyzed] = []
    try:
        yield outcomes
    except (MqcError, OSError) as error:
        with suppress(ProjectError):  # On a full disk, the first error is the one to show.
            _take_back(project, before, outcomes, notify, blames_models=isinstance(error, ModelError))
        raise


def _take_back(
    project: Project,
    before: Catalog,
    outcomes: Sequence[Analyzed],
    notify: Callable[[str], None],
    *,
    blames_models: bool,
) -> None:
    finished = {each.name for each in outcomes if each.summary}
    known = {entry.source.name for entry in before.entries}
    refused = [each.name for each in outcomes if each.refused and each.name not in known]
    # A data set keeps its bad footage listed, but no option that may be what was refused.
    removed = [name for name in refused if not finished or _has_options(project.entry(name))]
    if known and not finished:  # Nor does footage stay that was never started, as for lack of room.
        removed += [name for name in project.names if name not in known and not project.is_started(name)]
    project.take_back(before, set(project.names) - finished, removes=removed)
    if finished and removed:
        notify(f"Not added to the project: {', '.join(removed)}.")
    # A new project has no settings to go back to, and after a full disk should resume with those it was given.
    if not finished and (before.entries or blames_models or not project.names):
        project.save(replace(before, entries=project.catalog.entries))


def _has_options(entry: Entry) -> bool:
    source = entry.source
    return bool(source.masks_given or source.reference_maps or source.flows or entry.selection != Selection())
