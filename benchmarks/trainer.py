"""What a trainer gains from an export: a two-stream network is trained and tested on each kind, by TMO's loaders."""

import json
import random
import shutil
import statistics
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import torch
import typer

from benchmarks.two_stream import SHAPE, Batch, TwoStream, mean_j, trained
from mqc import api
from mqc.api import ExportOptions
from mqc.imaging.picture_files import write_image
from mqc.imaging.render import source_map
from mqc.imaging.tensors import rescale

_BATCH = 4
_TESTED_FRAMES = 20
"""Of each sequence, evenly spread."""
_EXPORTS: dict[str, dict[str, Any]] = {
    "adjacent": {"adjacent": True, "camera": False},
    "picks": {"repair": False, "camera": False},
    "repaired": {"camera": False},
    "with-camera": {"camera": True},
}


class Row(NamedTuple):
    export: str
    sees_flow: bool = True
    sees_color_map: bool = False


ROWS = {
    "no-flow": Row("adjacent", sees_flow=False),
    "earlier": Row("earlier"),
    **{name: Row(name) for name in _EXPORTS},
    "color": Row("adjacent", sees_flow=False, sees_color_map=True),
    "color-and-repaired": Row("repaired", sees_color_map=True),
}


def exported(project: Path, work: Path, kind: str) -> Path:
    """An export that exists is kept. That is how the `earlier` ones come in, which another version writes."""
    if not (folder := work / kind / project.name).exists():
        api.export(project, folder, ExportOptions(layout="tmo", **_EXPORTS[kind]))
    return folder


def color_maps_as_flows(project: Path, export: Path, work: Path) -> Path:
    """A copy of the export with color maps in the flow pictures' place, so that the same loader reads them."""
    if (folder := work / "color" / project.name).exists():
        return folder
    partial = shutil.copytree(export, folder.with_suffix(".partial"), dirs_exist_ok=True)
    with api.Project(project) as opened:
        for described in json.loads((export / "export.json").read_text())["sequences"]:
            with opened.sequence(described["name"]) as sequence:
                for frame, path in enumerate(sorted((partial / "JPEGFlows/480p" / described["folder"]).iterdir())):
                    if (color_map := sequence.results.color.map(frame)) is not None:
                        write_image(path, source_map(color_map, sequence.clip.survey))
    return partial.rename(folder)


def _roots(project: Path, work: Path, row: Row) -> list[Path]:
    export = exported(project, work, row.export)
    return [export, color_maps_as_flows(project, export, work)] if row.sees_color_map else [export]


def _batch(loaded: Sequence[dict[str, torch.Tensor]], row: Row, masks: torch.Tensor) -> Batch:
    """From what a loader gave for each of a row's roots."""
    flows = rescale(loaded[0]["flows"], SHAPE) if row.sees_flow else None
    color_maps = rescale(loaded[1]["flows"], SHAPE) if row.sees_color_map else None
    return Batch(rescale(loaded[0]["imgs"], SHAPE), flows, color_maps, masks)


def training_batches(roots: Sequence[Path], row: Row, steps: int, seed: int) -> Iterator[Batch]:
    """A seed gives every row the same frames and flips."""
    loaders = [import_module("tmo.davis").TrainDAVIS(root, "2016", "train", _BATCH) for root in roots]
    for step in range(steps):
        loaded = []
        for loader in loaders:
            random.seed(f"{seed} {step}")
            samples = [loader[index] for index in range(_BATCH)]
            loaded.append({key: torch.cat([each[key] for each in samples]) for key in ("imgs", "flows", "masks")})
        yield _batch(loaded, row, rescale(loaded[0]["masks"].float(), SHAPE) > 0.5)


def tested_sequences(roots: Sequence[Path], row: Row) -> Iterator[Batch]:
    for listed in (roots[0] / "ImageSets/2016").iterdir():
        with redirect_stdout(None):
            loaders = [import_module("tmo.davis").TestDAVIS(root, "2016", listed.stem) for root in roots]
        for name in loaders[0].video_list:
            numbers = sorted(int(path.stem) for path in (roots[0] / "JPEGImages/480p" / name).iterdir())
            count = min(_TESTED_FRAMES, len(numbers))
            chosen = [numbers[position * len(numbers) // count] for position in range(count)]
            snippets = (loader.get_snippet(name, chosen) for loader in loaders)
            loaded = [{key: each[key][0] for key in ("imgs", "flows", "masks")} for each in snippets]
            yield _batch(loaded, row, loaded[0]["masks"] > 0)


def network_of(name: str, train: Path, work: Path, steps: int, seed: int) -> TwoStream:
    """One that was trained before is kept."""
    if not (file := work / f"{name}-{steps}-{seed}.pt").exists():
        batches = training_batches(_roots(train, work, ROWS[name]), ROWS[name], steps, seed)
        torch.save(trained(batches, steps, seed).state_dict(), file)
    network = TwoStream()
    network.load_state_dict(torch.load(file, weights_only=True))
    return network.eval()


def scores(networks: Sequence[TwoStream], test: Path, work: Path, row: Row) -> list[float]:
    """Each network's J: the mean over the sequences."""
    batches = tested_sequences(_roots(test, work, row), row)
    return list(
        map(statistics.mean, zip(*([mean_j(each, batch) for each in networks] for batch in batches), strict=True))
    )


def main(
    train: Path,
    tests: list[Path],
    loaders: Annotated[Path, typer.Option(help="The folder that holds TMO's `tmo/davis.py`.")],
    work: Annotated[Path, typer.Option(help="Keeps the exports and the trained networks.")],
    row: Annotated[list[str] | None, typer.Option(help=", ".join(ROWS))] = None,
    steps: int = 250,
    seeds: int = 3,
) -> None:
    """TRAIN and TESTS are analyzed projects with true masks. It needs torchvision.

    The row `earlier` is measured if WORK/earlier/<project's name> holds each project's `tmo` export by another version.
    """
    sys.path.append(str(loaders))
    for name in row or [name for name in ROWS if name != "earlier" or (work / name).exists()]:
        networks = [network_of(name, train, work, steps, seed) for seed in range(seeds)]
        for test in tests:
            each = scores(networks, test, work, ROWS[name])
            print(
                f"{name} on {test.name}: {statistics.mean(each):.3f} ({min(each):.3f} to {max(each):.3f})", flush=True
            )


if __name__ == "__main__":
    typer.run(main)
