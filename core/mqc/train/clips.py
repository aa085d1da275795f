"""Short clips with masks for the quality model: parts of real ones, and objects that walk over a backdrop."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import cv2
import numpy as np

from mqc.imaging.arrays import Floats
from mqc.imaging.geometry import Box, Size, box_round, resize
from mqc.train.data import TrainingData, box_around, box_beside
from mqc.train.faults import FAULTS, Frame
from mqc.train.overlays import add_overlay
from mqc.train.restless import add_rain, restless_flow, shimmer
from mqc.train.scenes import CANVAS, Scene, Y, fitted, floats, log_uniform, photograph, pulled, smooth_noise
from mqc.train.subjects import whole_object

FRAMES = 19
JUDGED = range(7, 13)
"""The frames round these only show the background."""
_REAL_SHARE = 0.38
_FAULT_SHARE = 0.22
_BACKDROP_TRIES = 6
_BACKDROP_TRIES = 6

Look = Sequence[tuple[Floats, Floats]]
"""An object's texture and alpha on each frame, on boxes of one size round its middle."""


def training_clip(data: TrainingData, random: np.random.Generator, *, overlaid: bool = False) -> list[Frame]:
    """An `overlaid` one has a watermark before a moving camera, which is too rare by chance to be learned."""
    real = random.random() < _REAL_SHARE
    scenes = _real_scenes(data, random) if real else _staged_scenes(data, random, pans=overlaid)
    for _ in range(2 if overlaid else random.random() < 0.15):
        seed = random.integers(2**32)
        for scene in scenes:
            add_overlay(scene, np.random.default_rng(seed))
    pictures = photograph([scene.first for scene in scenes], random, clean=real)
    clip = [Frame(picture, scene.mask > 0.5) for picture, scene in zip(pictures, scenes, strict=True)]
    if random.random() < _FAULT_SHARE:
        fault = list(FAULTS.values())[random.integers(len(FAULTS))]
        clip = fault(clip, JUDGED.start + int(random.integers(-2, 3)), random, partial(data.still, random))
    return clip[:FRAMES]


def _filmed(data: TrainingData, random: np.random.Generator) -> list[Frame]:
    """Forward or backward, and mirrored or not. It plays on backward where it runs out of frames."""
    clip = data.clip(random)
    frames = sorted(clip.masks.files)[:: random.choice([1, -1]) * random.choice([1, 1, 1, 1, 2, 3])]
    start, mirror = random.integers(max(len(frames) - JUDGED.stop, 1)), random.choice([1, -1])
    there_and_back = [*frames, *frames[-2:0:-1]] * FRAMES
    pictures, masks = clip.read(*there_and_back[start : start + FRAMES])
    return [Frame(picture[:, ::mirror], mask[:, ::mirror]) for picture, mask in zip(pictures, masks, strict=True)]


def _cropped(clip: Sequence[Frame], box: Box) -> list[Scene]:
    return [_scene(fitted(picture[box.slices]), resize(floats(mask[box.slices]), CANVAS)) for picture, mask in clip]


def _scene(picture: Floats, mask: Floats | None = None) -> Scene:
    """Of one frame. The layers that are made for pairs draw on a second, which isn't used."""
    return Scene(picture, picture.copy(), np.zeros(CANVAS.shape, np.float32) if mask is None else mask, None)


def _real_scenes(data: TrainingData, random: np.random.Generator) -> list[Scene]:
    clip = _filmed(data, random)
    return _cropped(clip, box_around(random, clip[JUDGED.start].mask, 0.6))


def _staged_scenes(data: TrainingData, random: np.random.Generator, *, pans: bool) -> list[Scene]:
    scenes = _backdrops(data, random, pans=pans)
    count = int(log_uniform(random, 1, 20)) if random.random() < 0.6 else 1
    looks = [_look(data, random) for _ in range(min(count, 2))]
    side, speed = log_uniform(random, 28, 220 / count**0.4), log_uniform(random, 0.5, 9)
    perspective, heading = random.uniform(0, 1.2), random.normal(0, 0.6) + math.pi * random.integers(2)
    for y in sorted(random.uniform(0.2, 0.9, count)):
        nearness, angle = (y + 0.1) ** perspective, heading + random.normal(0, 0.3) + math.pi * (random.random() < 0.3)
        step = speed * nearness * log_uniform(random, 0.5, 1.6) * np.array([math.cos(angle), math.sin(angle)])
        place = np.array([random.beta(2, 2), y]) * CANVAS
        look, own = looks[random.integers(len(looks))], max(side * nearness * log_uniform(random, 0.7, 1.3), 6)
        _walk(scenes, look, own, lambda frame: place + (frame - FRAMES // 2) * step, log_uniform(random, 0.5, 1.2))  # noqa: B023
    if random.random() < 0.08:
        for scene in scenes:
            add_rain(scene, random)
    return scenes


def _backdrops(data: TrainingData, random: np.random.Generator, *, pans: bool) -> list[Scene]:
    """Real footage beside its object, or a picture before a fixed or panning camera, at times with water."""
    for _ in range(_BACKDROP_TRIES):
        clip = _filmed(data, random)
        if box := box_beside(random, np.any([each.mask for each in clip[JUDGED.start : JUDGED.stop + 1]], 0)):
            break
    else:
        return [_scene(picture.copy()) for picture in [fitted(data.still(random)[0])] * FRAMES]
    if random.random() < 0.35:
        return _cropped(clip, box)
    picture = fitted(clip[JUDGED.start].picture[box.slices] if random.random() < 0.85 else data.still(random)[0])
    pan = random.normal(0, [2, 0.7]) * (2.5 if pans else random.random() < 0.2)
    water = floats(np.clip(Y / CANVAS.height * 6 - random.uniform(-1, 4) + smooth_noise(random, 3), 0, 1))[..., None]
    ripples, scenes, seed = random.random() < 0.3, [], random.integers(2**32)
    waves = [restless_flow(random, pace) for pace in [log_uniform(random, 2, 12)] * 2] if ripples else []
    for frame in range(FRAMES):
        shift = np.broadcast_to(pan * (frame - FRAMES // 2), (*CANVAS.shape, 2))
        if waves:
            shift = shift + water * (waves[0] * math.sin(frame / 2) + waves[1] * math.cos(frame / 2))
        scenes.append(scene := _scene(pulled(picture, floats(shift))))
        if waves and seed % 2:
            shimmer(scene, random, floats(floats(water / 2)))
    return scenes


def _look(data: TrainingData, random: np.random.Generator) -> Look:
    """A filmed object, whose limbs move, or a still's."""
    clip = _filmed(data, random) if random.random() < 0.7 else [Frame(*whole_object(partial(data.still, random)))]
    boxes = [box_round(each.mask) or Box(0, 0, 1, 1) for each in clip]
    size = Size(max(box.width for box in boxes), max(box.height for box in boxes))
    middles = np.array([np.add(box[:2], np.divide(box.size, 2)) for box in boxes])
    # A box's middle jumps as limbs swing out, which a body doesn't.
    middles = cv2.GaussianBlur(middles, (1, 7), 0, borderType=cv2.BORDER_REPLICATE)
    look = []
    for (picture, mask), middle in zip(clip, middles, strict=True):
        shift = np.column_stack([np.eye(2), np.divide(size, 2) - middle])
        texture, alpha = (cv2.warpAffine(np.ascontiguousarray(each), shift, size) for each in (picture, floats(mask)))
        look.append((floats(texture), floats(alpha)))
    return look * (FRAMES // len(look))


def _walk(scenes: Sequence[Scene], look: Look, side: float, place: Callable[[int], Floats], brightness: float) -> None:
    size = Size.of(look[0][1]).with_area(side**2, min_side=3)
    for frame, (scene, (texture, alpha)) in enumerate(zip(scenes, look, strict=True)):
        corner = place(frame) - np.divide(size, 2)
        box = Box(math.floor(corner[0]), math.floor(corner[1]), size.width + 1, size.height + 1).within(CANVAS)
        shift = np.column_stack([np.eye(2), corner - box[:2]])
        layer = cv2.warpAffine(resize(texture, size) * brightness, shift, box.size, borderMode=cv2.BORDER_REPLICATE)
        shape = floats(cv2.warpAffine(resize(alpha, size), shift, box.size))
        scene.part(box).paste([floats(layer)] * 2, [shape] * 2, label=1)
