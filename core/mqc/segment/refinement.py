"""Refining the scheme's maps with SAM 2: it segments each one afresh, and follows the object from the best ones."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import chain
from operator import call
from typing import Any, NamedTuple

import numpy as np

from mqc.imaging.arrays import Floats, Map, Picture
from mqc.imaging.geometry import Box, Size, resize
from mqc.marks.model import Follower, ObjectMask, ObjectModel, Prompt
from mqc.marks.prompts import bounds_of
from mqc.models.batches import BatchRunner
from mqc.progress import Job, Progress, batches
from mqc.score.confidence import confidence
from mqc.score.davis import region_similarity
from mqc.segment.cues import ShotInputs
from mqc.segment.edges import along_color_edges, sharpened
from mqc.segment.fusion import fuse
from mqc.segment.labels import pasted, probabilities, sigmoid
from mqc.segment.regions import is_sure
from mqc.segment.scheme import SchemeOutput
from mqc.segment.views import View, object_boxes, part_of

_GRID = Size(256, 256)
_STRETCH = 40
"""So many frames at most are followed from the same anchors."""
_ANCHOR_SLACK = 0.05
_NEIGHBORS = 3
_MARGIN = 0.15
"""Of the object's size. The next two are of the picture's."""
_LEAST_MARGIN = 0.02
_LEAST_SIDE = 0.2
# SAM stretches its input to a square.
_WIDEST, _TALLEST = 2, 1.5
_MOST_FRAMES_A_STEP = 16


class _CloseUp(NamedTuple):
    """The maps are probabilities on the grid."""

    view: View
    picture: Picture
    scheme: Floats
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


def close_up_box(objects: Sequence[Box], picture: Size) -> Box:
    if not objects:
        return Box(0, 0, *picture)
    box, side = reduce(Box.joined, objects), math.sqrt(picture.area)
    margin = _MARGIN * math.sqrt(box.size.area) + _LEAST_MARGIN * side
    width, height = box.width + 2 * margin, box.height + 2 * margin
    width, height = max(width, height / _TALLEST, _LEAST_SIDE * side), max(height, width / _WIDEST, _LEAST_SIDE * side)
    left, top = box.left + (box.width - width) / 2, box.top + (box.height - height) / 2
    return Box(round(left), round(top), round(width), round(height)).within(picture)


@dataclass(kw_only=True)
class Refinement:
    """Refines one shot's maps with SAM 2. It keeps only a box and a rating a frame, so its memory stays flat."""

    shot: ShotInputs
    moves: bool
    """Whether the object was found by its motion. If not, the motion maps are noise."""
    scheme_map: Callable[[int], Map]
    read: Callable[[int], Picture]
    size: Size
    model: ObjectModel
    runner: BatchRunner
    output: SchemeOutput
    _boxes: dict[int, Box] = field(default_factory=dict)
    _ratings: dict[int, float] = field(default_factory=dict)
    _last_sight: tuple[Any, Floats] | None = None

    def steps(self) -> Job[None]:
        frames = self.shot.frames
        yield from self._rate()
        length = math.ceil(len(frames) / math.ceil(len(frames) / _STRETCH))
        for start in frames[::length]:
            for done in self._refine(range(start, min(start + length, frames.stop))):
                yield Progress("Refining with SAM 2", done - frames.start, len(frames))

    def _rate(self) -> Iterator[Progress]:
        usable = set(self.shot.training_frames if self.moves else self.shot.frames)
        for done, frame in enumerate(self.shot.frames):
            yield Progress("Choosing the frames to follow from", done, len(self.shot.frames))
            cues = self.shot.cues(frame)
            saliency = resize(self.scheme_map(frame), Size.of(cues.motion))
            if boxes := object_boxes(probabilities(saliency), self.size):
                self._boxes[frame] = reduce(Box.joined, boxes)
                if frame in usable:
                    agreement = region_similarity(saliency > 127, cues.motion > 127)
                    self._ratings[frame] = agreement if self.moves else confidence(saliency)

    def _refine(self, stretch: range) -> Iterator[int]:
        """Following goes frame by frame, so the next frames are encoded beside it. It yields the frame it is at."""
        yield stretch.start
        if not any(frame in self._boxes for frame in range(stretch.start - _STRETCH, stretch.stop + _STRETCH)):
            self.output.add_maps(stretch, [np.zeros(self.size.shape, np.uint8)] * len(stretch))
            return
        anchors = self.runner.each(call, self._encoders(anchors_of(stretch, self._ratings)))
        (follower,) = self.runner.each(self._follower, [list(chain.from_iterable(anchors))])
        ready: list[_CloseUp] = []
        for frames in [*batches(stretch, min(self.runner.frames_a_step, _MOST_FRAMES_A_STEP)), ()]:
            yield ready[0].view.frame if ready else stretch.start
            work: list[Callable[[], Any]] = [partial(self._maps, follower, ready), *self._encoders(frames)]
            maps, *encoded = self.runner.each(call, work)
            self.output.add_maps([each.view.frame for each in ready], maps)
            ready = list(chain.from_iterable(encoded))

    def _encoders(self, frames: Sequence[int]) -> list[Callable[[], list[_CloseUp]]]:
        """One for each batch. Any thread may call them."""

        def encode(batch: Sequence[_CloseUp]) -> list[_CloseUp]:
            encodings = self.model.encode([each.picture for each in batch])
            return [each._replace(encoded=encoded) for each, encoded in zip(batch, encodings, strict=True)]

        read = [self._close_up(frame) for frame in frames]
        return [partial(encode, batch) for batch in batches(read, self.model.frames_a_batch)]

    def _close_up(self, frame: int) -> _CloseUp:
        around = range(frame - _NEIGHBORS, frame + _NEIGHBORS + 1)
        view = View(
            frame, close_up_box([self._boxes[each] for each in around if each in self._boxes], self.size), _GRID
        )
        motion = self.shot.cues(frame).motion

        def on_grid(saliency: Map) -> Floats:
            return probabilities(part_of(saliency, view, self.size, _GRID))

        maps = on_grid(self.scheme_map(frame)), on_grid(motion) if self.moves and is_sure(motion) else None
        return _CloseUp(view, self.read(frame)[view.box.slices], *maps)

    def _follower(self, anchors: Sequence[_CloseUp]) -> Follower | None:
        if not anchors:
            return None
        follower = self.model.follower()
        for anchor in anchors:
            prompted = self._prompted(anchor)
            follower.remember(anchor.encoded, fuse(anchor.scheme, prompted, prompted, None), marked=True)
        if self._last_sight:
            follower.remember(*self._last_sight, marked=False)
        return follower

    def _maps(self, follower: Follower | None, close_ups: Sequence[_CloseUp]) -> list[Map]:
        maps = []
        for each in close_ups:
            prompted = self._prompted(each)
            followed = _on_grid(follower.follow(each.encoded)) if follower else prompted
            logits = fuse(each.scheme, prompted, followed, each.motion)
            self._last_sight = (each.encoded, logits) if logits.max() > 0 else None
            maps.append(pasted([each.view], [along_color_edges(logits, each.picture)], self.size))
        return maps

    def _prompted(self, close_up: _CloseUp) -> Floats:
        marked = close_up.scheme > 0.5
        if not marked.any():
            return close_up.scheme
        corners = bounds_of(marked)
        prompt = Prompt(points=corners[:0], box=corners, start=marked)
        return _on_grid(self.model.segment(close_up.encoded, prompt))


def _on_grid(mask: ObjectMask) -> Floats:
    return sigmoid(resize(sharpened(mask.logits), _GRID))
