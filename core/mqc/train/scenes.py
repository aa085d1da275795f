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
Y, X = np.mgrid[: CANVAS.height, : CANVAS.width].astype(np.float32)
PIXELS = np.dstack([X, Y])

Still = Callable[[], tuple[Picture, Mask]]
"""Draws a random image with its mask."""


@dataclass
class Scene:
    """Two RGB frames, with the first one's mask and, where it is known, its true flow."""

    first: Floats
    second: Floats
    mask: Floats
    flow: Floats | None

    def part(self, box: Box) -> "Scene":
        """A view, on which a small layer is quick to lay."""
        area = box.slices
        return Scene(
            self.first[area], self.second[area], self.mask[area], None if self.flow is None else self.flow[area]
        )

    def add(self, texture: Floats, alpha: Floats, flow: Floats, *, label: float) -> None:
        """Lays a layer on top. `texture` and `alpha` are as the second frame shows them."""
        before = pulled(alpha, flow, cv2.BORDER_CONSTANT)
        self.paste((pulled(texture, flow), texture), (before, alpha), label=label)
        if self.flow is not None:
            self.flow = _blend(self.flow, flow, before)

    def paste(self, textures: Sequence[Floats], alphas: Sequence[Floats], *, label: float) -> None:
        """Lays a layer on top, as each of the two frames shows it."""
        self.first, self.second = map(_blend, (self.first, self.second), textures, alphas)
        self.mask += alphas[0] * (label - self.mask)


Subjects = Callable[[Scene, Floats, float], None]
"""Adds the salient objects, given the background's flow and a typical speed in pixels."""


def fitted(picture: Picture | Floats, size: Size = CANVAS) -> Floats:
    return floats(resize(np.asarray(picture), size)).copy()


@dataclass(frozen=True, kw_only=True)
class Camera:
    """Its frames are soft, noisy, compressed, and not equally bright."""

    blur: float
    noise: float
    size: Size
    quality: int
    gray: bool
    contrast: float

    @classmethod
    def drawn(cls, random: np.random.Generator, *, poor: bool) -> "Camera":
        """A poor camera's frames are small too, and often gray or hazy."""
        return cls(
            blur=random.uniform(0.2, 0.8),
            noise=log_uniform(random, 0.1, 3 if poor else 2),
            size=CANVAS.with_area(CANVAS.area * log_uniform(random, 0.2, 0.9)) if poor else CANVAS,
            quality=int(random.integers(50 if poor else 70, 101)),
            gray=poor and random.random() < 0.6,
            contrast=log_uniform(random, 0.25, 1) if poor and random.random() < 0.4 else 1,
        )

    def take(self, frame: Floats, random: np.random.Generator) -> Picture:
        soft = resize(floats(cv2.GaussianBlur(frame, (3, 3), self.blur)), self.size)
        exposed = soft * np.float32(random.normal(1, 0.004))
        grain = floats(cv2.merge([self.noise * random.standard_normal(self.size.shape, np.float32)] * 3))
        noisy = cv2.convertScaleAbs(exposed * self.contrast + 128 * (1 - self.contrast) + grain)
        stored = cv2.cvtColor(noisy, cv2.COLOR_RGB2GRAY) if self.gray else noisy
        return resize(compressed(np.asarray(stored, np.uint8), self.quality), CANVAS)


def compressed(picture: Picture, quality: int) -> Picture:
    jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.uint8)


def photograph(frames: Sequence[Floats], random: np.random.Generator, *, clean: bool) -> list[Picture]:
    """`clean` frames are real footage, and mostly stay as they are."""
    poor = random.random() < (0.2 if clean else 0.5)
    if clean and not poor:
        return [frame.clip(0, 255).astype(np.uint8) for frame in frames]
    camera = Camera.drawn(random, poor=poor)
    return [camera.take(frame, random) for frame in frames]


def affine_flow(random: np.random.Generator, shift: float, distortion: float, center: tuple[float, float]) -> Floats:
    zoom, turn = random.normal(0, distortion, 2)
    linear = np.array([[zoom, -turn], [turn, zoom]]) + random.normal(0, distortion / 3, (2, 2))
    offset = random.normal(0, [shift, 0.55 * shift]) - linear @ center
    return floats(cv2.transform(PIXELS, np.column_stack([linear, offset])))


def smooth_noise(random: np.random.Generator, cells: int, size: Size = CANVAS, *, flattened: float = 1) -> Floats:
    rows = max(2, int(flattened * cells * size.height / size.width))
    return floats(cv2.resize(random.standard_normal((rows, cells), np.float32), size, interpolation=cv2.INTER_CUBIC))


def smooth_flow(random: np.random.Generator, cells: int, size: Size = CANVAS, *, flattened: float = 1) -> Floats:
    return np.dstack([smooth_noise(random, cells, size, flattened=flattened) for _ in range(2)])


def pulled(image: Floats, flow: Floats, border: int = cv2.BORDER_REFLECT) -> Floats:
    """The first frame's view of a layer, given the second's."""
    x, y = cv2.split(floats(PIXELS[: flow.shape[0], : flow.shape[1]] + flow))
    return floats(cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=border))


def _blend(under: Floats, over: Floats, alpha: Floats) -> Floats:
    """In place, and only where the layer lies."""
    area = Box(*cv2.boundingRect((alpha > 0).astype(np.uint8))).slices
    under[area] += alpha[area][..., None] * (over[area] - under[area])
    return under


def floats(values: Any) -> Floats:
    return np.asarray(values, np.float32)


def log_uniform(random: np.random.Generator, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))
