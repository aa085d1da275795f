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


@dataclass(frozen=True, kw_only=True)
class Symptoms:
    """Lengths are in pixels at the reference area, and the object is whatever the reference shows."""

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
    """How far the object's outline moves against its surroundings, whatever the flow says."""
    inconsistent: float
    """The share of the object where the backward flow doesn't undo the forward flow."""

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
    return Symptoms(
        difference=float(cv2.absdiff(*seen.pictures).mean()),
        mismatch=mismatch(*(resize(picture, THUMBNAIL) for picture in seen.pictures)),
        area=area,
        visible=area / seen.usual_area if seen.usual_area else 1.0,
        pieces=_pieces(subject),
        relative_speed=float(np.percentile(relative[subject], 60)) if area else 0.0,
        travel=float(np.hypot(*(_center(later) - _center(subject) - camera))) if area and later.any() else 0.0,
        inconsistent=float(inconsistent[subject].mean()) if area else 0.0,
    )


def _grown(mask: Mask, pixels: int) -> Mask:
    return np.asarray(cv2.dilate(mask.astype(np.uint8), np.ones((2 * pixels + 1,) * 2, np.uint8)), np.bool_)


def _center(mask: Mask) -> Floats:
    return np.asarray(np.argwhere(mask).mean(0)[::-1], np.float32)


def _pieces(mask: Mask) -> int:
    sizes = cv2.connectedComponentsWithStats(mask.astype(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    return int((sizes > 0.05 * sizes.sum()).sum())
