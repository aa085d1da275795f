"""How true the causes are, where faults are planted in real clips."""

import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import typer

from mqc.analysis.engine import Engine
from mqc.diagnosis.causes import Cause
from mqc.footage.discover import discover
from mqc.footage.imports import with_imports
from mqc.imaging.picture_files import write_image
from mqc.project.diagnoses import diagnoses_of
from mqc.project.edits import Change
from mqc.project.project import Project
from mqc.reference.base import Reference
from mqc.settings import Settings
from mqc.train import faults
from mqc.train.data import MaskedFrames, TrainingData
from mqc.train.faults import FAULT_FRAMES, Fault, Frame
from mqc.train.pairs import find_pairs

PLANTED: dict[Cause, Fault] = {
    Cause.AT_REST: faults.pause,
    Cause.REPEATED: faults.repeat,
    Cause.TOO_FAST: faults.speed_up,
    Cause.BLUR: faults.blur,
    Cause.OCCLUSION: faults.occluder,
    Cause.DOUBTFUL: lambda clip, *_: list(clip),
}
FIRST, FRAMES = 4, 13
_READ_FRAMES = 45
# With detection on, a jump may become a cut, from which no frame suffers.
_SETTINGS = Settings(n=2, scene_cuts=False)


def told_causes(clip: list[Frame], cause: Cause, folder: Path, engine: Engine) -> list[Cause | None]:
    """What the program says of each faulty frame. It is None for one that isn't flagged or listed."""
    if not (folder / "frames").exists():
        for frame, (picture, mask) in enumerate(clip):
            write_image(folder / f"frames/{frame:05d}.png", picture)
            shift = mask.shape[1] // 3 * (FIRST <= frame <= FIRST + FAULT_FRAMES)
            write_image(folder / f"maps/{frame:05d}.png", np.roll(mask, shift, 1) * np.uint8(255))
    # A wrong reference is planted as the user's own maps, which lie beside the object on the faulty frames.
    sources = with_imports(
        discover(folder / "frames"), reference_maps=folder / "maps" if cause == Cause.DOUBTFUL else None, flows=None
    )
    with Project.open_or_create(folder / "project") as project:
        project.configure(engine.prepare(_SETTINGS))
        with project.sequence(project.add(sources)[0]) as sequence:
            sequence.apply(Change(reference=Reference.IMPORTED if cause == Cause.DOUBTFUL else None))
            list(engine.analyze(sequence))
            frames = sequence.review().frames[FIRST : FIRST + FAULT_FRAMES : 1 + (cause == Cause.REPEATED)]
            list(engine.analysis(sequence).cause_steps(frames))
            found = diagnoses_of(sequence.references, frames)
    unnamed = [Cause.UNCLEAR if each.frame in found else None for each in frames]
    return [each.cause if (each := found.get(frame.frame)) else own for frame, own in zip(frames, unnamed, strict=True)]


def main(
    videos: Path, images: Path, split: str = "val", first: int = 1, every: int = 2, work: Path | None = None
) -> None:
    """IMAGES give the occluders. The rules were set on the train split. WORK keeps the projects."""
    clips = [MaskedFrames.of(source) for source in discover(videos, split=split)[first::every]]
    data, engine = TrainingData(clips, find_pairs(images)), Engine()
    print("| Planted | Frames | Flagged or listed | Named rightly | Named otherwise |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for cause, fault in PLANTED.items():
            told = Counter[Cause | None]()
            for number, clip in enumerate(clips):
                random = np.random.default_rng(number)
                frames = list(map(Frame, *clip.read(*range(min(len(clip.frames), _READ_FRAMES)))))
                planted = fault(frames, FIRST, random, partial(data.still, random))[:FRAMES]
                told.update(told_causes(planted, cause, (work or Path(scratch)) / f"{cause.name}-{number}", engine))
            others = ", ".join(f"{each} {count}" for each, count in told.most_common() if each not in (cause, None))
            print(f"| {cause} | {told.total()} | {told.total() - told[None]} | {told[cause]} | {others} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
