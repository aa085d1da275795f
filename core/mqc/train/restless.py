"""What moves in a synthetic scene and is no object: water, leaves and rain."""

import cv2
import numpy as np

from mqc.imaging.arrays import Floats
from mqc.train.scenes import CANVAS, Scene, floats, log_uniform, smooth_flow, smooth_noise


def restless_flow(random: np.random.Generator, pace: float) -> Floats:
    """Ripples or swaying leaves, and at times long waves that all run one way."""
    flattened = random.choice([1, 2, 4])
    flow = smooth_flow(random, int(random.integers(6, 40)), flattened=flattened) * log_uniform(random, 0.05, 0.6)
    if random.random() < 0.4:
        crests = np.maximum(smooth_noise(random, int(random.integers(2, 6)), flattened=6) + 0.3, 0)
        flow += crests[..., None] * random.normal(0, 0.4, 2)
    return floats(flow * pace)


def shimmer(scene: Scene, random: np.random.Generator, amount: Floats) -> None:
    """Glints and foam, which have no match in the other frame. `amount` is (H, W, 1)."""
    cells, strength = int(log_uniform(random, 12, 200)), log_uniform(random, 1, 20)
    flattened, sparse = random.choice([1, 2.5]), random.random() < 0.3
    for frame in (scene.first, scene.second):
        glints = smooth_noise(random, cells, flattened=flattened)
        frame += amount * strength * (6 * np.maximum(glints - 1.3, 0) if sparse else glints)[..., None]


def add_rain(scene: Scene, random: np.random.Generator) -> None:
    """Streaks of rain, or flakes of snow."""
    drops = random.uniform(0, CANVAS, (int(log_uniform(random, 60, 900)), 2))
    fall = np.array([random.normal(0, 0.3), 1]) * log_uniform(random, 2, 60)
    steps = fall * random.uniform(0.5, 1.5, (len(drops), 1))
    strength, width = random.uniform(0.15, 0.7), int(random.integers(1, 3))
    for frame, places in ((scene.first, drops), (scene.second, drops + steps)):
        streaks = list(np.stack([places, places + 0.3 * steps], 1).astype(np.int32))
        alpha = cv2.polylines(np.zeros(CANVAS.shape, np.float32), streaks, False, (strength,), width)
        frame += floats(cv2.blur(alpha, (2, 2)))[..., None] * (240 - frame)
