"""The static world of a synthetic scene, as a moving camera sees it: near things shift more than far ones."""

import cv2
import numpy as np

from mqc.imaging.arrays import Floats
from mqc.imaging.geometry import Size
from mqc.train.restless import add_rain, restless_flow, shimmer
from mqc.train.scenes import (
    CANVAS,
    PIXELS,
    Scene,
    Still,
    Subjects,
    X,
    Y,
    affine_flow,
    fitted,
    floats,
    log_uniform,
    pulled,
    smooth_noise,
)

_MIDDLE = (CANVAS.width / 2, CANVAS.height / 2)


def synthetic_scene(random: np.random.Generator, still: Still, subjects: Subjects, *, camera_moves: bool) -> Scene:
    pace = log_uniform(random, 0.3, 20) if random.random() < 0.3 else log_uniform(random, 1.2, 10)
    turning = affine_flow(random, pace, 0.003 * pace, _MIDDLE) * (1.0 if camera_moves else random.choice([0, 0, 0.02]))
    travels = camera_moves and random.random() < 0.7
    parallax = _parallax(random, pace) * travels
    horizon = random.uniform(-0.4, 0.7) * CANVAS.height
    nearness = _inverse_depth(random, horizon)
    flow = turning + nearness[..., None] * parallax
    backdrop = _backdrop(random, still, horizon)
    restless = _water(random, horizon) if random.random() < 0.35 else None
    if restless is not None:
        flow += restless * restless_flow(random, pace)
    scene = Scene(pulled(backdrop, flow), backdrop, np.zeros(CANVAS.shape, np.float32), flow.copy())
    if restless is not None and random.random() < 0.7:
        shimmer(scene, random, restless)
    if travels and random.random() < 0.3:  # A wall or a tree, nearer than the rest.
        side = np.abs(X / CANVAS.width - 0.5) * 4 + 0.6 * smooth_noise(random, 4) > random.uniform(1.2, 2)
        scene.add(fitted(still()[0]), floats(side), flow + parallax * random.uniform(0.3, 1), label=0)
    if travels and random.random() < 0.4:
        texture = fitted(still()[0])
        for foot in sorted(random.uniform(max(horizon, 0.3 * CANVAS.height), CANVAS.height, random.integers(1, 4))):
            x = random.uniform(0, CANVAS.width)
            standing = turning + parallax * nearness[int(foot), int(x)]
            scene.add(texture, _mound(random, x, foot), standing, label=0)
    subjects(scene, flow, pace)
    if random.random() < 0.08:
        add_rain(scene, random)
    if random.random() < 0.3:
        outline = _posts(random) if random.random() < 0.5 else _foliage(random)
        scene.add(fitted(still()[0]), outline, turning + parallax * random.uniform(1.5, 3.5), label=0)
    return scene


def _parallax(random: np.random.Generator, pace: float) -> Floats:
    """The flow, at an inverse depth of 1, of a camera that travels sideways and at times forward."""
    forward = random.normal(0, 0.008 * pace) * (random.random() < 0.4)
    sideways = random.normal(0, [pace, 0.3 * pace])
    return floats((PIXELS - floats(_MIDDLE)) * forward + floats(sideways))


def _inverse_depth(random: np.random.Generator, horizon: float) -> Floats:
    """A tilted ground plane, which is sometimes rugged."""
    below = np.maximum(Y - horizon + random.normal(0, 0.15) * (X - _MIDDLE[0]), 0) / CANVAS.height
    relief = random.uniform(0, 0.2) * smooth_noise(random, int(random.integers(8, 24))) * (random.random() < 0.35)
    return floats(below * (random.uniform(0, 2.5) + relief) + 0.15 * smooth_noise(random, 4))


def _backdrop(random: np.random.Generator, still: Still, horizon: float) -> Floats:
    """Portraits have blurred backgrounds, so most get the fine detail that video scenery has. Some get none."""
    detail = np.tile(fitted(still()[0], Size(200, 130)), (3, 3, 1))[: CANVAS.height, : CANVAS.width]
    share = np.float32(random.uniform(0.15, 0.5) * (random.random() < 0.75))
    backdrop = floats((1 - share) * fitted(still()[0]) + share * detail)
    if random.random() < 0.15:  # Haze, foam or snow, with nothing sharp in it.
        soft = floats(cv2.GaussianBlur(backdrop, (0, 0), log_uniform(random, 1.5, 6)))
        return floats(soft.mean() + (soft - soft.mean()) * log_uniform(random, 0.15, 0.8))
    if random.random() < 0.35:  # Sky, a road or a wall, on which an estimator can only guess.
        edge = Y - max(horizon, 0.3 * CANVAS.height) + 20 * smooth_noise(random, 8)
        plain = (edge < 0, edge > 0, np.ones(CANVAS.shape, bool))[random.choice(3, p=[0.5, 0.25, 0.25])]
        shading = cv2.resize(cv2.resize(backdrop, (3, 2), interpolation=cv2.INTER_AREA), CANVAS)
        backdrop += floats(plain)[..., None] * np.float32(random.uniform(0.9, 1)) * (shading - backdrop)
    return backdrop


def _water(random: np.random.Generator, horizon: float) -> Floats:
    """(H, W, 1): how much each pixel ripples, as waves below the horizon or as patches of leaves."""
    below = (Y - horizon) / CANVAS.height * log_uniform(random, 1.5, 12)
    amount = below if random.random() < 0.6 else smooth_noise(random, 3) * log_uniform(random, 1, 4)
    return floats(np.clip(amount, 0, 1)[..., None])


def _mound(random: np.random.Generator, x: float, foot: float) -> Floats:
    """A rock, a bush or a parked thing. It stands on the ground, and so moves as the ground at its foot does."""
    width, height = log_uniform(random, 15, 110), log_uniform(random, 20, 160)
    power = random.choice([2, 6])
    distance = np.abs((X - x) / width) ** power + np.abs((Y - foot) / height) ** power
    return floats((distance + random.uniform(0, 0.3) * smooth_noise(random, 24) < 1) & (foot > Y))


def _foliage(random: np.random.Generator) -> Floats:
    """Near leaves, which reach in from an edge of the picture."""
    across, down = random.normal(0, 1, 2)
    outward = ((X / CANVAS.width - 0.5) * across + (Y / CANVAS.height - 0.5) * down) * 2 / np.hypot(across, down)
    ragged = 0.25 * smooth_noise(random, 6) + random.uniform(0.05, 0.3) * smooth_noise(random, 32)
    return floats(np.clip((outward + ragged - random.uniform(0.4, 0.9)) * random.uniform(8, 40), 0, 1))


def _posts(random: np.random.Generator) -> Floats:
    alpha = np.zeros(CANVAS.shape, np.float32)
    for x in random.uniform(0, CANVAS.width, random.integers(1, 4)):
        ends = (int(x), -20), (int(x + random.normal(0, 25)), CANVAS.height + 20)
        cv2.line(alpha, *ends, (1.0,), int(log_uniform(random, 3, 40)))
    return alpha
