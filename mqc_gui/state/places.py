"""Where the window keeps things that the user didn't name a place for."""

import os
from pathlib import Path

from platformdirs import user_data_path

from mqc.keys import lasting_name

HOME_VARIABLE = "MQC_HOME"


def home() -> Path:
    return Path(os.environ.get(HOME_VARIABLE) or user_data_path("mqc-gui", appauthor=False))


def default_project(source: Path) -> Path:
    """The same for the same footage, so that opening it again finds the work. Data sets' folders stay clean."""
    source = source.resolve()
    return home() / "projects" / f"{source.stem[:40]}-{lasting_name(str(source))[:8]}"


def demo_folder() -> Path:
    return home() / "demo"
