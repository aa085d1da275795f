"""The check to run on a GPU: its results against the CPU's, and its speed. It needs no PyAV, data set or network.

It needs DINOv2 and SAM 2.1 on the machine. With RAFT-small's weights, that is checked and timed too.
"""

import tempfile
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import torch
import typer

from benchmarks.speed import run_ours, run_segment, shares
from mqc.analysis.engine import Engine
from mqc.demo.clip import demo_frames
from mqc.doctor import check_device
from mqc.footage.discover import discover
from mqc.footage.source import Selection
from mqc.imaging.geometry import Size, resize
from mqc.imaging.picture_files import write_image
from mqc.settings import TORCH_DIS, Settings

_SIZE = Size(854, 480)


def _print_speed(title: str, frames: int, stages: dict[str, float]) -> None:
    total = sum(stages.values())
    print(f"{title}: {frames / total:.1f} frames a second at {_SIZE}; {shares(stages, total)}")


def main(device: str = "cuda", raft_small: Path | None = None, frames: int = 200) -> None:
    choices = [
        Settings(flow=TORCH_DIS),
        *([Settings(flow="raft-small", flow_weights=raft_small)] if raft_small else []),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        root, pictures = Path(scratch), [resize(picture, _SIZE) for picture, _ in islice(demo_frames(), frames)]
        for number, picture in enumerate(islice(cycle([*pictures, *pictures[-2:0:-1]]), frames)):
            write_image(root / "clip" / f"{number:05d}.jpg", picture)
        sources = discover(root / "clip")
        for settings in choices:
            check_device(device, settings, notify=print)
            engine = Engine(device)
            run_ours(sources, settings, engine, root / f"{settings.flow}-warm-up", Selection(stop=frames // 4 + 1))
            for name, chosen in (("n = 0", replace(settings, n=0)), ("default", settings)):
                folder = root / f"{settings.flow} {name}"
                _print_speed(f"{settings.flow}, {name}", frames, run_ours(sources, chosen, engine, folder))
            _print_speed(f"{settings.flow}, segment", frames, run_segment(folder, engine).seconds)
    if device.startswith("cuda"):
        print(f"Peak memory: {torch.cuda.max_memory_allocated(device) / 1e9:.1f} GB")


if __name__ == "__main__":
    typer.run(main)
