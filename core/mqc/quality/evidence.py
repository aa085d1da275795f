"""What the quality model is shown: one motion map, and all else that says where its frame's objects are."""

from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from mqc.imaging.arrays import Flow, Map
from mqc.imaging.flow_field import magnitude, resize_flow, warp
from mqc.imaging.geometry import Size, resize
from mqc.objects.scenery import background_velocity

AREA = 192 * 112
JUDGED, REFERENCE, ADJACENT, DEVIATION = 0, 2, 3, 4
BEFORE, AFTER = slice(5, 7), slice(7, 9)
MATCH_ERRORS = slice(13, 15), slice(16, 18)
"""The adjacent flow's, and the judged flow's."""
CHANNELS = 18
NO_OBJECT = 64
"""An expected mask that stays under this shows none. The heads haven't learned that a blank map is then right."""
UNKNOWN = 255
"""A deviation, where the background can't be modeled."""
_SLOW, _FAINT = 0.05, 2
"""The least that is told apart, in pixels of the grid and in gray levels."""

Evidence = NDArray[np.uint8]
"""(CHANNELS, H, W)."""


def grid_of(size: Size) -> Size:
    return size.with_area(AREA, multiple=8, min_side=32)


class Sight(NamedTuple):
    """What the analysis found on one frame, on the grid."""

    reference: Map
    motion: Map
    velocity: Flow
    """This and the motion map are the adjacent flow's."""
    gray: Map

    @classmethod
    def of(cls, reference: Map, motion: Map, flow: Flow, gray: Map, offset: int) -> "Sight":
        grid = grid_of(Size.of(reference))
        velocity = resize_flow(flow, grid) * np.float32(offset)
        return cls(resize(reference, grid), resize(motion, grid), velocity, resize(gray, grid))


def frame_evidence(own: Sight, before: Sight, after: Sight, deviation: Map | None) -> Evidence:
    """The channels that all of a frame's maps share. The neighbors' maps are carried along the flow."""
    grid, velocity = Size.of(own.motion), own.velocity
    carried = [
        warp(each, np.float32(step * (other is not own)) * velocity)
        for other, step in ((before, -1), (after, 1))
        for each in other[:2]
    ]
    changes = np.full(grid.shape, UNKNOWN, np.uint8) if deviation is None else resize(deviation, grid)
    speeds = (_speed_levels(each) for each in (velocity, velocity - warp(after.velocity, velocity)))
    edges = _gray_levels(cv2.morphologyEx(own.gray, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)))
    partner, step = (before, -1) if after is own else (after, 1)
    matched = _match(own.gray, partner.gray, velocity * np.float32(step))
    return np.stack([own.reference, own.motion, changes, *carried, *speeds, edges, *matched])


class Judged(NamedTuple):
    motion_map: Map
    flow: Flow
    partner: Map
    """The frame that the flow leads to, in gray."""
    repaired: bool


def with_judged(shared: Evidence, gray: Map, judged: Judged) -> Evidence:
    """A repaired map has seen the reference, so the model is told not to count their agreement twice."""
    grid = Size.of(gray)
    motion_map = stretched(resize(judged.motion_map, grid))
    matched = _match(gray, resize(judged.partner, grid), resize_flow(judged.flow, grid))
    return np.concatenate([[motion_map, np.full_like(gray, 255 * judged.repaired)], shared, matched])


def stretched(saliency: Map) -> Map:
    """As an export writes it, and the S-measure takes it."""
    return np.asarray(cv2.normalize(saliency, saliency.copy(), 0, 255, cv2.NORM_MINMAX), np.uint8)


def _match(gray: Map, partner: Map, flow: Flow) -> list[Map]:
    """The flow's speed against the background, and its error, and that of the background's motion."""
    behind = np.zeros_like(flow) + background_velocity(flow)
    errors = (_gray_levels(cv2.absdiff(gray, warp(partner, each))) for each in (flow, behind))
    return [_speed_levels(flow - behind), *errors]


def _speed_levels(flow: Flow) -> Map:
    return np.asarray(cv2.convertScaleAbs(np.log1p(magnitude(flow) / _SLOW), alpha=40), np.uint8)


def _gray_levels(differences: MatLike) -> Map:
    return np.asarray(cv2.convertScaleAbs(np.log1p(differences / np.float32(_FAINT)), alpha=55), np.uint8)
