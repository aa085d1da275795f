"""The motion network's samples: DIS flows of real footage and of synthetic scenes, with their masks."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from mqc.arrays import Floats, Flow, Mask, Picture
from mqc.errors import FootageError
from mqc.files import fingerprint
from mqc.flow.dis import DisTuning, dis_flow
from mqc.flow.field import resize_flow
from mqc.footage.masks import Masks
from mqc.footage.source import Source
from mqc.geometry import Box, Size, resize
from mqc.images import list_images, read_picture
from mqc.progress import Report
from mqc.saliency.motion import GRID
from mqc.train.cache import Samples, cached_samples
from mqc.train.pairs import ImagePair, files_of
from mqc.train.scenes import CANVAS, Scene, add_subjects, gray, photograph, synthetic_scene

_OFFSETS = (1, 1, 1, 2, 2, 3, 4)
# The canvas is smaller than the grid that analysis uses, so the patches are too.
_TUNING = DisTuning(patch_size=5, patch_stride=3, refinements=5, smoothness=40)
_REAL_SHARE = 0.33
_REAL_BACKGROUND_SHARE = 0.25
_TRUE_FLOW_SHARE = 0.1


@dataclass(frozen=True)
class MaskedFrames:
    frames: list[Path]
    masks: Masks

    @classmethod
    def of(cls, source: Source) -> "MaskedFrames":
        if source.masks is None or not source.path.is_dir():
            raise FootageError(f"Training needs folders of frames with masks, and {source.path} isn't one.")
        frames = list_images(source.path)
        masks = Masks(source.masks, [frame.stem for frame in frames])
        if len(frames) < 2 or not masks.files:
            raise FootageError(f"{source.path} needs at least two frames and one mask to train on.")
        return cls(frames, masks)

    @property
    def files(self) -> list[Path]:
        return [*self.frames, *(file for files in self.masks.files.values() for file in files)]

    def draw(self, random: np.random.Generator) -> tuple[Picture, Picture, Mask]:
        """A frame, a partner up to four frames away, and the frame's mask."""
        frame = int(random.choice(list(self.masks.files)))
        partners = [frame + sign * offset for offset in _OFFSETS for sign in (1, -1)]
        partner = random.choice([other for other in partners if 0 <= other < len(self.frames)])
        first, second = read_picture(self.frames[frame]), read_picture(self.frames[partner])
        mask = self.masks.read(frame)
        if mask is None or not Size.of(first) == Size.of(second) == Size.of(mask):
            raise FootageError(f"{self.frames[frame]}, its mask and {self.frames[partner]} differ in size.")
        return first, second, mask


def motion_samples(
    clips: Sequence[MaskedFrames],
    stills: Sequence[ImagePair],
    *,
    count: int,
    seed: int,
    work: Path,
    report: Report,
) -> Samples:
    def make(indices: Sequence[int]) -> Samples:
        made = [_sample(np.random.default_rng([seed, index]), clips, stills) for index in indices]
        return {
            "flows": np.stack([resize_flow(flow, GRID) for flow, _ in made]),
            "masks": np.stack([resize(mask, GRID) * 255 + 0.5 for _, mask in made]),
        }

    fields = {"flows": np.dtype((np.float16, (*GRID.shape, 2))), "masks": np.dtype((np.uint8, GRID.shape))}
    files = [file for clip in clips for file in clip.files]
    folder = work / f"flows-{fingerprint([*files, *files_of(stills)], count, seed, GRID)}"
    return cached_samples(folder, count=count, fields=fields, make=make, stage="Flows", report=report)


def _sample(
    random: np.random.Generator, clips: Sequence[MaskedFrames], stills: Sequence[ImagePair]
) -> tuple[Flow, Floats]:
    def still() -> tuple[Picture, Mask]:
        return stills[int(random.integers(len(stills)))].read()

    kind = random.random()
    if clips and (kind < _REAL_SHARE or not stills):
        scene = _real_scene(random, clips[int(random.integers(len(clips)))])
        return dis_flow(scene.first.astype(np.uint8), scene.second.astype(np.uint8), _TUNING), scene.mask
    background = _real_background(random, clips) if clips and kind > 1 - _REAL_BACKGROUND_SHARE else None
    if background is None:
        scene = synthetic_scene(random, still)
    else:
        scene = background
        shift = np.array(cv2.phaseCorrelate(scene.first.copy(), scene.second.copy())[0], np.float32).clip(-25, 25)
        pace = random.uniform(0.5, 3) + 0.4 * float(np.hypot(*shift))
        add_subjects(scene, random, still, np.broadcast_to(shift, (*CANVAS.shape, 2)), pace)
    # Learned estimators give flow much nearer the truth than DIS does, and the network serves them too.
    if scene.flow is not None and random.random() < _TRUE_FLOW_SHARE:
        return scene.flow, scene.mask
    first, second = photograph(scene, random)
    return dis_flow(first, second, _TUNING), scene.mask


def _real_scene(random: np.random.Generator, clip: MaskedFrames) -> Scene:
    first, second, mask = clip.draw(random)
    for _ in range(10):
        box = _random_box(random, Size.of(mask), min(1.0, random.uniform(0.55, 1.25)))
        if mask[box.slices].sum() >= 0.75 * mask.sum():
            return _cropped(first, second, mask, box)
    return _cropped(first, second, mask, Box(0, 0, *Size.of(mask)))


def _real_background(random: np.random.Generator, clips: Sequence[MaskedFrames]) -> Scene | None:
    """Part of a real pair without its object: true parallax, water and blur to set a subject against."""
    first, second, mask = clips[int(random.integers(len(clips)))].draw(random)
    for _ in range(30):
        box = _random_box(random, Size.of(mask), random.uniform(0.33, 0.6))
        if not mask[box.slices].any():
            return _cropped(first, second, mask, box)
    return None


def _random_box(random: np.random.Generator, frame: Size, scale: float) -> Box:
    width, height = (max(1, round(side * scale)) for side in frame)
    left, top = random.integers([frame.width - width + 1, frame.height - height + 1])
    return Box(left, top, width, height)


def _cropped(first: Picture, second: Picture, mask: Mask, box: Box) -> Scene:
    area = box.slices
    return Scene(gray(first[area]), gray(second[area]), resize(mask[area].astype(np.float32), CANVAS), None)
