"""The subject, seen from above and facing right."""

import math

import cv2
import numpy as np

from mqc.demo.paint import LIGHT, Layer, blur, floats, mix, noise, normals
from mqc.imaging.arrays import Floats
from mqc.imaging.geometry import Size

_SIZE = Size(240, 220)
_Y, _X = np.mgrid[: _SIZE.height, : _SIZE.width].astype(np.float32)
_X -= _SIZE.width / 2
_Y -= _SIZE.height / 2
_BLACK = (26, 22, 22)
_SPOTS = ((30, 0, 12), (16, 38, 9), (-14, 20, 13), (-46, 30, 10))
# Where each leg leaves the body, and the direction that it points in.
_LEGS = ((38, 0.85), (6, 1.62), (-26, 2.25))


class Ladybird:
    def __init__(self, random: np.random.Generator) -> None:
        ragged = noise(random, _SIZE, feature=9, octaves=2)
        pits = noise(random, _SIZE, feature=4, octaves=2)
        shell = mix((196, 28, 14), (238, 84, 24), 0.45 + 0.14 * noise(random, _SIZE, feature=24) + 0.08 * pits)
        for x, y, radius in _SPOTS:
            shell = mix(shell, _BLACK, radius - np.hypot(_X - x, np.abs(_Y) - y) + 0.7 * ragged)
        shell = mix(shell, (50, 10, 8), 1.4 - np.abs(_Y))
        collar = mix(_BLACK, (236, 230, 212), 10 - np.hypot(_X - 62, 0.9 * (np.abs(_Y) - 27)) + 0.6 * ragged)
        face = mix(_BLACK, (226, 220, 200), 4 - np.hypot(_X - 81, np.abs(_Y) - 9))
        self._body = Layer(np.zeros((*_SIZE.shape, 3), np.float32), np.zeros(_SIZE.shape, np.float32))
        for color, x, length, width in ((face, 74, 17, 21), (collar, 46, 28, 39), (shell, -12, 62, 58)):
            self._body = _stacked(self._body, _dome(color, pits, x, length, width))

    def posed(self, gait: float) -> Layer:
        """`gait` grows with the distance walked, so the legs stop when the body does."""
        limbs = np.zeros(_SIZE.shape, np.uint8)
        for side in (-1, 1):
            for number, (x, direction) in enumerate(_LEGS):
                swing = 0.2 * side * math.sin(gait + number * math.pi)
                _limb(
                    limbs,
                    (x, 26),
                    side,
                    [(44, direction + swing, 6), (20, direction + 2 * swing + 0.5 * (number - 0.8), 3)],
                )
            _limb(limbs, (86, 8), side, [(12, 0.6, 2), (10, 1.0 + 0.15 * math.sin(gait / 2), 3)])
        legs = Layer(mix(_BLACK, (70, 56, 48), blur(floats(limbs / 255), 2) ** 4 / 2), floats(limbs / 255))
        return _stacked(legs, self._body)


def _dome(color: Floats, pits: Floats, x: float, length: float, width: float) -> Layer:
    inside = 1 - ((_X - x) / length) ** 2 - (_Y / width) ** 2
    surface = normals(0.8 * width * np.sqrt(inside.clip(0)) + 0.035 * pits)
    halfway = (LIGHT + floats([0, 0, 1])) / np.linalg.norm(LIGHT + floats([0, 0, 1]))
    gloss = (surface @ halfway).clip(0, 1)
    shaded = color * (0.3 + 0.85 * (surface @ LIGHT).clip(0, 1))[..., None]
    return Layer(mix(shaded, (255, 250, 244), 0.85 * gloss**140 + 0.12 * gloss**14), (inside * width / 3).clip(0, 1))


def _stacked(below: Layer, above: Layer) -> Layer:
    alpha = above.alpha + below.alpha * (1 - above.alpha)
    return Layer(mix(below.color, above.color, above.alpha / np.maximum(alpha, 1e-4)), alpha)


def _limb(canvas: np.ndarray, root: tuple[float, float], side: int, segments: list[tuple[float, float, int]]) -> None:
    x, y = root
    for length, direction, thickness in segments:
        end = x + length * math.cos(direction), y + length * math.sin(direction)
        # Four fractional bits keep slow limbs from jittering.
        start, stop = (
            (round(16 * (_SIZE.width / 2 + along)), round(16 * (_SIZE.height / 2 + side * out)))
            for along, out in ((x, y), end)
        )
        cv2.line(canvas, start, stop, (255,), thickness, cv2.LINE_AA, 4)
        x, y = end
