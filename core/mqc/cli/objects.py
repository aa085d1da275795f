"""`mqc objects`."""

from typing import Annotated

import typer
from typer import Argument, Option

from mqc import api
from mqc.cli.console import out, print_table
from mqc.cli.mark import tell_to_run
from mqc.cli.options import OneSequence, Points, ProjectFolder, box_of, numbers
from mqc.evaluate.tables import Table

app = typer.Typer(help="List and edit a sequence's objects. `mqc mark` adds and corrects them.", no_args_is_help=True)

Number = Annotated[int, Argument(metavar="OBJECT", help="Its number.")]
Numbers = Annotated[list[int], Argument(metavar="OBJECT...", help="Their numbers.")]


@app.command("list")
def list_(project: ProjectFolder, sequence: OneSequence = None) -> None:
    """Show each object, where it is seen, and how well the flows show it."""
    rows = [
        [
            str(each.number),
            each.name,
            "marked" if each.is_marked else "found",
            *map(str, (each.frames[0], each.frames[-1], len(each.frames))),
            *("" if figure is None else f"{figure:.3f}" for figure in (each.flow_score, each.quality)),
        ]
        for each in api.objects(project, sequence=sequence)
    ]
    if rows:
        columns = ("object", "name", "origin", "first", "last", "frames", "flow score", "mask quality")
        print_table(Table("Objects", columns, rows, 3))
    else:
        out.print("There are no objects yet. `mqc segment` finds them, and `mqc mark` adds one.")


@app.command()
def rename(project: ProjectFolder, number: Number, name: str, sequence: OneSequence = None) -> None:
    """Give an object a name."""
    api.rename_object(project, number, name, sequence=sequence)


@app.command()
def remove(project: ProjectFolder, removed: Numbers, sequence: OneSequence = None) -> None:
    """Take objects out of the masks and the motion maps."""
    api.remove_objects(project, *removed, sequence=sequence)
    tell_to_run(project)


@app.command()
def keep(project: ProjectFolder, number: Number, sequence: OneSequence = None) -> None:
    """Remove all other objects from its shots."""
    api.keep_object(project, number, sequence=sequence)
    tell_to_run(project)


@app.command()
def merge(project: ProjectFolder, number: Number, others: Numbers, sequence: OneSequence = None) -> None:
    """Make several objects one, with the first one's number."""
    api.merge_objects(project, number, *others, sequence=sequence)


@app.command()
def renumber(project: ProjectFolder, number: Number, new: int, sequence: OneSequence = None) -> None:
    """Give an object a free number, or the one that it has in another shot."""
    api.renumber_object(project, number, new, sequence=sequence)


@app.command()
def end(
    project: ProjectFolder,
    number: Number,
    frame: Annotated[int, Option(help="The last on which it is seen.")],
    sequence: OneSequence = None,
) -> None:
    """Remove an object from the rest of its shot."""
    api.end_object(project, number, frame, sequence=sequence)
    tell_to_run(project)


@app.command()
def split(
    project: ProjectFolder,
    number: Number,
    frame: Annotated[int, Option(help="Counted from 0.")],
    box: Annotated[str | None, Option(metavar="X0,Y0,X1,Y1", help="A box round the part.")] = None,
    points: Points = None,
    sequence: OneSequence = None,
) -> None:
    """Make a new object of the part that you point at, or else of the object from this frame on."""
    places = [numbers(each, "--point", "X,Y") for each in points or ()]
    new = api.split_object(project, number, frame, box=box_of(box), points=places, sequence=sequence)
    out.print(f"The new object is {new}.")
    if box or points:
        tell_to_run(project)


@app.command()
def lock(
    project: ProjectFolder,
    first: Annotated[int, Argument(help="A frame, counted from 0.")],
    last: Annotated[int | None, Argument(help="The last of a range.")] = None,
    clear: Annotated[bool, Option("--clear", help="Unlock them.")] = False,
    sequence: OneSequence = None,
) -> None:
    """Keep these frames' masks as they are, whatever is computed later."""
    start, end = sorted((first, first if last is None else last))
    api.lock_frames(project, range(start, end + 1), not clear, sequence=sequence)
