"""`mqc mark` and `mqc ignore`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from mqc import api
from mqc.cli.console import out
from mqc.cli.options import OneSequence, Points, ProjectFolder, box_of, numbers
from mqc.errors import MqcError


def mark(
    project: ProjectFolder,
    frame: Annotated[int | None, Option(help="Counted from 0, as the window and the manifest do.")] = None,
    box: Annotated[str | None, Option(metavar="X0,Y0,X1,Y1", help="A box round the object.")] = None,
    points: Points = None,
    not_points: Annotated[
        list[str] | None, Option("--not", metavar="X,Y", help="On what isn't the object; may be repeated.")
    ] = None,
    mask: Annotated[Path | None, Option(help="A picture of the object's mask on this frame.")] = None,
    gone: Annotated[bool, Option("--gone", help="The object isn't in this frame.")] = False,
    number: Annotated[
        int | None, Option("--object", help="A new number adds an object.", show_default="the one pointed at")
    ] = None,
    only_here: Annotated[bool, Option("--only-here", help="Don't carry the mark on to other frames.")] = False,
    sequence: OneSequence = None,
    clear: Annotated[
        bool, Option("--clear", help="Remove the marks of --frame or --object, or else all edits to objects.")
    ] = False,
) -> None:
    """Add an object or correct one, in source pixels. `mqc run PROJECT` then follows it through its shot."""
    adds = bool(box or points or not_points or mask or gone)
    if clear and not adds:
        count = api.clear_marks(project, frame=frame, object=number, sequence=sequence)
        out.print(f"Removed the marks of {count} frame{'s' * (count != 1)}.")
    elif frame is None or not adds:
        raise MqcError("Give --frame with --box, --point, --not, --mask or --gone; or give --clear.")
    else:
        number = api.mark(
            project,
            frame,
            box=box_of(box),
            points=[numbers(each, "--point", "X,Y") for each in points or ()],
            not_points=[numbers(each, "--not", "X,Y") for each in not_points or ()],
            mask=mask,
            gone=gone,
            object=number,
            sequence=sequence,
            replace=clear,
            only_here=only_here,
        )
        out.print(f"Marked object {number} on frame {frame}.")
    tell_to_run(project)


def ignore(
    project: ProjectFolder,
    box: Annotated[str | None, Option(metavar="X0,Y0,X1,Y1", help="In source pixels.")] = None,
    clear: Annotated[bool, Option("--clear", help="Stop ignoring any.")] = False,
    sequence: OneSequence = None,
) -> None:
    """Keep a region, such as a logo or a tree, out of all flows, maps and masks."""
    if clear == bool(corners := box_of(box)):
        raise MqcError("Give --box or --clear.")
    if corners:
        api.ignore_region(project, corners, sequence=sequence)
    else:
        api.clear_ignored(project, sequence=sequence)
    tell_to_run(project)


def tell_to_run(project: Path) -> None:
    out.print(f"To bring the results up to date: mqc run {project}")
