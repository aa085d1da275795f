"""Opening whatever a window is given: footage or a project."""

from pathlib import Path

from mqc.errors import MqcError
from mqc.footage.discover import discover
from mqc.footage.source import Selection
from mqc.footage.survey import check_readable
from mqc.project.catalog import is_project
from mqc.project.project import Project


def open_input(path: Path, folder: Path, current: Project | None) -> tuple[Project, list[str]]:
    """A project and the sequences that were asked for. Footage goes into `folder`; a project is opened where it is."""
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
    return project, names
