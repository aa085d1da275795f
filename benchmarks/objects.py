"""How the time of `mqc segment` grows with the objects: one, and then eight, cut from stills and moved over another."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import typer

from mqc import api
from mqc.imaging.arrays import Picture
from mqc.imaging.picture_files import encode_image
from mqc.train.data import TrainingData
from mqc.train.pairs import find_pairs
from mqc.train.scenes import CANVAS, Still, fitted, smooth_noise
from mqc.train.subjects import cut_out

_AREA = 0.012
_STEP = 3


def _frames(still: Still, objects: int, count: int) -> list[Picture]:
    random = np.random.default_rng(0)
    ground = 0.1 * fitted(still()[0]) + (110 + 6 * smooth_noise(random, 128))[..., None]
    frames = [ground.copy() for _ in range(count)]
    for index in range(objects):
        place = (index % 4 + 0.4) * CANVAS.width / 4, (index // 4 + 0.5) * CANVAS.height / 2
        layer = cut_out(random, still, _AREA, place)
        for number, frame in enumerate(frames):
            texture, alpha = (np.roll(each, _STEP * number, 1) for each in layer)
            frame += alpha[..., None] * (texture - frame)
    return [frame.clip(0, 255).astype(np.uint8) for frame in frames]


def main(stills: Path, frames: int = 12) -> None:
    """STILLS are images with masks, such as DUTS-TE. The time is the processor's, with the models loaded."""
    data, models, seconds = TrainingData([], find_pairs(stills)), api.load_models(), []
    models.object_model()
    for objects in (1, 8):
        with tempfile.TemporaryDirectory() as scratch:
            (clip := Path(scratch) / "clip").mkdir()
            for number, frame in enumerate(_frames(partial(data.still, np.random.default_rng(0)), objects, frames)):
                (clip / f"{number:03d}.png").write_bytes(encode_image(frame, ".png"))
            project = api.run(clip, Path(scratch) / "project", api.Settings(n=1), models=models).project
            start = time.process_time()
            found = api.segment(project, Path(scratch) / "masks", models=models).objects["clip"]
            seconds.append(time.process_time() - start)
        print(f"{objects} rendered, {len(found)} found: {seconds[-1]:.0f} s, or {seconds[-1] / seconds[0]:.2f} times")


if __name__ == "__main__":
    typer.run(main)
