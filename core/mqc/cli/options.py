"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Device = Annotated[str, Option(help="auto, cpu, cuda, cuda:N or mps.")]
ProjectFolder = Annotated[Path, Argument(metavar="PROJECT", help="A project's folder.")]
MaskFolder = Annotated[Path | None, Option(help="Masks, if they aren't found beside the frames.")]
Split = Annotated[str | None, Option(help="A data set's split, such as val.")]
NewFolder = Annotated[Path, Option("--output", "-o", help="A new or empty folder.")]
Sequences = Annotated[list[str] | None, Option(help="Only this sequence; may be repeated.")]
SkipUnfinished = Annotated[bool, Option("--skip-unfinished", help="Leave out failed sequences.")]


def given(**options: object) -> dict[str, Any]:
    """Those that weren't left out."""
    return {name: value for name, value in options.items() if value is not None}
