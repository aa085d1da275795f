"""Synthetic frame pairs with true flow and masks, from still images: masked stills have no flow of their own."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from mqc.imaging.arrays import Floats, Mask, Picture
from mqc.imaging.geometry import Box, Size, resize

CANVAS = Size(512, 288)
_Y, _X = np.mgrid[: CANVAS.height, : CANVAS.width].astype(np.float32)
_PIXELS = np.dstack([_X, _Y])

Still = Callable[[], tuple[Picture, Mask]]
"""Draws a random image with its mask."""

Filmed = tuple[Sequence[Picture], Sequence[Mask]]
"""Two frames of real footage, with their masks."""


@dataclass
class Scene:
    """Two RGB frames, with the first one's mask and, where it is known, its true flow."""

    first: Floats
    second: Floats
    mask: Floats
    flow: Floats | None

    def add(self, texture: Floats, alpha: Floats, flow: Floats, *, label: float) -> None:
        """Lays a layer on top. `texture` and `alpha` are as the second frame shows them."""
        before = _pull(alpha, flow, cv2.BORDER_CONSTANT)
        self.paste((_pull(texture, flow), texture), (before, alpha), label=label)
        if self.flow is not None:
            self.flow = _blend(self.flow, flow, before)

    def paste(self, textures: Sequence[Floats], alphas: Sequence[Floats], *, label: float) -> None:
        """Lays a layer on top, as each of the two frames shows it."""
        self.first, self.second = map(_blend, (self.first, self.second), textures, alphas)
        self.mask += alphas[0] * (label - self.mask)


Subjects = Callable[[Scene, Floats, float], None]
"""Adds the salient objects, given the background's flow and a typical speed in pixels."""


def fitted(picture: Picture, size: Size = CANVAS) -> Floats:
    return resize(picture, size).astype(np.float32)


def synthetic_scene(random: np.random.Generator, still: Still, subjects: Subjects) -> Scene:
    pace = log_uniform(random, 0.3, 20) if random.random() < 0.3 else log_uniform(random, 1.2, 10)
    camera_moves = random.random() < 0.7
    camera = _affine(random, pace, 0.003 * pace, (256, 144)) * (1.0 if camera_moves else 0.02)
    travel = random.normal(0, [pace, 0.3 * pace]).astype(np.float32) * camera_moves * (random.random() < 0.6)
    horizon = random.uniform(-0.2, 0.7) * CANVAS.height
    ground = np.maximum(_Y - horizon, 0) / CANVAS.height * random.uniform(0, 2.5)
    flow = camera + (ground + 0.15 * _smooth_noise(random, 4))[..., None] * travel
    if random.random() < 0.18:  # Water or leaves.
        ripples = np.dstack([_smooth_noise(random, int(random.integers(8, 40))) for _ in range(2)])
        flow += ripples * np.clip(_smooth_noise(random, 3), 0, 1)[..., None] * pace * random.uniform(0.05, 0.35)
    backdrop = _backdrop(random, still)
    scene = Scene(_pull(backdrop, flow), backdrop, np.zeros(CANVAS.shape, np.float32), flow.copy())
    if travel.any() and random.random() < 0.4:  # A wall or a tree, nearer than the rest.
        side = np.abs(_X / CANVAS.width - 0.5) * 4 + 0.6 * _smooth_noise(random, 4) > random.uniform(1.2, 2)
        scene.add(_backdrop(random, still), side.astype(np.float32), flow + travel * random.uniform(0.3, 1), label=0)
    subjects(scene, flow, pace)
    if random.random() < 0.2:
        scene.add(fitted(still()[0]), _posts(random), camera + travel * random.uniform(1.5, 3), label=0)
    return scene


def add_subjects(scene: Scene, random: np.random.Generator, still: Still, behind: Floats, pace: float) -> None:
    area = log_uniform(random, 0.004, 0.3) if random.random() < 0.5 else log_uniform(random, 0.03, 0.2)
    for _ in range(random.choice([0, 1, 2, 5], p=[0.78, 0.12, 0.06, 0.04])):  # Bystanders, smaller and slower.
        place = (random.uniform(0, CANVAS.width), random.uniform(0, CANVAS.height))
        texture, alpha = _cut_out(random, still, area * random.uniform(0.02, 0.2), place)
        scene.add(texture, alpha, behind + _affine(random, random.uniform(0.1, 0.6) * pace, 0, place), label=0)
    for share in (1.0, random.uniform(0.4, 1))[: 1 + (random.random() < 0.1)]:
        x, y = np.clip(random.normal(0.5, [0.17, 0.13]), 0.08, 0.92) * CANVAS
        texture, alpha = _cut_out(random, still, area * share, (x, y))
        radius = math.sqrt(area * share * CANVAS.area) / 2
        speed = pace * log_uniform(random, 0.4, 2.2)
        flow = _body_motion(random, speed, radius, (x, y)) + behind[int(y), int(x)] * random.choice([1, 1, 0])
        if random.random() < 0.15:
            _cast_shadow(scene, random, alpha, flow, y + radius)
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
        textures.append(_floats(cv2.warpAffine(fitted(picture, size), placement, CANVAS)))
        layers.append(_floats(cv2.warpAffine(alpha, placement, CANVAS)))
    scene.paste(textures, layers, label=1)
    scene.flow = None


def photograph(scene: Scene, random: np.random.Generator, *, clean: bool) -> list[Picture]:
    """Both frames as a camera would give them: soft, noisy, compressed, and not equally bright. Some are small."""
    blur, noise, quality = random.uniform(0.2, 0.8), log_uniform(random, 0.1, 2), int(random.integers(70, 101))
    size = CANVAS.with_area(CANVAS.area * random.uniform(0.25, 0.7)) if random.random() < 0.15 else CANVAS
    if clean and size == CANVAS:
        return [scene.first.astype(np.uint8), scene.second.astype(np.uint8)]
    frames = []
    for frame in (scene.first, scene.second):
        exposed = resize(_floats(cv2.GaussianBlur(frame, (3, 3), blur)), size) * np.float32(random.normal(1, 0.004))
        grain = _floats(cv2.merge([noise * random.standard_normal(size.shape, np.float32)] * 3))
        noisy = cv2.convertScaleAbs(exposed + grain)
        compressed = cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        frames.append(resize(np.asarray(cv2.imdecode(compressed, cv2.IMREAD_COLOR), np.uint8), CANVAS))
    return frames


def _backdrop(random: np.random.Generator, still: Still) -> Floats:
    """Portraits have blurred backgrounds, so most get the fine detail that video scenery has."""
    detail = np.tile(fitted(still()[0], Size(200, 130)), (3, 3, 1))[: CANVAS.height, : CANVAS.width]
    share = np.float32(random.uniform(0.15, 0.5) * (random.random() < 0.75))
    return _floats((1 - share) * fitted(still()[0]) + share * detail)


def _body_motion(random: np.random.Generator, speed: float, radius: float, center: tuple[float, float]) -> Floats:
    """A rigid drift, plus parts that move on their own as limbs do."""
    drift = speed * random.choice([1, 1, 1, 1, 0.3])
    flow = _affine(random, drift, min(0.25 * drift / radius, 0.06), center)
    cells = int(np.clip(CANVAS.width / radius * random.uniform(0.8, 2), 3, 48))
    reach = np.hypot(_X - center[0], _Y - center[1]).clip(0, 2 * radius) / radius
    limbs = np.dstack([_smooth_noise(random, cells) for _ in range(2)]) * reach[..., None]
    return _floats(flow + limbs * min(speed * random.uniform(0, 0.6), 0.12 * radius))


def _cut_out(
    random: np.random.Generator, still: Still, area: float, center: tuple[float, float]
) -> tuple[Floats, Floats]:
    """A still's object, turned and scaled to cover `area` of the canvas."""
    picture, mask = still()
    for _ in range(5):  # An object that the picture's edge cuts off has an unnatural outline.
        if mask.any() and mask[[0, -1]].mean() + mask[:, [0, -1]].mean() < 0.12:
            break
        picture, mask = still()
    size = Size.of(mask).with_area(mask.size * min(area * CANVAS.area / max(int(mask.sum()), 1), 16), min_side=4)
    alpha = resize(mask.astype(np.float32), size)
    left, top, width, height = cv2.boundingRect((alpha > 0.5).astype(np.uint8))
    middle = (left + width / 2, top + height / 2)
    placement = cv2.getRotationMatrix2D(middle, random.normal(0, 15), 1)
    placement[:, 2] += np.subtract(center, middle)
    texture = cv2.warpAffine(fitted(picture, size), placement, CANVAS, borderMode=cv2.BORDER_REFLECT)
    return _floats(texture), _floats(cv2.warpAffine(alpha, placement, CANVAS))


def _cast_shadow(scene: Scene, random: np.random.Generator, alpha: Floats, flow: Floats, feet: float) -> None:
    shear, length = random.normal(0, 0.8), random.uniform(0.15, 0.5)
    lying = np.array([[1, shear, -shear * feet], [0, -length, feet * (1 + length)]])
    shadow = _floats(cv2.GaussianBlur(cv2.warpAffine(alpha, lying, CANVAS), (7, 7), 0)) * random.uniform(0.2, 0.6)
    scene.first *= 1 - _pull(shadow, flow)[..., None]
    scene.second *= 1 - shadow[..., None]


def _posts(random: np.random.Generator) -> Floats:
    alpha = np.zeros(CANVAS.shape, np.float32)
    for x in random.uniform(0, CANVAS.width, random.integers(1, 4)):
        ends = (int(x), -20), (int(x + random.normal(0, 25)), CANVAS.height + 20)
        cv2.line(alpha, *ends, (1.0,), int(log_uniform(random, 3, 40)))
    return alpha


def _affine(random: np.random.Generator, shift: float, distortion: float, center: tuple[float, float]) -> Floats:
    zoom, turn = random.normal(0, distortion, 2)
    linear = np.array([[zoom, -turn], [turn, zoom]]) + random.normal(0, distortion / 3, (2, 2))
    offset = random.normal(0, [shift, 0.55 * shift]) - linear @ center
    return _floats(cv2.transform(_PIXELS, np.column_stack([linear, offset])))


def _smooth_noise(random: np.random.Generator, cells: int) -> Floats:
    coarse = random.standard_normal((max(2, cells * CANVAS.height // CANVAS.width), cells), np.float32)
    return _floats(cv2.resize(coarse, CANVAS, interpolation=cv2.INTER_CUBIC))


def _pull(image: Floats, flow: Floats, border: int = cv2.BORDER_REFLECT) -> Floats:
    """The first frame's view of a layer, given the second's."""
    x, y = cv2.split(_floats(_PIXELS + flow))
    return _floats(cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=border))


def _blend(under: Floats, over: Floats, alpha: Floats) -> Floats:
    """In place, and only where the layer lies."""
    area = Box(*cv2.boundingRect((alpha > 0).astype(np.uint8))).slices
    under[area] += alpha[area][..., None] * (over[area] - under[area])
    return under


def _floats(values: Any) -> Floats:
    return np.asarray(values, np.float32)


def log_uniform(random: np.random.Generator, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))
