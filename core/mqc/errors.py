"""Failures that a user can act on. Each message names the file and the cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path


class MqcError(Exception):
    """The message is complete: show it without a traceback."""


class FootageError(MqcError):
    """A video, frame or mask can't be used."""


class ModelError(MqcError):
    """A model, its weights or its device can't be used."""


class ProjectError(MqcError):
    """A project can't be opened or written."""


class CatalogError(ProjectError):
    """A project's project.json is lost or damaged."""


class DamagedError(ProjectError):
    """A sequence's edits or cache are lost or damaged."""


def how_to_recover(folder: Path) -> str:
    return f"To recover it and keep your edits, run `mqc run` on {folder}, or open that in the window."


class ExportError(MqcError):
    """An export can't be written."""


def install_line(extra: str) -> str:
    """A build of torch from its makers' index is kept. pip would swap in PyPI's, which on Windows has no CUDA."""
    torch = version("torch")
    build = torch.partition("+")[2]
    kept = f" torch=={torch} --extra-index-url https://download.pytorch.org/whl/{build}" * build.startswith("cu")
    return f'pip install ".[{extra}]"{kept}'


def how_to_install(extra: str) -> str:
    return f"In the folder of mqc-gui, run: {install_line(extra)}"


@contextmanager
def needs_extra(extra: str, user: str) -> Iterator[None]:
    """Around the imports of an optional library."""
    try:
        yield
    except ImportError as error:
        raise ModelError(f"{user} needs the `{extra}` extra ({error}). {how_to_install(extra)}") from error
