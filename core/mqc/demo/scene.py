"""Putting the subject, the ground and the camera together."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mqc.demo import scenery
from mqc.demo.ladybird import Ladybird
from mqc.demo.paint import floats
from mqc.imaging.arrays import Mask, Picture
from mqc.imaging.geometry import Size

FRAME = Size(640, 360)
_GROUND = Size(960, 420)


@dataclass(frozen=True)
class Pose:
    """Where the ladybird is, in the ground's pixels."""

    x: float
    y: float
    degrees: float = 0
    scale: float = 0.8


class DemoScene:
    def __init__(self, seed: int, *, branch_at: float | None = None, branch_thickness: float = 46) -> None:
        self._random = np.random.default_rng(seed)
        self._ground = scenery.ground(self._random, _GROUND)
        self._ladybird = Ladybird(self._random)
        self._branch = scenery.branch(self._random, 2 * FRAME.height, branch_thickness)
        self._branch_at = branch_at

    def render(self, subject: Pose, camera: tuple[float, float], others: Sequence[Pose] = ()) -> tuple[Picture, Mask]:
        """A frame whose top left corner is at `camera`, and the subject's mask."""
        left, top = camera
        shift = floats([[1, 0, -left], [0, 1, -top]])
        picture = floats(cv2.warpAffine(self._ground, shift, FRAME, borderMode=cv2.BORDER_REFLECT))
        for pose in (*others, subject):
            body = self._ladybird.posed(pose.x / pose.scale / 9)
            layer = body.placed(FRAME, pose.x - left, pose.y - top, degrees=pose.degrees, scale=pose.scale)
            picture = layer.over(picture, elevation=max(1, round(7 * pose.scale)))
        visible = layer.alpha
        if self._branch_at is not None:
            layer = self._branch.placed(FRAME, self._branch_at - left, _GROUND.height / 2 - top, degrees=12)
            picture = layer.over(picture, elevation=12)
            visible = visible * (1 - layer.alpha)
        grain = self._random.standard_normal((*FRAME.shape, 1), np.float32)
        return (picture + grain).clip(0, 255).astype(np.uint8), visible > 0.5
