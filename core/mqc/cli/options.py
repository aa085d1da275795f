"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

Device = Annotated[str, Option(help="auto, cpu, cuda, cuda:N or mps.")]
ProjectFolder = Annotated[Path, Argument(metavar="PROJECT", help="A project's folder.")]
MaskFolder = Annotated[Path | None, Option(help="Masks, if they aren't found beside the frames.")]
Split = Annotated[str | None, Option(help="A data set's split, such as val.")]
NewFolder = Annotated[Path, Option("--output", "-o", help="A new or empty folder.")]
Sequences = Annotated[list[str] | None, Option(help="Only this sequence; may be repeated.")]
OneSequence = Annotated[str | None, Option(help="Needed if the project has several.")]
Points = Annotated[list[str] | None, Option("--point", metavar="X,Y", help="On the object; may be repeated.")]
SkipUnfinished = Annotated[bool, Option("--skip-unfinished", help="Leave out failed sequences.")]


def given(**options: object) -> dict[str, Any]:
    """Those that weren't left out."""
    return {name: value for name, value in options.items() if value is not None}


def numbers(text: str, option: str, form: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise BadParameter(f"{text!r} isn't of the form {form}.", param_hint=option) from None


def box_of(text: str | None) -> list[float] | None:
    return numbers(text, "--box", "X0,Y0,X1,Y1") if text else None
