"""Measurements of one flow, of the frames around it, and of each place where its motion map seems wrong."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cached_property
from itertools import pairwise, takewhile
from typing import Any

import cv2
import numpy as np

from mqc.diagnosis.regions import Excess, Outline, excess_of, grown, outline_of
from mqc.footage.cuts import mismatch
from mqc.footage.reader import THUMBNAIL
from mqc.imaging.arrays import Floats, Flow, Map, Mask
from mqc.imaging.flow_field import REFERENCE_AREA, magnitude, resize_flow, warp
from mqc.imaging.geometry import Size, resize
from mqc.imaging.regions import nearest_labels, pieces_of
from mqc.quality.evidence import stretched

CONTEXT = 6
"""So many frames on each side show what is usual."""
_RESTING = 0.35
_LEAST_SLOPE = 1.0
"""In gray levels a pixel."""
_SAME_WAY = 0.95
"""The cosine between two flows."""
_LULL = 0.5
_NEAR = 4
_LEAST_APART = 0.15


class Disagreement(StrEnum):
    MISSED = auto()
    """An object is expected, and the motion map leaves it out."""
    STRAY = auto()
    """The motion map marks what is expected to be none."""
    FALSE_REFERENCE = auto()
    """Only the reference marks it."""
    LACKING_REFERENCE = auto()
    """All but the reference do."""
    SCENERY = auto()
    """The adjacent flow's map marks it, and it moves as near things do when a camera passes them."""


@dataclass(frozen=True, kw_only=True)
class Region:
    """Lengths are in pixels at the reference area, as they are below."""

    disagreement: str
    outline: Outline
    share: float
    """Of all that is marked."""
    object_size: float
    """Of the nearest object."""
    near: float
    """The share of it that lies at an object's edge."""
    speed: float
    """Against the background."""
    speed_in_picture: float
    change: float
    """How much its pixels change once the camera's motion is taken out, in pixels of shift."""
    plain: float
    """The share of it with too little texture to be matched."""
    nearer: float
    """The share of it that moves the way the camera moves the background, but faster."""


@dataclass(frozen=True, kw_only=True)
class Symptoms:
    """The objects are those that the quality model expects."""

    difference: float
    """Mean gray levels between the frame and its neighbor, whichever flow is judged."""
    usual_difference: float
    """The same, for neighbors in the frames around."""
    lull: int
    """How many frames in a row, round this one, differ far less than is usual."""
    mismatch: float
    """As the cut detector measures it."""
    sharpness: float
    """Of the softer of the two frames, over what is usual."""
    camera_speed: float
    object_speed: float
    """A frame, against the background, by the flow or by the reference's contour, whichever says more."""
    object_size: float
    object_change: float
    """As a region's, but for one frame."""
    visible: float
    """The area that the reference, the adjacent flow and the expected mask agree on, over what is usual."""
    gap: float
    """The share of the objects' hull that lies between their pieces."""
    regions: Sequence[Region]

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Symptoms":
        return cls(**{**stored, "regions": [Region(**each) for each in stored["regions"]]})


@dataclass(frozen=True, kw_only=True)
class Observation:
    frame: int
    partner: int
    neighbor: int
    """The adjacent flow's partner."""
    grays: Mapping[int, Map]
    """Of these and the frames around, small."""
    flow: Flow
    motion_map: Map
    adjacent_map: Map
    """Unrepaired. The models that judge a flow are shown this one too."""
    expected: Map
    references: tuple[Map, Map]
    """The frame's and its partner's."""
    agreed_areas: Mapping[int, float]
    """Of the frames around: the share of the picture that the reference and the adjacent flow both mark."""


class Measurer:
    def __init__(self, seen: Observation) -> None:
        self._seen, self._gray, self._partner = seen, seen.grays[seen.frame], seen.grays[seen.partner]
        grid = Size.of(self._gray)
        self._unit = math.sqrt(REFERENCE_AREA / grid.area)
        self._flow, self._expected = resize_flow(seen.flow, grid), resize(seen.expected, grid)
        self._motion = stretched(resize(seen.motion_map, grid))
        self._reference, self._later = (resize(each, grid) for each in seen.references)
        self._objects = self._expected > min(127, self._expected.max() // 2)
        self._behind = _background_flow(self._flow, self._objects | (self._motion > 127))
        self._speeds = magnitude(self._flow - self._behind) * self._unit
        soft = cv2.GaussianBlur(self._gray.astype(np.float32), (0, 0), 0.7)
        self._slopes = cv2.blur(np.hypot(*np.gradient(soft)), (5, 5))
        self._changes = cv2.absdiff(self._gray, warp(self._partner, self._behind))

    def symptoms(self) -> Symptoms:
        seen, objects, neighbor = self._seen, self._objects, self._seen.grays[self._seen.neighbor]
        span, usual_area = abs(seen.partner - seen.frame), np.percentile(list(seen.agreed_areas.values()), 80)
        speed = max(self._travel(), float(np.percentile(self._speeds[objects], 60))) if objects.any() else 0
        differences = {
            a: _difference(seen.grays[a], seen.grays[b]) for a, b in pairwise(sorted(seen.grays)) if b == a + 1
        }
        usual = float(np.percentile(list(differences.values()) or [0], 65))
        usual_detail = np.percentile([_detail(each) for each in seen.grays.values()], 80)
        return Symptoms(
            difference=_difference(self._gray, neighbor),
            usual_difference=usual,
            lull=_lull(differences, min(seen.frame, seen.neighbor), usual),
            mismatch=mismatch(*(np.dstack([resize(each, THUMBNAIL)] * 3) for each in (self._gray, neighbor))),
            sharpness=float(min(_detail(self._gray), _detail(neighbor)) / usual_detail),
            camera_speed=float(np.median(magnitude(self._behind))) * self._unit / span,
            object_speed=speed / span,
            object_size=float(self._object_sizes.max()),
            object_change=self._change(objects) / span,
            visible=float(min(seen.agreed_areas[seen.frame], objects.mean()) / usual_area) if usual_area else 1.0,
            gap=_gap(objects),
            regions=list(self._regions()),
        )

    def _regions(self) -> Iterator[Region]:
        motion, expected, reference = self._motion, self._expected, self._reference
        compared = {
            Disagreement.MISSED: (expected, motion),
            Disagreement.STRAY: (motion, expected),
            Disagreement.FALSE_REFERENCE: (reference, np.maximum(expected, motion)),
            Disagreement.LACKING_REFERENCE: (np.minimum(expected, motion), reference),
        }
        # Where the whole reference moves so, it may as well be an object that runs against the pan.
        if np.count_nonzero((reference > 127) & ~self._nearer) > _LEAST_APART * np.count_nonzero(reference > 127):
            moving = resize(self._seen.adjacent_map, Size.of(motion))
            compared[Disagreement.SCENERY] = moving * self._nearer, moving * ~self._nearer
        return (self._region(kind, each) for kind, maps in compared.items() for each in excess_of(*maps))

    def _region(self, disagreement: Disagreement, excess: Excess) -> Region:
        mask, flow = excess.mask, self._flow[excess.mask]
        return Region(
            disagreement=disagreement,
            outline=outline_of(mask),
            share=excess.share,
            object_size=float(np.median(self._object_sizes[mask])),
            near=float(self._near_objects[mask].mean()),
            speed=float(np.median(self._speeds[mask])),
            speed_in_picture=float(np.median(np.hypot(*flow.T))) * self._unit,
            change=self._change(mask),
            plain=float((self._slopes[mask] < _LEAST_SLOPE).mean()),
            nearer=float(self._nearer[mask].mean()),
        )

    @cached_property
    def _nearer(self) -> Mask:
        """When a camera travels, near things shift the same way as far ones, and farther."""
        camera = magnitude(self._behind) + 1e-6
        along = (self._flow * self._behind).sum(2) / camera
        outruns = np.minimum(camera, along - camera) * self._unit > _RESTING
        return np.asarray(outruns & (along > _SAME_WAY * magnitude(self._flow)))

    @cached_property
    def _object_sizes(self) -> Floats:
        """For each pixel, that of the nearest object."""
        pieces = pieces_of(self._objects)
        sizes = np.sqrt([0, *np.bincount(pieces.ravel())[1:]]) * self._unit
        return np.asarray(sizes[nearest_labels(pieces)[0]], np.float32)

    @cached_property
    def _near_objects(self) -> Mask:
        return grown(self._objects, _NEAR) & grown(~self._objects, _NEAR)

    def _change(self, mask: Mask) -> float:
        """A pixel that shifts changes by its slope. The picture's noise is taken off."""
        if not mask.any():
            return 0
        changed = self._changes[mask].mean() - np.median(self._changes)
        return float(max(changed, 0) / (self._slopes[mask].mean() + _LEAST_SLOPE)) * self._unit

    def _travel(self) -> float:
        """A reference that is in pieces, or that grows or shrinks much, may have found something else."""
        masks = self._reference > 127, self._later > 127
        before, after = map(np.argwhere, masks)
        if any(map(_gap, masks)) or not 0.7 * max(len(before), len(after)) < min(len(before), len(after)):
            return 0
        shift = (after.mean(0) - before.mean(0))[::-1] - self._behind[self._reference > 127].mean(0)
        return float(np.hypot(*shift)) * self._unit


def _background_flow(flow: Flow, marked: Mask) -> Flow:
    """What an affine motion of all that isn't `marked` gives each pixel."""
    y, x = np.indices(marked.shape, np.float32)
    points, free = np.dstack([x, y]), ~grown(marked, 2)[2::5, 2::5]
    free |= np.count_nonzero(free) < 10
    starts = points[2::5, 2::5][free]
    matrix, _ = cv2.estimateAffine2D(starts, starts + flow[2::5, 2::5][free], method=cv2.LMEDS, maxIters=50)
    return np.zeros_like(flow) if matrix is None else np.asarray(cv2.transform(points, matrix) - points, np.float32)


def _difference(first: Map, second: Map) -> float:
    return float(cv2.absdiff(first, second).mean())


def _lull(differences: Mapping[int, float], frame: int, usual: float) -> int:
    ways = range(frame, frame + CONTEXT), range(frame - 1, frame - CONTEXT, -1)
    after, before = (len([*takewhile(lambda each: differences.get(each, usual) < _LULL * usual, way)]) for way in ways)
    return after and after + before


def _detail(gray: Map) -> float:
    """Fine slopes over coarse ones, which doesn't change with the contrast."""
    fine, coarse = (cv2.Laplacian(each, cv2.CV_32F) for each in (gray, cv2.pyrDown(cv2.pyrDown(gray))))
    return float((np.abs(fine).mean() + 0.1) / (np.abs(coarse).mean() + 0.1))


def _gap(objects: Mask) -> float:
    pieces = pieces_of(objects)
    areas = np.bincount(pieces.ravel())
    large = [np.argwhere(pieces == each) for each in range(1, len(areas)) if areas[each] > 0.08 * areas[1:].sum()]
    if len(large) < 2:
        return 0
    *apart, together = (cv2.contourArea(cv2.convexHull(each)) for each in (*large, np.concatenate(large)))
    return max(1 - sum(apart) / max(together, 1), 0)
