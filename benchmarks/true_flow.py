"""End-point errors on Sintel and Middlebury: of OpenCV's DIS (medium), and of the flows that a run exports."""

import shutil
import tempfile
from pathlib import Path

import cv2
import numpy as np
import typer

from mqc import api
from mqc.flow.files import read_flow
from mqc.imaging.arrays import Flow
from mqc.imaging.flow_field import magnitude
from mqc.imaging.picture_files import read_picture
from mqc.settings import AUTO

_UNKNOWN = 1e8


def errors(folder: Path, flow: str, device: str) -> tuple[float, float]:
    """`folder` holds frames, and one true flow from the frame that has its number to the next."""
    (true_file,), frames = folder.glob("*.flo"), sorted(folder.glob("*.png"))
    start = next(position for position, frame in enumerate(frames) if frame.stem[-2:] == true_file.stem[-2:])
    truth = np.asarray(cv2.readOpticalFlow(str(true_file)), np.float32)
    known = np.abs(truth).max(2) < _UNKNOWN

    def error(estimated: Flow) -> float:
        return float(magnitude(np.where(known[..., None], estimated - truth, 0))[known].mean())

    first, second = (cv2.cvtColor(read_picture(each), cv2.COLOR_RGB2GRAY) for each in frames[start : start + 2])
    stock = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(first, second, None)  # type: ignore[call-overload]
    with tempfile.TemporaryDirectory() as scratch:
        clip = shutil.copytree(folder, Path(scratch, "clip"), ignore=shutil.ignore_patterns("*.flo"))
        settings = api.Settings(n=0, flow=flow, scene_cuts=False)
        project = api.run(clip, Path(scratch, "project"), settings, device=device).project
        out = api.export(project, Path(scratch, "out"), api.ExportOptions(layout="plain", flo=True)).folder
        return error(stock), error(read_flow(out / "flo/clip" / f"{frames[start].stem}.flo"))


def main(data_sets: list[Path], flow: str = AUTO, device: str = "auto") -> None:
    for data_set in data_sets:
        measured = {folder.name: errors(folder, flow, device) for folder in sorted(data_set.iterdir())}
        for name, (stock, ours) in (measured | {"mean": tuple(np.mean(list(measured.values()), 0))}).items():
            print(f"{data_set.name} {name}: {ours:.3f} against {stock:.3f} ({ours / stock:.2f}×)")


if __name__ == "__main__":
    typer.run(main)
