"""Measurements of one frame and its adjacent flow, from which a cause is told."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from mqc.footage.cuts import mismatch
from mqc.footage.reader import THUMBNAIL
from mqc.imaging.arrays import Floats, Flow, Map, Mask, Picture
from mqc.imaging.flow_field import REFERENCE_AREA, magnitude, resize_flow, warp
from mqc.imaging.geometry import Size, resize
from mqc.score.confidence import confidence

_RESTING = 0.35
_LEAST_SLOPE = 0.7
"""In gray levels a pixel."""
_SAME_WAY = 0.95
"""The cosine between two flows."""


@dataclass(frozen=True, kw_only=True)
class Symptoms:
    """What a cause is told from. Lengths are in pixels at the reference area, and the object is the reference's."""

    difference: float
    """Mean gray levels between the frame and its partner."""
    mismatch: float
    """As the cut detector measures it."""
    area: float
    """The object's share of the picture."""
    visible: float
    """Its area over its area in the frames around."""
    pieces: int
    relative_speed: float
    """Of the flow on the object, against its surroundings."""
    travel: float
    """How far the object's contour moves against its surroundings, whatever the flow says."""
    inconsistent: float
    """The share of the object where the backward flow doesn't undo the forward flow."""
    missed: float
    """The share of the object that the motion map leaves out."""
    missed_at_rest: float
    """The share of the object that is left out, has texture, and moves as its surroundings do."""
    stray: float
    """The share of the motion map that lies away from the object."""
    stray_plain: float
    """The share of that where the picture has too little texture to be matched."""
    stray_parallax: float
    """The share of it that moves the way the camera moves the background, but faster."""
    plain: float
    """The share of the background with too little texture."""
    motion_speed: float
    """Of what the motion map marks, against the object's surroundings."""
    motion_sharpness: float
    """By Σp² / Σp. The map of a flow in which nothing clearly moves is hazy."""

    @property
    def diameter(self) -> float:
        return math.sqrt(self.area * REFERENCE_AREA)


@dataclass(frozen=True, kw_only=True)
class Observation:
    pictures: tuple[Picture, Picture]
    forward: Flow
    backward: Flow
    references: tuple[Map, Map]
    """The frame's and its partner's."""
    motion_map: Map
    usual_area: float


def measure_symptoms(seen: Observation) -> Symptoms:
    grid = Size.of(seen.forward).with_area(REFERENCE_AREA)
    forward, backward = resize_flow(seen.forward, grid), resize_flow(seen.backward, grid)
    subject, later = (resize(reference, grid) > 127 for reference in seen.references)
    surroundings = _grown(subject | later, 40) & ~_grown(subject | later, 14)
    camera = np.median(forward[surroundings] if surroundings.any() else forward.reshape(-1, 2), axis=0)
    relative = magnitude(np.asarray(forward - camera, np.float32))
    # A pixel that stays visible comes back to where it was (Sundaram et al. 2010, with more slack for DIS).
    inconsistent = magnitude(forward + warp(backward, forward)) > 1.5 + 0.1 * relative
    area = float(subject.mean())
    motion = resize(seen.motion_map, grid) / np.float32(max(seen.motion_map.max(), 1))
    missed, stray = subject & (motion < 0.5), (motion > 0.5) & ~_grown(subject, 5)
    plain = _is_plain(resize(seen.pictures[0], grid))
    far = np.median(forward[~stray & ~subject] if (~stray & ~subject).any() else forward.reshape(-1, 2), axis=0)
    return Symptoms(
        difference=float(cv2.absdiff(*seen.pictures).mean()),
        mismatch=mismatch(*(resize(picture, THUMBNAIL) for picture in seen.pictures)),
        area=area,
        visible=area / seen.usual_area if seen.usual_area else 1.0,
        pieces=_pieces(subject),
        relative_speed=float(np.percentile(relative[subject], 60)) if area else 0.0,
        travel=float(np.hypot(*(_center(later) - _center(subject) - camera))) if area and later.any() else 0.0,
        inconsistent=float(inconsistent[subject].mean()) if area else 0.0,
        missed=_share(missed, subject),
        missed_at_rest=_share(missed & ~plain & (relative < _RESTING + 0.1 * np.hypot(*camera)), subject),
        stray=_share(stray, motion > 0.5),
        stray_plain=_share(plain, stray),
        stray_parallax=_share(_is_nearer(forward, far) & ~inconsistent, stray),
        plain=_share(plain, ~subject),
        motion_speed=float(np.median(relative[motion > 0.5])) if motion.any() else 0.0,
        motion_sharpness=float(confidence(seen.motion_map)),
    )


def _is_plain(picture: Picture) -> Mask:
    gray = cv2.GaussianBlur(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32), (0, 0), 1)
    slopes = np.hypot(*np.gradient(gray))
    return np.asarray(cv2.blur(slopes, (9, 9)) < _LEAST_SLOPE, np.bool_)


def _is_nearer(flow: Flow, background: Floats) -> Mask:
    """When a camera travels, near things shift the same way as far ones, and farther."""
    speed = float(np.hypot(*background))
    if speed < _RESTING:
        return np.zeros(flow.shape[:2], np.bool_)
    along = flow @ background / speed
    return np.asarray((along > speed + _RESTING) & (along > _SAME_WAY * magnitude(flow)), np.bool_)


def _share(part: Mask, whole: Mask) -> float:
    return float(part[whole].mean()) if whole.any() else 0.0


def _grown(mask: Mask, pixels: int) -> Mask:
    return np.asarray(cv2.dilate(mask.astype(np.uint8), np.ones((2 * pixels + 1,) * 2, np.uint8)), np.bool_)


def _center(mask: Mask) -> Floats:
    return np.asarray(np.argwhere(mask).mean(0)[::-1], np.float32)


def _pieces(mask: Mask) -> int:
    sizes = cv2.connectedComponentsWithStats(mask.astype(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    return int((sizes > 0.05 * sizes.sum()).sum())
