"""Where the window keeps things that the user didn't name a place for."""

import os
from pathlib import Path

from platformdirs import user_data_path

from mqc.keys import lasting_name
from mqc.project.project import Project

HOME_VARIABLE = "MQC_HOME"


def home() -> Path:
    return Path(os.environ.get(HOME_VARIABLE) or user_data_path("mqc-gui", appauthor=False))


def default_project(source: Path) -> Path:
    """The same for the same footage, so that opening it again finds the work. Data sets' folders stay clean."""
    source = source.resolve()
    return home() / "projects" / f"{source.stem[:40]}-{lasting_name(str(source))[:8]}"


def footage_place(project: Project) -> Path:
    """The innermost that holds all of it."""
    paths = [entry.source.path for entry in project.catalog.entries]
    places = (paths[0], *paths[0].parents)
    return next((each for each in places if all(path.is_relative_to(each) for path in paths)), paths[0])


def footage_name(project: Project) -> str:
    """Its sequence's, or its data set's."""
    first = project.catalog.entries[0].source
    return first.name if len(project.names) == 1 else first.dataset or footage_place(project).name


def demo_folder() -> Path:
    return home() / "demo"
