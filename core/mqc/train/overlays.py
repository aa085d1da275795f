"""What is burnt into a synthetic scene's pictures: watermarks, logos and clocks. They stay put as the camera moves."""

import string

import cv2
import numpy as np

from mqc.imaging.arrays import Floats
from mqc.train.scenes import CANVAS, Scene, floats, log_uniform

_FONTS = (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_COMPLEX, cv2.FONT_HERSHEY_TRIPLEX)


def add_overlay(scene: Scene, random: np.random.Generator) -> None:
    translucent = random.random() < 0.45
    opacity = random.uniform(0.12, 0.6) if translucent else 1
    alphas = _lettering(random, large=translucent) if random.random() < 0.8 else [_logo(random)] * 2
    if not translucent and random.random() < 0.5:
        rim = np.ones((int(random.choice([3, 5, 15])),) * 2, np.uint8)
        _lay(scene, [floats(cv2.dilate(alpha, rim)) for alpha in alphas], random.uniform(0, 40), 1)
    _lay(scene, alphas, random.choice([255, 255, 200, 20]) if translucent else random.uniform(190, 255), opacity)


def _lay(scene: Scene, alphas: list[Floats], brightness: float, opacity: float) -> None:
    for frame, alpha in zip((scene.first, scene.second), alphas, strict=True):
        frame += alpha[..., None] * np.float32(opacity) * (np.float32(brightness) - frame)
    if scene.flow is not None:
        scene.flow *= 1 - floats(cv2.dilate(alphas[0], np.ones((5, 5), np.uint8)))[..., None]


def _place(random: np.random.Generator) -> Floats:
    """From 0 to 1 across the picture: near a corner, or anywhere."""
    return floats(random.beta(0.25, 0.25, 2) if random.random() < 0.55 else random.beta(2, 2, 2))


def _lettering(random: np.random.Generator, *, large: bool) -> list[Floats]:
    """As each frame shows it. A clock's last digits change."""
    is_clock = not large and random.random() < 0.35
    letters = list(string.digits + ":" if is_clock else string.ascii_lowercase + string.ascii_uppercase + "  ")
    text = "".join(random.choice(letters, random.integers(4, 18)))
    later = text[:-2] + "".join(random.choice(letters, 2)) if is_clock else text
    font, scale = _FONTS[random.integers(len(_FONTS))], log_uniform(random, *((0.6, 2) if large else (0.35, 1)))
    thickness = max(round(scale * random.uniform(1.2, 3)), 1)
    (width, height), _ = cv2.getTextSize(text, font, scale, thickness)
    left, top = 8 + _place(random) * np.subtract(CANVAS, (width + 16, height + 16))
    blank, start = np.zeros(CANVAS.shape, np.uint8), (int(left), int(top) + height)
    drawn = (
        cv2.putText(blank.copy(), each, start, font, scale, (255,), thickness, cv2.LINE_AA) for each in (text, later)
    )
    return [floats(each / 255) for each in drawn]


def _logo(random: np.random.Generator) -> Floats:
    radius = log_uniform(random, 8, 30)
    middle = radius + 6 + _place(random) * np.subtract(CANVAS, 2 * radius + 12)
    alpha = np.zeros(CANVAS.shape, np.float32)
    if random.random() < 0.5:
        cv2.circle(alpha, middle.astype(int).tolist(), int(radius), (1.0,), 2)
    else:
        cv2.rectangle(alpha, (middle - radius).astype(int).tolist(), (middle + radius).astype(int).tolist(), (1.0,), 2)
    strokes = (middle + random.uniform(-0.7, 0.7, (6, 2)) * radius).astype(np.int32)
    return floats(cv2.polylines(alpha, [strokes], False, (1.0,), int(radius / 8) + 1))
