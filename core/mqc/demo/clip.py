"""The demo: a ladybird walks, pauses, and passes under a branch, while the camera drifts after it."""

import math
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mqc.demo.scene import DemoScene, Pose
from mqc.imaging.arrays import Mask, Picture
from mqc.imaging.picture_files import write_image
from mqc.progress import Progress, Report, silent

FRAMES = 52
PAUSE = range(13, 19)
"""The frames from which the subject doesn't move to the next."""
NAME = "ladybird"


def demo_frames() -> Iterator[tuple[Picture, Mask]]:
    scene = DemoScene(7, branch_at=405)
    x = 170.0
    for frame in range(FRAMES):
        pose = Pose(x, 205 + 26 * math.sin(x / 85), math.degrees(26 / 85 * math.cos(x / 85)))
        yield scene.render(pose, (2.6 * frame, 28 + 8 * math.sin(frame / 9)))
        frames_from_pause = max(PAUSE.start - frame, frame + 1 - PAUSE.stop, 0)
        x += min(2.0 * frames_from_pause, 9.5)


def render_demo(parent: Path, report: Report = silent) -> Path:
    """The folder of the demo's frames and masks under `parent`. It is rendered if it isn't there."""
    folder = parent / NAME
    if not folder.exists():
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=parent) as scratch:
            unfinished = Path(scratch) / NAME
            for frame, (picture, mask) in enumerate(demo_frames()):
                report(Progress("Rendering the demo", frame, FRAMES))
                write_image(unfinished / "frames" / f"{frame:05d}.jpg", picture)
                write_image(unfinished / "masks" / f"{frame:05d}.png", mask * np.uint8(255))
            shutil.move(unfinished, folder)
    return folder
