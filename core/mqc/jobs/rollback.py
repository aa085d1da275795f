"""What a failed run leaves in a project's catalog."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from mqc.errors import ModelError, MqcError, ProjectError
from mqc.footage.source import Selection
from mqc.jobs.pools import Analyzed
from mqc.project.catalog import Catalog, Entry
from mqc.project.project import Project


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
        removed += [name for name in project.names if name not in known and not project.frames_analyzed(name)]
    project.take_back(before, set(project.names) - finished, removes=removed)
    if finished and removed:
        notify(f"Not added to the project: {', '.join(removed)}.")
    # A new project has no settings to go back to, and after a full disk should resume with those it was given.
    if not finished and (before.entries or blames_models or not project.names):
        project.save(replace(before, entries=project.catalog.entries))


def _has_options(entry: Entry) -> bool:
    source = entry.source
    return bool(source.masks_given or source.reference_maps or source.flows or entry.selection != Selection())
