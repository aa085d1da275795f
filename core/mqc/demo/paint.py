"""Noise, lighting and layers for the rendered scene. Pictures here are float RGB in 0…255."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mqc.imaging.arrays import Floats
from mqc.imaging.geometry import Size

LIGHT = np.array([-0.45, -0.55, 0.70], np.float32)


def floats(values: Any) -> Floats:
    return np.asarray(values, np.float32)


def blur(image: Floats, sigma: float) -> Floats:
    return floats(cv2.GaussianBlur(image, (0, 0), sigma))


def noise(random: np.random.Generator, size: Size, *, feature: float, octaves: int = 4) -> Floats:
    """Fractal noise of unit deviation, whose largest blobs are about `feature` pixels across."""
    total = np.zeros(size.shape, np.float32)
    for octave in range(octaves):
        cells = [max(2, round(side * 2**octave / feature)) for side in size.shape]
        total += 0.6**octave * floats(
            cv2.resize(random.standard_normal(cells, np.float32), size, interpolation=cv2.INTER_CUBIC)
        )
    return floats(total / total.std())


def normals(height: Floats) -> Floats:
    down, across = np.gradient(height)
    vectors = np.dstack([-across, -down, np.ones_like(height)])
    return floats(vectors / np.linalg.norm(vectors, axis=2, keepdims=True))


def lit(color: Floats, height: Floats) -> Floats:
    return floats(color * (0.35 + 0.9 * (normals(height) @ LIGHT).clip(0, 1))[..., None])


def mix(first: Any, second: Any, share: NDArray[Any]) -> Floats:
    return floats(floats(first) + (floats(second) - floats(first)) * share.clip(0, 1)[..., None])


@dataclass(frozen=True)
class Layer:
    color: Floats
    alpha: Floats

    def placed(self, canvas: Size, x: float, y: float, *, degrees: float = 0, scale: float = 1) -> "Layer":
        """With its middle at (x, y) on a canvas."""
        size = Size.of(self.alpha)
        middle = (size.width / 2, size.height / 2)
        placement = floats(cv2.getRotationMatrix2D(middle, -degrees, scale))
        placement[:, 2] += (x - middle[0], y - middle[1])
        both = floats(np.dstack([self.color * self.alpha[..., None], self.alpha]))
        if scale < 0.7:
            both = blur(both, 0.4 / scale)
        moved = floats(cv2.warpAffine(both, placement, canvas))
        return Layer(floats(moved[..., :3] / np.maximum(moved[..., 3:], 1e-4)), moved[..., 3].copy())

    def over(self, ground: Floats, *, elevation: int) -> Floats:
        """With a soft shadow that falls farther the higher the layer is."""
        shift = floats([[1, 0, elevation], [0, 1, elevation]])
        shadow = blur(floats(cv2.warpAffine(self.alpha, shift, Size.of(self.alpha))), 0.6 * elevation + 0.5)
        return mix(ground * (1 - 0.55 * shadow[..., None]), self.color, self.alpha)
