"""The color decoder's samples: random views of still images and of video frames."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mqc.imaging.arrays import Floats, Picture
from mqc.imaging.geometry import Size, resize
from mqc.train.data import TrainingData, box_around, box_beside

VIEW = Size(364, 238)
_FRAME_SHARE = 0.25
_PASTED_SHARE = 0.15


def color_sample(data: TrainingData, random: np.random.Generator) -> tuple[NDArray[Any], ...]:
    """A picture (3, H, W) and its mask (1, H, W)."""
    picture, mask = _view(data, random)
    if random.random() < 0.5:
        picture, mask = picture[:, ::-1], mask[:, ::-1]
    return _degraded(np.ascontiguousarray(picture), random).transpose(2, 0, 1), (mask[None] * 255 + 0.5).astype(
        np.uint8
    )


def _view(data: TrainingData, random: np.random.Generator) -> tuple[Picture, Floats]:
    kind = random.random()
    if data.clips and (kind < _FRAME_SHARE + _PASTED_SHARE or not data.stills):
        clip = data.clip(random)
        (picture,), (mask,) = clip.read(clip.choose(random)[0])
        if data.stills and kind > _FRAME_SHARE and (box := box_beside(random, mask)):
            return _with_small_object(resize(picture[box.slices], VIEW), data, random)
        box = box_around(random, mask, 0.45)
    else:
        picture, mask = data.still(random)
        box = box_around(random, mask, 0.65)
    return resize(picture[box.slices], VIEW), resize(mask[box.slices].astype(np.float32), VIEW)


def _with_small_object(scenery: Picture, data: TrainingData, random: np.random.Generator) -> tuple[Picture, Floats]:
    """Still images are close-ups, and a video's subject is often far away."""
    picture, mask = data.still(random)
    wanted = VIEW.area * np.exp(random.uniform(np.log(0.002), np.log(0.06)))
    size = Size.of(mask).with_area(mask.size * min(wanted / max(int(mask.sum()), 1), 1), min_side=4)
    placement = cv2.getRotationMatrix2D((size.width / 2, size.height / 2), random.normal(0, 20), 1)
    placement[:, 2] += random.uniform(0.15, 0.85, 2) * VIEW - np.array(size) / 2
    alpha = np.asarray(cv2.warpAffine(resize(mask.astype(np.float32), size), placement, VIEW), np.float32)
    texture = cv2.warpAffine(resize(picture, size), placement, VIEW, borderMode=cv2.BORDER_REFLECT)
    return np.asarray(cv2.blendLinear(texture, scenery, alpha, 1 - alpha), np.uint8), alpha


def _degraded(picture: Picture, random: np.random.Generator) -> Picture:
    """Other light, and sometimes the motion blur and compression of video."""
    curves = (np.arange(256)[:, None] / 255) ** np.exp(random.normal(0, 0.15)) * random.normal(1, 0.04, 3)
    changed = cv2.LUT(picture, (curves * random.uniform(215, 265)).clip(0, 255).astype(np.uint8)[None])
    if random.random() < 0.2:
        changed = cv2.blur(changed, (int(random.choice([3, 5])), int(random.choice([1, 3]))))
    if random.random() < 0.2:
        compressed = cv2.imencode(".jpg", changed, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(30, 80))])[1]
        changed = np.asarray(cv2.imdecode(compressed, cv2.IMREAD_COLOR))
    return np.asarray(changed, np.uint8)
