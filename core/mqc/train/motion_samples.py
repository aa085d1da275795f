"""The motion network's samples: flows of real footage and of synthetic scenes, made as analysis makes them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mqc.flow import background
from mqc.flow.denoise import denoise
from mqc.flow.dis import OpenCvDis
from mqc.flow.sharpen import Sharpened
from mqc.imaging.arrays import Floats, Flow, Map, Mask, Picture
from mqc.imaging.flow_field import resize_flow
from mqc.imaging.geometry import Box, Size, resize
from mqc.imaging.tensors import rescale_flows, to_batch
from mqc.repair.compose import repair_flows
from mqc.saliency.motion import GRID
from mqc.train.crowd import add_crowd
from mqc.train.data import TrainingData, box_around, box_beside
from mqc.train.overlays import add_overlay
from mqc.train.scenery import synthetic_scene
from mqc.train.scenes import CANVAS, Scene, fitted, photograph
from mqc.train.subjects import add_filmed_subject, add_subjects

_REAL_SHARE = 0.24
_REAL_BACKGROUND_SHARE = 0.16
_CROWD_SHARE = 0.5
_OVERLAY_SHARE = 0.3
_FILMED_SUBJECT_SHARE = 0.3
# Of the scenes that have one. The best estimators, and repair, come near it.
_TRUE_FLOW_SHARE = 0.1
_HALF_SIZE_SHARE = 0.04
_UNSHARPENED_SHARE = 0.05
_REPAIRED_SHARE = 0.25


def motion_sample(data: TrainingData, random: np.random.Generator) -> tuple[NDArray[Any], ...]:
    """A flow (2, H, W) on the network's grid, and its mask (1, H, W)."""
    scene, real = _scene(data, random)
    if scene.flow is not None and random.random() < _TRUE_FLOW_SHARE:
        flow = np.asarray(cv2.GaussianBlur(scene.flow, (0, 0), random.uniform(0.3, 2)), np.float32)
    else:
        flow = _estimate(photograph((scene.first, scene.second), random, clean=real), scene.mask, random)
    return resize_flow(flow, GRID).transpose(2, 0, 1).astype(np.float16), _mask(scene)


def pair_sample(data: TrainingData, random: np.random.Generator) -> tuple[NDArray[Any], ...]:
    """Two frames (3, H, W), and the first one's mask on the network's grid."""
    scene, real = _scene(data, random)
    pictures = photograph((scene.first, scene.second), random, clean=real)
    return *(picture.transpose(2, 0, 1) for picture in pictures), _mask(scene)


def _scene(data: TrainingData, random: np.random.Generator) -> tuple[Scene, bool]:
    """A scene, and whether it is real footage."""
    real = bool(data.clips) and (random.random() < _REAL_SHARE or not data.stills)
    scene = _real_scene(data, random) if real else _staged_scene(data, random)
    for _ in range(random.integers(1, 3) if random.random() < _OVERLAY_SHARE else 0):
        add_overlay(scene, random)
    return scene, real


def _mask(scene: Scene) -> Map:
    return (resize(scene.mask, GRID)[None] * 255 + 0.5).astype(np.uint8)


@torch.inference_mode()
def _estimate(pictures: Sequence[Picture], mask: Floats, random: np.random.Generator) -> Flow:
    size = Size(CANVAS.width // 2, CANVAS.height // 2) if random.random() < _HALF_SIZE_SHARE else CANVAS
    model = OpenCvDis() if random.random() < _UNSHARPENED_SHARE else Sharpened(OpenCvDis())
    first, second = (model.encode(_batch(resize(picture, size))) for picture in pictures)
    flows = model.estimate(first, second)
    if random.random() < _REPAIRED_SHARE:
        flows = _repaired(pictures, rescale_flows(flows, CANVAS.shape), mask, random)
    return flows[0].permute(1, 2, 0).contiguous().numpy()


def _repaired(pictures: Sequence[Picture], flows: Tensor, mask: Floats, random: np.random.Generator) -> Tensor:
    """Denoised, and mostly repaired too. The true mask, blurred, stands in for the maps that guide those steps."""

    def rough(blur: float) -> Tensor:
        return torch.from_numpy(cv2.convertScaleAbs(cv2.GaussianBlur(mask, (0, 0), blur), alpha=255))[None]

    first, second = map(_batch, pictures)
    motion_maps, differences = rough(random.uniform(1, 5)), cv2.absdiff(*map(background.small_gray, pictures))
    deviations = cv2.convertScaleAbs(cv2.blur(differences, (3, 3)), alpha=2 * background.STEPS_A_GRAY_LEVEL)
    flows = denoise(first, second, flows, motion_maps, torch.from_numpy(deviations)[None])
    return repair_flows(first, second, flows, rough(1), motion_maps) if random.random() < 0.6 else flows


def _batch(picture: Picture) -> Tensor:
    return to_batch([picture], torch.device("cpu"))


def _real_scene(data: TrainingData, random: np.random.Generator) -> Scene:
    clip = data.clip(random)
    pictures, masks = clip.read(*clip.choose(random))
    return _cropped(pictures, masks[0], box_around(random, masks[0], 0.5))


def _staged_scene(data: TrainingData, random: np.random.Generator) -> Scene:
    still, crowded = partial(data.still, random), random.random() < _CROWD_SHARE

    def subjects(scene: Scene, behind: Floats, pace: float) -> None:
        if crowded:
            add_crowd(scene, random, still, behind, pace)
            return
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
    return synthetic_scene(random, still, subjects, camera_moves=random.random() < (0.35 if crowded else 0.75))


def _cropped(pictures: Sequence[Picture], mask: Mask, box: Box) -> Scene:
    first, second = (fitted(picture[box.slices]) for picture in pictures)
    return Scene(first, second, resize(mask[box.slices].astype(np.float32), CANVAS), None)
