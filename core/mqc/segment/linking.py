"""Linking the pieces of foreground from frame to frame, along the flow. Lengths are in pixels of the maps."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from mqc.imaging.arrays import Floats, Flow, Labels, Mask
from mqc.imaging.geometry import Box, Size, box_round
from mqc.imaging.regions import numbers_in, pieces_of

_LEAST_PIXELS = 5
_LEAST_OVERLAP = 0.15
_LARGEST_AREA_RATIO = 5
_LONGEST_ABSENCE = 30
_LONGEST_ABSENCE_AT_EDGE = 3
_REACH_A_FRAME = 0.1
"""Of its size: how far an object may stray from its course while it isn't seen."""
_COASTING_FRAMES = 8
_FADING = 0.95
_FLOW_WEIGHT = 4
"""Pixels of distance that weigh as much as one of velocity."""


@dataclass(frozen=True)
class Sighting:
    """A fragment as it was last seen, and where it is expected."""

    mask: Mask
    corner: tuple[float, float]
    velocity: tuple[float, float] = (0, 0)
    absence: int = 0
    drift: tuple[float, float] = (0, 0)
    """How far it has been carried since it was seen."""
    full_area: float = 0
    """Of late, as something in front may hide most of it."""

    @classmethod
    def of(cls, mask: Mask) -> "Sighting":
        box = box_round(mask) or Box(0, 0, 1, 1)
        return cls(mask[box.slices].copy(), box[:2])

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    @property
    def box(self) -> Box:
        return Box(round(self.corner[0]), round(self.corner[1]), *Size.of(self.mask))

    @property
    def middle(self) -> tuple[float, float]:
        return self.corner[0] + self.mask.shape[1] / 2, self.corner[1] + self.mask.shape[0] / 2

    def pixels(self, size: Size) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns of those that lie in the picture."""
        places = np.argwhere(self.mask) + self.box[1::-1]
        rows, columns = places[((places >= 0) & (places < size.shape)).all(1)].T
        return rows, columns

    def carried(self, flow: Flow) -> "Sighting":
        """To the next frame. Without its object, the flow is the background's."""
        velocity = self.velocity if self.absence < _COASTING_FRAMES else (0, 0)
        if not self.absence and len(vectors := flow[self.pixels(Size.of(flow))]):
            velocity = tuple(np.median(vectors, 0).tolist())
        corner, drift = ((x + velocity[0], y + velocity[1]) for x, y in (self.corner, self.drift))
        return replace(self, corner=corner, drift=drift, velocity=velocity)


class Linker:
    """Numbers the fragments of a shot's foreground, frame by frame. An object may fall into several."""

    def __init__(self, numbers: Iterator[int]) -> None:
        self._expected: dict[int, Sighting] = {}
        self._numbers = numbers

    def link(self, foreground: Mask, flow: Flow) -> dict[int, Sighting]:
        """`flow` leads to the next frame."""
        pieces = pieces_of(foreground)
        pieces[(np.bincount(pieces.ravel()) < _LEAST_PIXELS)[pieces]] = 0
        found = {piece: Sighting.of(pieces == piece) for piece in numbers_in(pieces)}
        claims = self._claims(pieces, found)
        seen: dict[int, Sighting] = {}
        for piece, sighting in found.items():
            owners = claims.get(piece) or [next(self._numbers)]
            if len(owners) == 1:
                seen[owners[0]] = sighting
            else:
                seen |= divided(pieces == piece, {owner: self._expected[owner] for owner in owners}, flow)
        for number, each in seen.items():
            before = self._expected[number].full_area if number in self._expected else 0
            seen[number] = replace(each, full_area=max(each.area, _FADING * before))
        inner = Box(1, 1, pieces.shape[1] - 2, pieces.shape[0] - 2)
        unseen = {
            number: replace(each, absence=each.absence + 1)
            for number, each in self._expected.items()
            if each.absence < (_LONGEST_ABSENCE if inner.holds(each.box) else _LONGEST_ABSENCE_AT_EDGE)
        }
        self._expected = {number: each.carried(flow) for number, each in (unseen | seen).items()}
        return seen

    def _claims(self, pieces: Labels, found: dict[int, Sighting]) -> dict[int, list[int]]:
        """Each fragment takes the piece that it overlaps most. What that leaves goes to the nearest that has none."""
        claims, homeless = defaultdict(list), []
        for number, expected in self._expected.items():
            overlaps = np.bincount(pieces[expected.pixels(Size.of(pieces))], minlength=2)[1:]
            piece = int(overlaps.argmax()) + 1
            least = _LEAST_OVERLAP * min(expected.area, found[piece].area) if piece in found else math.inf
            if not expected.absence and overlaps.max() >= least:
                claims[piece].append(number)
            else:
                homeless.append(number)
        claimed = {piece: sum(self._expected[each].full_area for each in own) for piece, own in claims.items()}
        free = [piece for piece, each in found.items() if each.area > 2 * claimed.get(piece, 0)]
        if homeless and free:
            distances = _distances([self._expected[each] for each in homeless], [found[each] for each in free])
            while distances.min() < 1:
                row, column = np.unravel_index(distances.argmin(), distances.shape)
                claims[free[column]].append(homeless[row])
                distances[row] = distances[:, column] = np.inf
        return claims


def divided(piece: Mask, expected: dict[int, Sighting], flow: Flow) -> dict[int, Sighting]:
    """Each pixel goes to the expected fragment that lies nearest, and moves most like it."""
    costs = []
    for each in expected.values():
        outside = np.ones(piece.shape, np.uint8)
        outside[each.pixels(Size.of(piece))] = 0
        distances = cv2.distanceTransform(outside, cv2.DIST_L2, 3)[piece]
        # Where two are expected, the one that holds the pixel deeper wins.
        depths = cv2.distanceTransform(1 - outside, cv2.DIST_L2, 3)[piece]
        costs.append(distances - depths + _FLOW_WEIGHT * np.hypot(*(flow[piece] - each.velocity).T))
    owners = np.zeros(piece.shape, np.uint16)
    owners[piece] = np.argmin(costs, 0) + 1
    parts = {number: Sighting.of(owners == owner) for owner, number in enumerate(expected, 1)}
    return {number: part for number, part in parts.items() if part.area >= _LEAST_PIXELS}


def neighbors(labels: Labels, number: int, reach: float) -> list[int]:
    """The other regions within `reach` of this one."""
    box, margin = box_round(labels == number) or Box(0, 0, 1, 1), math.ceil(reach)
    grown = Box(box.left - margin, box.top - margin, box.width + 2 * margin, box.height + 2 * margin)
    around = labels[grown.within(Size.of(labels)).slices]
    distances = cv2.distanceTransform((around != number).view(np.uint8), cv2.DIST_L2, 3)
    return [other for other in numbers_in(around[distances <= reach]) if other != number]


def _distances(expected: Sequence[Sighting], found: Sequence[Sighting]) -> Floats:
    """In units of how far each could be from each. It may have kept its course, or its place."""
    full_areas, absences = np.array([(each.full_area, each.absence) for each in expected]).T[..., None]
    areas, middles = np.array([each.area for each in found]), np.array([each.middle for each in found])
    places = np.array([(each.middle, np.subtract(each.middle, each.drift)) for each in expected])
    distances = np.linalg.norm(places[:, :, None] - middles, axis=3).min(1)
    smaller, larger = np.minimum(full_areas, areas), np.maximum(full_areas, areas)
    reach = (np.sqrt(larger) + _LEAST_PIXELS) * (1 + _REACH_A_FRAME * absences)
    return np.asarray(np.where(larger > _LARGEST_AREA_RATIO * smaller, np.inf, distances / reach), np.float32)
