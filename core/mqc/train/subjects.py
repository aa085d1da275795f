"""The salient objects of a synthetic scene, and the bystanders, shadows and spray that go with them."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from mqc.imaging.arrays import Floats, Mask, Picture
from mqc.imaging.geometry import Size, resize
from mqc.train.scenes import (
    CANVAS,
    Scene,
    Still,
    X,
    Y,
    affine_flow,
    fitted,
    floats,
    log_uniform,
    pulled,
    smooth_flow,
    smooth_noise,
)

Filmed = tuple[Sequence[Picture], Sequence[Mask]]
"""Two frames of real footage, with their masks."""


def add_subjects(scene: Scene, random: np.random.Generator, still: Still, behind: Floats, pace: float) -> None:
    area = log_uniform(random, 0.004, 0.3) if random.random() < 0.5 else log_uniform(random, 0.03, 0.2)
    for _ in range(random.choice([0, 1, 2, 5], p=[0.82, 0.1, 0.05, 0.03])):  # Bystanders, who only fidget.
        place = (random.uniform(0, CANVAS.width), random.uniform(0, CANVAS.height))
        texture, alpha = cut_out(random, still, area * random.uniform(0.02, 0.2), place)
        scene.add(texture, alpha, behind + affine_flow(random, random.uniform(0.03, 0.25) * pace, 0, place), label=0)
    for share in (1.0, log_uniform(random, 0.08, 1))[: 1 + (random.random() < 0.25)]:
        x, y = np.clip(random.normal(0.5, np.array([0.17, 0.13]) * (1 if share == 1 else 2)), 0.08, 0.92) * CANVAS
        texture, alpha = cut_out(random, still, area * share, (x, y))
        radius = math.sqrt(area * share * CANVAS.area) / 2
        speed = pace * log_uniform(random, 0.4, 2.2)
        flow = _body_motion(random, speed, radius, (x, y)) + behind[int(y), int(x)] * random.choice([1, 1, 0])
        if random.random() < 0.15:
            _cast_shadow(scene, random, alpha, flow, y + radius)
        if random.random() < 0.1:
            _add_spray(scene, random, (x, y + radius), radius, behind, speed)
        if random.random() < 0.12:  # Plain clothes or paint.
            texture = floats(cv2.blur(texture, (int(radius / 2) + 1,) * 2))
        scene.add(texture, alpha, flow, label=1)


def add_filmed_subject(scene: Scene, random: np.random.Generator, filmed: Filmed, behind: Floats, pace: float) -> None:
    """An object from real footage, whose limbs and wheels move as no warp does."""
    pictures, masks = filmed
    wanted = log_uniform(random, 0.006, 0.22) * CANVAS.area
    size = Size.of(masks[0]).with_area(masks[0].size * min(wanted / max(int(masks[0].sum()), 1), 1), min_side=4)
    alphas = [resize(mask.astype(np.float32), size) for mask in masks]
    place = np.clip(random.normal(0.5, [0.17, 0.13]), 0.08, 0.92) * CANVAS
    drift = random.normal(0, [pace, 0.4 * pace]) + behind[int(place[1]), int(place[0])] * random.choice([1, 1, 0])
    turn, mirror = random.normal(0, 10), random.choice([1, -1])
    textures, layers = [], []
    for picture, alpha, target in zip(pictures, alphas, (place, place + drift), strict=True):
        moments = cv2.moments(alpha)
        middle = np.array([moments["m10"], moments["m01"]]) / max(moments["m00"], 1)
        linear = cv2.getRotationMatrix2D((0, 0), turn, 1)[:, :2] * [mirror, 1]
        placement = np.column_stack([linear, target - linear @ middle])
        textures.append(floats(cv2.warpAffine(fitted(picture, size), placement, CANVAS)))
        layers.append(floats(cv2.warpAffine(alpha, placement, CANVAS)))
    scene.paste(textures, layers, label=1)
    scene.flow = None


def _body_motion(random: np.random.Generator, speed: float, radius: float, center: tuple[float, float]) -> Floats:
    """A rigid drift, plus parts that move on their own as limbs do."""
    drift = speed * random.choice([1, 1, 1, 1, 0.3])
    flow = affine_flow(random, drift, min(0.25 * drift / radius, 0.06), center)
    cells = int(np.clip(CANVAS.width / radius * random.uniform(0.8, 2), 3, 48))
    reach = np.hypot(X - center[0], Y - center[1]).clip(0, 2 * radius) / radius
    limbs = smooth_flow(random, cells) * reach[..., None]
    return floats(flow + limbs * min(speed * random.uniform(0, 0.6), 0.12 * radius))


def whole_object(still: Still) -> tuple[Picture, Mask]:
    """An object that the picture's edge cuts off has an unnatural outline, so a few stills are tried."""
    for _ in range(6):
        picture, mask = still()
        if mask.any() and mask[[0, -1]].mean() + mask[:, [0, -1]].mean() < 0.12:
            break
    return picture, mask


def cut_out(
    random: np.random.Generator, still: Still, area: float, center: tuple[float, float]
) -> tuple[Floats, Floats]:
    """A still's object, turned and scaled to cover `area` of the canvas."""
    picture, mask = whole_object(still)
    size = Size.of(mask).with_area(mask.size * min(area * CANVAS.area / max(int(mask.sum()), 1), 16), min_side=4)
    alpha = resize(mask.astype(np.float32), size)
    left, top, width, height = cv2.boundingRect((alpha > 0.5).astype(np.uint8))
    middle = (left + width / 2, top + height / 2)
    placement = cv2.getRotationMatrix2D(middle, random.normal(0, 15), 1)
    placement[:, 2] += np.subtract(center, middle)
    texture = cv2.warpAffine(fitted(picture, size), placement, CANVAS, borderMode=cv2.BORDER_REFLECT)
    return floats(texture), floats(cv2.warpAffine(alpha, placement, CANVAS))


def _cast_shadow(scene: Scene, random: np.random.Generator, alpha: Floats, flow: Floats, feet: float) -> None:
    shear, length = random.normal(0, 0.8), random.uniform(0.15, 0.5)
    lying = np.array([[1, shear, -shear * feet], [0, -length, feet * (1 + length)]])
    shadow = floats(cv2.GaussianBlur(cv2.warpAffine(alpha, lying, CANVAS), (7, 7), 0)) * random.uniform(0.2, 0.6)
    scene.first *= 1 - pulled(shadow, flow)[..., None]
    scene.second *= 1 - shadow[..., None]


def _add_spray(
    scene: Scene, random: np.random.Generator, feet: tuple[float, float], radius: float, behind: Floats, speed: float
) -> None:
    """Dust or water that the subject throws up. It moves, and isn't the subject."""
    middle = feet + random.normal(0, [1.5 * radius, 0.3 * radius])
    distance = np.hypot((X - middle[0]) / 2, Y - middle[1]) / (radius * random.uniform(0.4, 1.2))
    alpha = floats(np.clip(1.2 - distance + 0.3 * smooth_noise(random, 24), 0, random.uniform(0.4, 1)))
    swirl = smooth_flow(random, int(random.integers(10, 40))) * 0.4 * speed
    texture = np.dstack([200 + 25 * smooth_noise(random, 128)] * 3)
    scene.add(texture, alpha, floats(behind + swirl + affine_flow(random, 0.4 * speed, 0, feet)), label=0)
