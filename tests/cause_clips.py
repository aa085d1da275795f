"""Rendered clips in which the cause of each bad frame is known."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mqc.analysis.engine import Engine
from mqc.demo.scene import DemoScene, Pose
from mqc.diagnosis.causes import Cause
from mqc.footage.discover import discover
from mqc.imaging.arrays import Mask, Picture
from mqc.imaging.picture_files import write_image
from mqc.progress import silent
from mqc.project.edits import Change
from mqc.project.project import Project
from mqc.reference.base import Reference
from mqc.settings import Settings
from mqc.view.snapshot import take_snapshot

# With detection on, a cut splits the shot and no frame suffers from it.
_SETTINGS = Settings(n=2, scene_cuts=False)


@dataclass(frozen=True)
class CauseClip:
    frames: Sequence[tuple[Picture, Mask]]
    affected: Sequence[int]


def _walk(
    seed: int, steps: Sequence[float], *, scale: float | None = None, start: float = 190, **options: float
) -> list[tuple[Picture, Mask]]:
    random = np.random.default_rng(seed)
    scene, y, pan = DemoScene(seed, **options), random.uniform(170, 240), random.uniform(0, 3)
    scale = scale or random.uniform(0.6, 0.9)
    places = start + np.cumsum([0, *steps])
    return [scene.render(Pose(x, y, 0, scale), (pan * frame, 30)) for frame, x in enumerate(places)]


def _at_rest(seed: int) -> CauseClip:
    return CauseClip(_walk(seed, [6, 6, 0, 0, 0, 6, 6]), [2, 3, 4])


def _repeated(seed: int) -> CauseClip:
    return CauseClip([frame for frame in _walk(seed, [6, 6, 6]) for _ in range(2)], [0, 2, 4, 6])


def _too_small(seed: int) -> CauseClip:
    return CauseClip(_walk(seed, [4] * 7, scale=0.06 + 0.01 * (seed % 3), start=300), range(8))


def _too_fast(seed: int) -> CauseClip:
    return CauseClip(_walk(seed, [6, 6, 95, 105, 115, 6, 6], scale=0.5, start=130), [2, 3, 4])


def _occluded(seed: int) -> CauseClip:
    frames = _walk(seed, [15] * 15, branch_at=350, branch_thickness=36 + 8 * (seed % 3), start=220)
    areas = np.array([mask.sum() for _, mask in frames])
    return CauseClip(frames, np.flatnonzero(areas < 0.85 * areas.max()).tolist())


def _doubtful(seed: int) -> CauseClip:
    """A large ladybird at rest draws the color model's eye from a small one that walks."""
    scene = DemoScene(seed)
    resting = [Pose(230, 200, 40 * seed, 1.0)]
    return CauseClip(
        [scene.render(Pose(460 + 6 * frame, 300, 0, 0.3), (frame, 30), resting) for frame in range(8)], range(8)
    )


def _cut(seed: int) -> CauseClip:
    shots = [_walk(seed + 1000 * shot, [6, 6], start=200 + 200 * (shot % 2)) for shot in range(3)]
    return CauseClip([frame for shot in shots for frame in shot], [2, 5])


CLIPS: dict[Cause, Callable[[int], CauseClip]] = {
    Cause.AT_REST: _at_rest,
    Cause.REPEATED: _repeated,
    Cause.TOO_SMALL: _too_small,
    Cause.TOO_FAST: _too_fast,
    Cause.OCCLUSION: _occluded,
    Cause.DOUBTFUL: _doubtful,
    Cause.CUT: _cut,
}


def told_causes(cause: Cause, seed: int, engine: Engine, folder: Path) -> list[Cause | None]:
    """What the program says of each affected frame; None where it names no cause."""
    clip, name = CLIPS[cause](seed), f"{cause.name}-{seed}"
    for frame, (picture, mask) in enumerate(clip.frames):
        write_image(folder / name / f"frames/{frame:05d}.png", picture)
        write_image(folder / name / f"masks/{frame:05d}.png", mask * np.uint8(255))
    with Project.open_or_create(folder / "project") as project:
        project.configure(engine.prepare(_SETTINGS))
        with project.sequence(project.add(discover(folder / name))[0], silent) as sequence:
            if cause == Cause.TOO_SMALL:  # The color model misses so small an object, and is rightly doubted.
                sequence.apply(Change(reference=Reference.MASK))
            for steps in (engine.analyze(sequence), engine.analysis(sequence).explanation_steps()):
                for _ in steps:
                    pass
            diagnoses = take_snapshot(sequence).diagnoses
    return [found.cause if (found := diagnoses.get(frame)) else None for frame in clip.affected]
