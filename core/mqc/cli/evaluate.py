"""`mqc evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mqc import api
from mqc.cli.console import err, out, print_table, progress_bar
from mqc.cli.options import Device, MaskFolder, Split
from mqc.errors import MqcError
from mqc.evaluate.report import STEM
from mqc.evaluate.tables import comparison, tables_of
from mqc.project.catalog import is_project, read_catalog


def evaluate(
    projects: Annotated[list[Path], Argument(metavar="PROJECT...", help="Or, with --maps, footage that has masks.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="The report's folder.", show_default=f"PROJECT/{STEM}")
    ] = None,
    sweep: Annotated[bool, Option("--sweep", help="Add the paper's Table 1: each policy at n = 0 to 8.")] = False,
    maps: Annotated[Path | None, Option(help="Score this folder of predicted maps too.")] = None,
    judge: Annotated[Path | None, Option(help="Other motion weights, to rescore the picks with.")] = None,
    picture_judge: Annotated[bool, Option(help="Run the color model on the flows' pictures, as a control.")] = True,
    seeds: Annotated[int, Option(help="Runs of the LIMS scheme to average. 0 leaves its rows out.")] = 1,
    stored_only: Annotated[bool, Option("--stored-only", help="Skip the rows that aren't computed yet.")] = False,
    split: Split = None,
    masks: MaskFolder = None,
    device: Device = "auto",
) -> None:
    """Score the motion maps and the final maps against the masks. Several projects are compared."""
    first = projects[0]
    with progress_bar() as report:
        if maps and len(projects) == 1 and not is_project(first):
            if sweep or judge:
                raise MqcError(f"--sweep and --judge need a project, and {first} isn't one.")
            evaluations = [api.evaluate_maps(first, maps, split=split, masks=masks, report=report)]
        else:
            for project in projects:  # A mistyped last one shouldn't waste the work on the others.
                read_catalog(project)
            if split or masks:
                raise MqcError("A project has its own sequences and masks. Change them with `mqc run`.")
            options = api.EvaluationOptions(
                sweep=sweep, maps=maps, judge=judge, picture_judge=picture_judge, seeds=seeds, stored_only=stored_only
            )
            evaluations = [api.evaluate(project, options, device=device, report=report) for project in projects]
    for evaluation in evaluations:
        if len(evaluations) > 1:
            out.print(f"{evaluation.folder}\n", style="bold")
        for table in tables_of(evaluation):
            print_table(table)
        for note in evaluation.notes:
            err.print(note)
    if len(evaluations) > 1:
        print_table(comparison(evaluations))
    default = (first if is_project(first) else Path()) / ("comparison" if len(evaluations) > 1 else STEM)
    out.print(f"Wrote {api.write_report(evaluations, output or default)}, with CSV and JSON beside it.")
