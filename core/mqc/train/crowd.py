"""Small objects anywhere in a synthetic scene, one or dozens: traffic, walkers, birds and boats."""

import math

import cv2
import numpy as np

from mqc.imaging.arrays import Floats
from mqc.imaging.geometry import Box, Size, box_round, resize
from mqc.train.scenes import CANVAS, Scene, Still, fitted, floats, log_uniform, pulled, smooth_flow
from mqc.train.subjects import whole_object

_LOOKS = 3
_LEAST_SIDE = 5


def add_crowd(scene: Scene, random: np.random.Generator, still: Still, behind: Floats, pace: float) -> None:
    """Those farther up the picture are smaller and slower. Most go one way, or the opposite way."""
    count = int(log_uniform(random, 1, 28))
    looks = [_look(random, still) for _ in range(min(count, _LOOKS))]
    side = log_uniform(random, 18, 150 / count**0.3)
    perspective, horizon = random.uniform(0, 1.3), random.uniform(0.03, 0.4)
    heading, disorder = random.uniform(0, 2 * math.pi), log_uniform(random, 0.1, 2)
    speed, limbs = max(pace * log_uniform(random, 0.4, 2), 0.5), random.choice([0, 0.15, 0.4])
    followed, shadow = count < 3 and random.random() < 0.35, _shadow(random) if random.random() < 0.3 else None
    x = random.uniform(0, 1)
    for y in sorted(random.uniform(horizon, 0.97, count)):
        x = (x + random.normal(0, 0.04)) % 1 if random.random() < 0.25 else random.beta(1.3, 1.3)
        nearness = (y + 0.05) ** perspective
        own = max(side * nearness * log_uniform(random, 0.7, 1.3), _LEAST_SIDE)
        angle = heading + random.normal(0, disorder) + math.pi * (random.random() < 0.3)
        step = min(speed * nearness * log_uniform(random, 0.5, 1.6), own) * np.array([math.cos(angle), math.sin(angle)])
        place = np.array([x, y]) * np.subtract(CANVAS, 1)
        under = behind[int(place[1]), int(place[0])]
        # A camera that follows an object keeps it nearly still, but never as still as an overlay.
        drift = step * random.uniform(0.1, 0.4) if followed and np.hypot(*under) > 1 else step + under
        reach = int(1.6 * own + np.abs(drift).max()) + 4
        box = Box(int(place[0]) - reach, int(place[1]) - reach, 2 * reach, 2 * reach).within(CANVAS)
        middle = place - box[:2]
        texture, alpha = _placed(random, looks[random.integers(len(looks))], own, middle, box.size)
        flow = floats(drift + smooth_flow(random, 8, box.size) * min(limbs * np.hypot(*step), 0.06 * own))
        part = scene.part(box)
        if shadow is not None:
            feet = middle + np.array([0, 0.45 * own])
            shade = 0.45 * floats(cv2.warpAffine(alpha, np.column_stack([shadow, feet - shadow @ feet]), box.size))
            part.first *= 1 - pulled(shade, flow)[..., None]
            part.second *= 1 - shade[..., None]
        part.add(texture, alpha, flow, label=1)


def _shadow(random: np.random.Generator) -> Floats:
    """How an upright object is laid on the ground."""
    return floats([[1, random.normal(0, 0.7)], [0, random.uniform(0.1, 0.5) * random.choice([1, -1])]])


def _look(random: np.random.Generator, still: Still) -> tuple[Floats, Floats]:
    """A still's object, cut to its box."""
    picture, mask = whole_object(still)
    area = (box_round(mask) or Box(0, 0, 1, 1)).slices
    return floats(picture[area]), floats(mask[area])


def _placed(
    random: np.random.Generator, look: tuple[Floats, Floats], side: float, middle: Floats, size: Size
) -> tuple[Floats, Floats]:
    """A texture and an alpha of this `size`, with the object about `side` pixels across."""
    own = Size.of(look[1]).with_area(side**2, min_side=3)
    texture = fitted(look[0], own) * np.float32(log_uniform(random, 0.4, 1.4))
    linear = cv2.getRotationMatrix2D((0, 0), random.normal(0, 8), 1)[:, :2] * [random.choice([1, -1]), 1]
    placement = np.column_stack([linear, middle - linear @ own / 2])
    return (
        floats(cv2.warpAffine(texture.clip(0, 255), placement, size, borderMode=cv2.BORDER_REPLICATE)),
        floats(cv2.warpAffine(resize(look[1], own), placement, size)),
    )
