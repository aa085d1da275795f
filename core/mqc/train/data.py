"""What training draws from: clips with masks, and still images with masks."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mqc.errors import FootageError
from mqc.footage.listing import list_frames
from mqc.footage.masks import Masks
from mqc.footage.source import Source
from mqc.footage.trained_on import listed_name
from mqc.imaging.arrays import Mask, Picture
from mqc.imaging.geometry import Box, Size
from mqc.imaging.picture_files import read_picture
from mqc.train.pairs import ImagePair, files_of

_OFFSETS = (1, 1, 1, 1, 2, 2, 3, 4)


@dataclass(frozen=True)
class MaskedFrames:
    name: str
    """As the weights will list it."""
    frames: list[Path]
    masks: Masks

    @classmethod
    def of(cls, source: Source) -> "MaskedFrames":
        if source.masks is None or not source.path.is_dir():
            raise FootageError(f"Training needs folders of frames with masks, and {source.path} isn't one.")
        frames = list_frames(source.path)
        masks = Masks(source.masks, [frame.stem for frame in frames], frames=frames)
        if len(frames) < 2 or not masks.files:
            raise FootageError(f"{source.path} needs at least two frames and one mask to train on.")
        return cls(listed_name(source), frames, masks)

    def choose(self, random: np.random.Generator) -> tuple[int, int]:
        """A frame that has a mask, and a partner up to four frames away."""
        frame = int(random.choice(list(self.masks.files)))
        partners = [frame + sign * offset for offset in _OFFSETS for sign in (1, -1)]
        return frame, int(random.choice([other for other in partners if 0 <= other < len(self.frames)]))

    def read(self, *frames: int) -> tuple[list[Picture], list[Mask]]:
        """The frames, and the masks of those that have one."""
        pictures = [read_picture(self.frames[frame]) for frame in frames]
        masks = [mask for frame in frames if (mask := self.masks.read(frame)) is not None]
        if len({image.shape[:2] for image in (*pictures, *masks)}) > 1:
            raise FootageError(f"{self.frames[frames[0]]}, its mask and its neighbors differ in size.")
        return pictures, masks


@dataclass(frozen=True)
class TrainingData:
    clips: Sequence[MaskedFrames]
    stills: Sequence[ImagePair]

    @property
    def files(self) -> list[Path]:
        masks = (file for clip in self.clips for files in clip.masks.files.values() for file in files)
        return [*files_of(self.stills), *(frame for clip in self.clips for frame in clip.frames), *masks]

    @property
    def recipe(self) -> dict[str, object]:
        """Evaluation marks the sequences that are listed here."""
        return {"images": len(self.stills), "sequences": [clip.name for clip in self.clips]}

    def still(self, random: np.random.Generator) -> tuple[Picture, Mask]:
        return self.stills[int(random.integers(len(self.stills)))].read()

    def clip(self, random: np.random.Generator) -> MaskedFrames:
        return self.clips[int(random.integers(len(self.clips)))]


def box_around(random: np.random.Generator, mask: Mask, least: float) -> Box:
    """A random part of the picture, at least `least` of each side, that keeps most of the object."""
    for _ in range(10):
        box = _random_box(random, Size.of(mask), min(1.0, random.uniform(least, 1.2)))
        if np.count_nonzero(mask[box.slices]) >= 0.75 * np.count_nonzero(mask):
            return box
    return Box(0, 0, *Size.of(mask))


def box_beside(random: np.random.Generator, mask: Mask) -> Box | None:
    """A random part of the picture without the object."""
    for attempt in range(30):
        box = _random_box(random, Size.of(mask), random.uniform(0.33, 0.7 - attempt / 100))
        if not mask[box.slices].any():
            return box
    return None


def _random_box(random: np.random.Generator, frame: Size, scale: float) -> Box:
    shares = np.minimum(scale * np.exp(random.normal(0, 0.08, 2)), 1)
    width, height = (max(1, round(side * share)) for side, share in zip(frame, shares, strict=True))
    left, top = random.integers([frame.width - width + 1, frame.height - height + 1])
    return Box(left, top, width, height)
