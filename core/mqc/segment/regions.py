"""Step 1: the regions of a frame that may be objects, from its color map and its motion map."""

from dataclasses import dataclass
from enum import Enum, auto

import cv2
import numpy as np

from mqc.imaging.arrays import Map, Mask
from mqc.segment.cues import Cues

MOVES = 0.5
"""A region with more motion than this moves."""
_MOST_OF_A_KIND = 3
_LEAST_PIXELS = 6
_LEAST_SHARE = 0.05
_LEAST_AGREEMENT = 0.1
_SURE_MOTION, _SURE_COLOR = 0.8, 0.92
_SLACK = 4
_MINOR_MOTION = 0.25
_MINOR_DISCOUNT = 10


class RegionKind(Enum):
    AGREED = auto()
    """Both maps mark it."""
    MOVING = auto()
    """It moves, in a frame where the color map marks nothing that does."""
    STILL = auto()
    """The color map marks it, and something else moves."""


@dataclass(frozen=True)
class Region:
    kind: RegionKind
    mask: Mask
    motion: float
    """Its mean motion saliency, 0…1."""


def find_regions(cues: Cues) -> list[Region]:
    """There are none where nothing moves: an object at rest can't be told from a bystander."""
    color, moving = cues.color > 127, cues.motion > 127
    agreed, sure_of_motion = color & moving, is_sure(cues.motion)
    # In a scene without an object, both models still mark something, but vaguely.
    if agreed.sum() > _LEAST_AGREEMENT * moving.sum() and (sure_of_motion or is_sure(cues.color, _SURE_COLOR)):
        pieces = [(RegionKind.AGREED, piece) for piece in _pieces(agreed)]
    else:
        pieces = [(RegionKind.MOVING, piece) for piece in _pieces(moving) if sure_of_motion]
    least = _LEAST_SHARE * sum(piece.sum() for _, piece in pieces)
    pieces += [
        (RegionKind.STILL, piece) for piece in _pieces(color & ~widened(moving)) if least and piece.sum() > least
    ]
    total = cues.motion[moving].sum()

    def motion(kind: RegionKind, piece: Mask) -> float:
        minor = kind == RegionKind.MOVING and cues.motion[piece].sum() < _MINOR_MOTION * total
        return float(cues.motion[piece].mean()) / 255 / (_MINOR_DISCOUNT if minor else 1)

    return [Region(kind, piece, motion(kind, piece)) for kind, piece in pieces]


def background(cues: Cues) -> Mask:
    return ~widened(np.maximum(cues.color, cues.motion) > 127)


def widened(mask: Mask) -> Mask:
    """By as much as the two maps' contours differ."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * _SLACK + 1,) * 2)
    return cv2.dilate(mask.view(np.uint8), disc) > 0


def is_sure(saliency: Map, level: float = _SURE_MOTION) -> bool:
    """Whether it marks anything, and what it marks is that bright on average."""
    marked = saliency[saliency > 127]
    return bool(marked.size and marked.mean() >= 255 * level)


def _pieces(mask: Mask) -> list[Mask]:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    largest = np.argsort(-areas)[:_MOST_OF_A_KIND]
    return [labels == index + 1 for index in largest if areas[index] >= max(_LEAST_PIXELS, _LEAST_SHARE * areas.max())]
