"""The `mqc-gui` command."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

NO_DISPLAY = (
    "mqc-gui needs a display, and there is none here (DISPLAY and WAYLAND_DISPLAY aren't set).\n"
    "Without one, use the command: mqc run INPUT -o PROJECT"
)


def _has_display() -> bool:
    return sys.platform != "linux" or any(
        os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    )


def _window(
    source: Annotated[
        Path | None, Argument(metavar="[INPUT | PROJECT]", help="A video, a folder or a project.")
    ] = None,
    project: Annotated[Path | None, Option("--output", "-o", help="Keep the project in this folder.")] = None,
    demo: Annotated[bool, Option("--demo", help="Open a clip that the program renders itself.")] = False,
    device: Annotated[str, Option(help="auto, cpu, cuda, cuda:N or mps.")] = "auto",
) -> None:
    """See which optical flows are bad and why, pick better ones, and export the set."""
    if not _has_display():
        typer.echo(NO_DISPLAY, err=True)
        raise typer.Exit(1)
    try:
        from mqc_gui.app.startup import run_window
    except ImportError as error:
        typer.echo(
            f"mqc-gui can't load a library that it needs: {error}\nThe README lists Qt's system packages.", err=True
        )
        raise typer.Exit(1) from error
    raise typer.Exit(run_window(source, project, demo=demo, device=device))


def main() -> None:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(_window)
    app()
