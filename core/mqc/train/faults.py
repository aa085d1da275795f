"""Faults that are planted in a clip with masks, to train the quality model and to check the causes."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from mqc.imaging.arrays import Mask, Picture
from mqc.imaging.geometry import Size, resize
from mqc.train.scenes import Still, compressed
from mqc.train.subjects import whole_object

FAULT_FRAMES = 4
_SKIPPED = 7


class Frame(NamedTuple):
    picture: Picture
    mask: Mask


Fault = Callable[[Sequence[Frame], int, np.random.Generator, Still], list[Frame]]
"""Returns the clip with a fault in the FAULT_FRAMES from the given frame on."""


def pause(clip: Sequence[Frame], first: int, random: np.random.Generator, _: Still) -> list[Frame]:
    """Everything stands still before a camera that drifts, with fresh noise on each frame."""
    drift, held = random.normal(0, 0.002 * clip[0].mask.shape[1], 2), []
    for step in range(-FAULT_FRAMES, 1):
        shift, size = np.column_stack([np.eye(2), step * drift]), Size.of(clip[first].mask)
        picture, mask = (
            cv2.warpAffine(each.view(np.uint8), shift, size, borderMode=cv2.BORDER_REFLECT) for each in clip[first]
        )
        held.append(Frame(compressed(_noisy(np.asarray(picture, np.uint8), random), 92), mask > 0))
    return [*clip[:first], *held, *clip[first + 1 :]]


def repeat(clip: Sequence[Frame], first: int, random: np.random.Generator, _: Still) -> list[Frame]:
    """Every other frame is shown twice, and is compressed anew."""
    own = clip[first : (stop := first + FAULT_FRAMES // 2)]
    twice = ((each, each._replace(picture=compressed(each.picture, int(random.integers(70, 90))))) for each in own)
    return [*clip[:first], *(each for pair in twice for each in pair), *clip[stop:]]


def speed_up(clip: Sequence[Frame], first: int, *_: object) -> list[Frame]:
    """It plays on backward where it runs out of frames."""
    there_and_back = [*clip, *clip[-2:0:-1]] * (FAULT_FRAMES * _SKIPPED)
    stop = first + FAULT_FRAMES * _SKIPPED
    return [*clip[:first], *there_and_back[first:stop:_SKIPPED], *there_and_back[stop : stop + len(clip) - first]]


def blur(clip: Sequence[Frame], first: int, random: np.random.Generator, _: Still) -> list[Frame]:
    sigma = random.uniform(0.008, 0.02) * clip[0].mask.shape[1]
    return _changed(
        clip, first, lambda each: Frame(np.asarray(cv2.GaussianBlur(each.picture, (0, 0), sigma), np.uint8), each.mask)
    )


def occluder(clip: Sequence[Frame], first: int, random: np.random.Generator, still: Still) -> list[Frame]:
    """A textured post stands before the middle of the object."""
    size = Size.of(clip[first].mask)
    columns = np.nonzero(np.logical_or.reduce([each.mask for each in clip[first : first + FAULT_FRAMES]]))[1]
    share = random.uniform(20, 32)
    left, right = np.percentile(columns if len(columns) else [0], (50 - share, 50 + share)).astype(int)
    texture = np.tile(resize(still()[0], Size(size.width // 8, size.height // 8)), (9, 9, 1))
    post = np.zeros(size.shape, bool)
    post[:, left:right] = True
    return _covered(clip, first, texture[: size.height, : size.width], post)


def decoy(clip: Sequence[Frame], first: int, random: np.random.Generator, still: Still) -> list[Frame]:
    """A salient thing that stands still beside the object, and draws the color model's eye."""
    size, (picture, mask) = Size.of(clip[first].mask), whole_object(still)
    part = Size(size.width // 2, round(size.height * random.uniform(0.6, 0.9)))
    on_left = clip[first].mask[:, : part.width].sum() < clip[first].mask[:, part.width :].sum()
    area = np.s_[-part.height :, : part.width] if on_left else np.s_[-part.height :, -part.width :]
    texture, shape = np.zeros((*size.shape, 3), np.uint8), np.zeros(size.shape, bool)
    texture[area], shape[area] = resize(picture, part), resize(mask * np.uint8(255), part) > 127
    return _covered(clip, first, texture, shape)


FAULTS: Mapping[str, Fault] = {each.__name__: each for each in (pause, repeat, speed_up, blur, occluder, decoy)}


def _covered(clip: Sequence[Frame], first: int, texture: Picture, shape: Mask) -> list[Frame]:
    def covered(frame: Frame) -> Frame:
        return Frame(np.where(shape[..., None], texture, frame.picture), frame.mask & ~shape)

    return _changed(clip, first, covered)


def _changed(clip: Sequence[Frame], first: int, change: Callable[[Frame], Frame]) -> list[Frame]:
    """The last faulty frame's partner is changed too."""
    stop = first + FAULT_FRAMES + 1
    return [*clip[:first], *map(change, clip[first:stop]), *clip[stop:]]


def _noisy(picture: Picture, random: np.random.Generator) -> Picture:
    return np.asarray(cv2.convertScaleAbs(picture + 2 * random.standard_normal(picture.shape, np.float32)), np.uint8)
