"""Outlining one object close up, found or marked: SAM 2 segments each rough mask afresh, and follows the best ones."""

import math
from bisect import bisect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import chain
from operator import call
from typing import Any, NamedTuple

import numpy as np

from mqc.imaging.arrays import Floats, Picture
from mqc.imaging.geometry import Box, Size, resize
from mqc.marks.model import Follower, ObjectMask, ObjectModel, Prompt
from mqc.marks.prompts import bounds_of
from mqc.models.batches import BatchRunner
from mqc.objects.masks import BoxedMask
from mqc.progress import batches
from mqc.score.davis import region_similarity
from mqc.segment.edges import along_color_edges, sharpened
from mqc.segment.fusion import fuse
from mqc.segment.labels import probabilities, sigmoid
from mqc.segment.regions import is_sure
from mqc.segment.tracks import Outlined, RoughTrack
from mqc.segment.views import View, part_of

_GRID, _SMALL_GRID = Size(256, 256), Size(112, 112)
_STRETCH = 40
"""So many frames at most are followed from the same anchors."""
_ANCHOR_SLACK = 0.05
_LEAST_AGREEMENT = 0.4
_MARGIN = 0.15
"""Of the object's size. The next three are of the picture's."""
_LEAST_MARGIN = 0.02
_LEAST_SIDE, _LEAST_SMALL_SIDE = 0.2, 0.1
# SAM stretches its input to a square.
_WIDEST, _TALLEST = 2, 1.5
_MOST_FRAMES_A_STEP = 16


class _CloseUp(NamedTuple):
    """The maps are probabilities on the grid."""

    view: View
    picture: Picture
    rough: Floats
    motion: Floats | None
    encoded: Any = None


def anchors_of(stretch: range, ratings: Mapping[int, float]) -> list[int]:
    """The best frame in or near the stretch, and its own best if that is nearly as good. A worse one only misleads."""
    near = [frame for frame in range(stretch.start - _STRETCH, stretch.stop + _STRETCH) if frame in ratings]
    if not near:
        return []
    best = max(near, key=ratings.__getitem__)
    own = max((frame for frame in near if frame in stretch), key=ratings.__getitem__, default=best)
    return sorted({best, own} if ratings[own] >= ratings[best] - _ANCHOR_SLACK else {best})


def close_up_box(objects: Sequence[Box], picture: Size, least_side: float = _LEAST_SIDE) -> Box:
    box, side = reduce(Box.joined, objects), math.sqrt(picture.area)
    margin = _MARGIN * math.sqrt(box.size.area) + _LEAST_MARGIN * side
    width, height = box.width + 2 * margin, box.height + 2 * margin
    width, height = max(width, height / _TALLEST, least_side * side), max(height, width / _WIDEST, least_side * side)
    left, top = box.left + (box.width - width) / 2, box.top + (box.height - height) / 2
    return Box(round(left), round(top), round(width), round(height)).within(picture)


@dataclass(kw_only=True)
class Refinement:
    """Outlines one object. Its memory stays flat."""

    track: RoughTrack
    read: Callable[[int], Picture]
    size: Size
    model: ObjectModel
    runner: BatchRunner
    _last_sight: tuple[Any, Floats] | None = None
    _seen: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._seen, self._grid = sorted(self.track.boxes), _SMALL_GRID if self.track.is_minor else _GRID

    def steps(self) -> Iterator[list[Outlined]]:
        """Following goes frame by frame, so the next frames are encoded beside it."""
        frames = self.track.frames
        for stretch in batches(frames, math.ceil(len(frames) / math.ceil(len(frames) / _STRETCH))) if frames else ():
            yield []
            anchors = anchors_of(range(stretch[0], stretch[-1] + 1), self.track.ratings)
            (follower,) = self.runner.each(self._follower, [[*chain(*self.runner.each(call, self._encoders(anchors)))]])
            ready: list[_CloseUp] = []
            for coming in [*batches(stretch, min(self.runner.frames_a_step, _MOST_FRAMES_A_STEP)), ()]:
                work: list[Callable[[], Any]] = [partial(self._outlined, follower, ready), *self._encoders(coming)]
                outlined, *encoded = self.runner.each(call, work)
                yield outlined
                ready = list(chain.from_iterable(encoded))

    def _encoders(self, frames: Sequence[int]) -> list[Callable[[], list[_CloseUp]]]:
        """One for each batch. Any thread may call them."""

        def encode(batch: Sequence[_CloseUp]) -> list[_CloseUp]:
            encodings = self.model.encode([each.picture for each in batch], small=self.track.is_minor)
            return [each._replace(encoded=encoded) for each, encoded in zip(batch, encodings, strict=True)]

        read = [self._close_up(frame) for frame in frames]
        return [partial(encode, batch) for batch in batches(read, self.model.frames_a_batch)]

    def _close_up(self, frame: int) -> _CloseUp:
        """It holds the nearest rough masks too, as this frame's may lack a part."""
        track, place = self.track, bisect(self._seen, frame)
        reach = 1 if track.is_minor else 3
        around = self._seen[max(place - reach - 1, 0) : place + reach]
        around = [each for each in around if abs(each - frame) <= reach or frame not in track.boxes]
        least_side = _LEAST_SMALL_SIDE if track.is_minor else _LEAST_SIDE
        view = View(frame, close_up_box([track.boxes[each] for each in around], self.size, least_side), self._grid)
        motion = None
        if track.motion and is_sure(whole := track.motion(frame)):
            motion = probabilities(part_of(whole, view, self.size, self._grid))
        rough = sigmoid(track.mask(frame).over(view.box, self._grid))
        return _CloseUp(view, self.read(frame)[view.box.slices], rough, motion)

    def _follower(self, anchors: Sequence[_CloseUp]) -> Follower | None:
        if not anchors:
            return None
        follower = self.model.follower()
        for anchor in anchors:
            prompted = self._prompted(anchor)
            follower.remember(anchor.encoded, fuse(anchor.rough, prompted, prompted, None), marked=True)
        if self._last_sight:
            follower.remember(*self._last_sight, marked=False)
        return follower

    def _outlined(self, follower: Follower | None, close_ups: Sequence[_CloseUp]) -> list[Outlined]:
        outlined = []
        for each in close_ups:
            frame, box, grid = each.view
            followed = prompted = self._prompted(each)
            if (mask := follower and follower.follow(each.encoded)) and frame != self.track.marked:
                followed = self._on_grid(mask)
            touches = frame in self.track.touching
            if follower and touches and region_similarity(followed > 0.5, prompted > 0.5) < _LEAST_AGREEMENT:
                # It has lost the object, or gone over to the neighbor.
                follower.remember(each.encoded, (followed := prompted) - np.float32(0.5), marked=False)
            logits = fuse(each.rough, prompted, followed, each.motion, touches=touches)
            self._last_sight = (each.encoded, logits) if logits.max() > 0 else None
            fine = along_color_edges(logits, each.picture, Size(2 * grid.width, 2 * grid.height))
            stored = resize(fine, Size(*map(min, box.size, Size.of(fine))))
            outlined.append(Outlined(frame, BoxedMask(box, stored), mask.sureness if mask else 1))
        return outlined

    def _prompted(self, close_up: _CloseUp) -> Floats:
        marked = close_up.rough > 0.5
        if not marked.any():
            return close_up.rough
        corners = bounds_of(marked)
        return self._on_grid(
            self.model.segment(close_up.encoded, Prompt(points=corners[:0], box=corners, start=marked))
        )

    def _on_grid(self, mask: ObjectMask) -> Floats:
        return sigmoid(resize(sharpened(mask.logits), self._grid))
