"""The motion network's samples: flows of real footage and of synthetic scenes, made as analysis makes them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from mqc.flow.dis import OpenCvDis
from mqc.flow.sharpen import Sharpened
from mqc.imaging.arrays import Floats, Flow, Map, Mask, Picture
from mqc.imaging.flow_field import resize_flow
from mqc.imaging.geometry import Box, Size, resize
from mqc.imaging.tensors import to_batch
from mqc.saliency.motion import GRID
from mqc.train.data import TrainingData, box_around, box_beside
from mqc.train.scenery import synthetic_scene
from mqc.train.scenes import CANVAS, Scene, fitted, photograph
from mqc.train.subjects import add_filmed_subject, add_subjects

_REAL_SHARE = 0.22
_REAL_BACKGROUND_SHARE = 0.22
_FILMED_SUBJECT_SHARE = 0.3
# Of the scenes that have one. The best estimators, and repair, come near it.
_TRUE_FLOW_SHARE = 0.25
_HALF_SIZE_SHARE = 0.08
_UNSHARPENED_SHARE = 0.08


def motion_sample(data: TrainingData, random: np.random.Generator) -> tuple[NDArray[Any], ...]:
    """A flow (2, H, W) on the network's grid, and its mask (1, H, W)."""
    scene, real = _scene(data, random)
    if scene.flow is not None and random.random() < _TRUE_FLOW_SHARE:
        flow = np.asarray(cv2.GaussianBlur(scene.flow, (0, 0), random.uniform(0.3, 2)), np.float32)
    else:
        flow = _estimate(photograph(scene, random, clean=real), random)
    return resize_flow(flow, GRID).transpose(2, 0, 1).astype(np.float16), _mask(scene)


def pair_sample(data: TrainingData, random: np.random.Generator) -> tuple[NDArray[Any], ...]:
    """Two frames (3, H, W), and the first one's mask on the network's grid."""
    scene, real = _scene(data, random)
    return *(picture.transpose(2, 0, 1) for picture in photograph(scene, random, clean=real)), _mask(scene)


def _scene(data: TrainingData, random: np.random.Generator) -> tuple[Scene, bool]:
    """A scene, and whether it is real footage."""
    real = bool(data.clips) and (random.random() < _REAL_SHARE or not data.stills)
    return _real_scene(data, random) if real else _staged_scene(data, random), real


def _mask(scene: Scene) -> Map:
    return (resize(scene.mask, GRID)[None] * 255 + 0.5).astype(np.uint8)


@torch.inference_mode()
def _estimate(pictures: Sequence[Picture], random: np.random.Generator) -> Flow:
    size = Size(CANVAS.width // 2, CANVAS.height // 2) if random.random() < _HALF_SIZE_SHARE else CANVAS
    model = OpenCvDis() if random.random() < _UNSHARPENED_SHARE else Sharpened(OpenCvDis())
    first, second = (model.encode(to_batch([resize(picture, size)], torch.device("cpu"))) for picture in pictures)
    return model.estimate(first, second)[0].permute(1, 2, 0).contiguous().numpy()


def _real_scene(data: TrainingData, random: np.random.Generator) -> Scene:
    clip = data.clip(random)
    pictures, masks = clip.read(*clip.choose(random))
    return _cropped(pictures, masks[0], box_around(random, masks[0], 0.5))


def _staged_scene(data: TrainingData, random: np.random.Generator) -> Scene:
    still = partial(data.still, random)

    def subjects(scene: Scene, behind: Floats, pace: float) -> None:
        if data.clips and random.random() < _FILMED_SUBJECT_SHARE:
            clip = data.clip(random)
            pictures, masks = clip.read(*clip.choose(random))
            if len(masks) == 2 and all(mask.any() for mask in masks):
                add_filmed_subject(scene, random, (pictures, masks), behind, pace)
                return
        add_subjects(scene, random, still, behind, pace)

    if data.clips and random.random() < _REAL_BACKGROUND_SHARE / (1 - _REAL_SHARE):
        # Part of a real pair without its object: true parallax, water and blur to set a subject against.
        clip = data.clip(random)
        pictures, masks = clip.read(*clip.choose(random))
        if box := box_beside(random, np.logical_or.reduce(masks)):
            scene = _cropped(pictures, masks[0], box)
            small = (np.ascontiguousarray(frame[::4, ::4, 1]) for frame in (scene.first, scene.second))
            shift = 4 * np.array(cv2.phaseCorrelate(*small)[0], np.float32).clip(-10, 10)
            pace = random.uniform(0.5, 3) + 0.4 * float(np.hypot(*shift))
            subjects(scene, np.broadcast_to(shift, (*CANVAS.shape, 2)), pace)
            return scene
    return synthetic_scene(random, still, subjects)


def _cropped(pictures: Sequence[Picture], mask: Mask, box: Box) -> Scene:
    first, second = (fitted(picture[box.slices]) for picture in pictures)
    return Scene(first, second, resize(mask[box.slices].astype(np.float32), CANVAS), None)
