"""`mqc mark`."""

from typing import Annotated

from typer import BadParameter, Option

from mqc import api
from mqc.cli.console import out
from mqc.cli.options import ProjectFolder
from mqc.errors import MqcError
from mqc.marks.records import MOST_OBJECTS


def mark(
    project: ProjectFolder,
    frame: Annotated[int | None, Option(help="Counted from 0, as the window and the manifest do.")] = None,
    box: Annotated[str | None, Option(metavar="X0,Y0,X1,Y1", help="A box round the object.")] = None,
    points: Annotated[
        list[str] | None, Option("--point", metavar="X,Y", help="On the object; may be repeated.")
    ] = None,
    not_points: Annotated[
        list[str] | None, Option("--not", metavar="X,Y", help="On what isn't the object; may be repeated.")
    ] = None,
    gone: Annotated[bool, Option("--gone", help="The object isn't in this frame.")] = False,
    number: Annotated[int | None, Option("--object", help=f"1 to {MOST_OBJECTS}.", show_default="1")] = None,
    sequence: Annotated[str | None, Option(help="Needed if the project has several.")] = None,
    clear: Annotated[bool, Option("--clear", help="Remove all marks, or those of --frame or --object.")] = False,
) -> None:
    """Point at the object, in source pixels. `mqc run PROJECT` then follows it through its shot."""
    adds = bool(box or points or not_points or gone)
    if clear and not adds:
        count = api.clear_marks(project, frame=frame, object=number, sequence=sequence)
        out.print(f"Removed the marks of {count} frame{'s' * (count != 1)}.")
    elif frame is None or not adds:
        raise MqcError("Give --frame with --box, --point, --not or --gone; or give --clear.")
    else:
        api.mark(
            project,
            frame,
            box=_numbers(box, "--box", "X0,Y0,X1,Y1") if box else None,
            points=[_numbers(each, "--point", "X,Y") for each in points or ()],
            not_points=[_numbers(each, "--not", "X,Y") for each in not_points or ()],
            gone=gone,
            object=1 if number is None else number,
            sequence=sequence,
            replace=clear,
        )
        out.print(f"Marked object {number or 1} on frame {frame}.")
    out.print(f"To bring the results up to date: mqc run {project}")


def _numbers(text: str, option: str, form: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise BadParameter(f"{text!r} isn't of the form {form}.", param_hint=option) from None
