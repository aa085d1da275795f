"""`mqc models`."""

from typing import Annotated

import typer
from typer import Argument

from mqc.cli.console import out, progress_bar
from mqc.models.inventory import inventory
from mqc.models.registry import PTLFLOW_NOTE
from mqc.settings import DINO, Role, Settings

app = typer.Typer()


@app.callback(invoke_without_command=True)
def models(context: typer.Context) -> None:
    """List the models, whether each is ready, its weights' terms, and what to install or download."""
    if context.invoked_subcommand:
        return
    states = inventory(Settings())
    for role in Role:
        out.print(
            f"{role.capitalize()} ({'for marks and final masks' if role == Role.OBJECT else role.option})",
            style="bold underline",
        )
        for state in (each for each in states if each.listing.role == role):
            out.print(f"  {state.listing.name:<13} {state.word:<10} Weights: {state.listing.terms}")
            for need in state.needs:
                out.print(f"{'':<27}{need}")
        out.print(f"  {PTLFLOW_NOTE}\n" if role == Role.FLOW else "")


@app.command()
def download(
    names: Annotated[list[str] | None, Argument(help="Models to fetch.", show_default=DINO)] = None,
) -> None:
    """Fetch published weights now, for work offline. Copy the folders that it prints to another machine."""
    from mqc.models import loading  # Late, as torch takes seconds to load.

    with progress_bar() as report:
        for name in names or [DINO]:
            out.print(f"{name}: {loading.download(name, report)}")
