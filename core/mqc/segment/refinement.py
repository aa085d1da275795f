"""Outlining one object close up, found or marked: SAM 2 segments each rough mask afresh, and follows the best ones."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from operator import call
from typing import Any

import numpy as np

from mqc.imaging.arrays import Floats, Picture
from mqc.imaging.geometry import Box, Size, resize
from mqc.marks.model import Follower, Framing, ObjectMask, ObjectModel, Prompt
from mqc.marks.prompts import bounds_of
from mqc.models.batches import BatchRunner
from mqc.objects.masks import BoxedMask
from mqc.progress import batches
from mqc.score.davis import region_similarity
from mqc.segment.close_ups import CloseUp, CloseUps
from mqc.segment.edges import along_color_edges, sharpened
from mqc.segment.fusion import fuse
from mqc.segment.labels import sigmoid
from mqc.segment.tracks import Outlined, RoughTrack

_STRETCH = 40
"""So many frames at most are followed from the same anchors."""
_ANCHOR_SLACK = 0.05
_LEAST_AGREEMENT = 0.4
# Where following only confirms the prompted mask, it is left out on the next frames, while the area stays steady.
_CLOSE_AGREEMENT, _TRUSTED_FRAMES, _STEADY_SHARE = 0.93, 3, 0.07
_MOST_FRAMES_A_STEP = 16


def anchors_of(stretch: range, ratings: Mapping[int, float]) -> list[int]:
    """The best frame in or near the stretch, and its own best if that is nearly as good. A worse one only misleads."""
    near = [frame for frame in range(stretch.start - _STRETCH, stretch.stop + _STRETCH) if frame in ratings]
    if not near:
        return []
    best = max(near, key=ratings.__getitem__)
    own = max((frame for frame in near if frame in stretch), key=ratings.__getitem__, default=best)
    return sorted({best, own} if ratings[own] >= ratings[best] - _ANCHOR_SLACK else {best})


def _area(mask: Floats, box: Box) -> float:
    return float((mask > 0.5).mean()) * box.size.area


def _with_fine_edges(outlined: Outlined, close_up: CloseUp) -> Outlined:
    _, box, grid = close_up.view
    fine = along_color_edges(outlined.mask.logits, close_up.picture, Size(2 * grid.width, 2 * grid.height))
    return outlined._replace(mask=BoxedMask(box, resize(fine, Size(*map(min, box.size, Size.of(fine))))))


@dataclass(kw_only=True)
class Refinement:
    """Outlines one object. Its memory stays flat."""

    track: RoughTrack
    read: Callable[[int], Picture]
    size: Size
    model: ObjectModel
    runner: BatchRunner
    _last_sight: tuple[Any, Floats] | None = None
    _trusted: int = 0
    """For how many more frames following can be left out."""
    _checked_area: float = 0
    _sureness: float = 1

    def __post_init__(self) -> None:
        self._close_ups = CloseUps(self.track, self.read, self.size)

    def steps(self) -> Iterator[list[Outlined]]:
        """Following goes frame by frame, so the next frames are encoded beside it."""
        frames, runner = self.track.frames, self.runner
        for stretch in batches(frames, math.ceil(len(frames) / math.ceil(len(frames) / _STRETCH))) if frames else ():
            yield []
            anchors = anchors_of(range(stretch[0], stretch[-1] + 1), self.track.ratings)
            (follower,) = runner.each(self._follower, [[*chain(*runner.each(call, self._encoders(anchors)))]])
            ready: list[CloseUp] = []
            finishing: Iterator[Outlined] = iter(())
            for coming in [*batches(stretch, min(runner.frames_a_step, _MOST_FRAMES_A_STEP)), ()]:
                work: list[Callable[[], Any]] = [partial(self._outlined, follower, ready), *self._encoders(coming)]
                outlined, *encoded = runner.each(call, work)
                yield list(finishing)
                finishing = runner.threads.map(_with_fine_edges, outlined, ready)
                ready = list(chain.from_iterable(encoded))
            yield list(finishing)

    def _encoders(self, frames: Sequence[int]) -> list[Callable[[], list[CloseUp]]]:
        """One for each batch. Any thread may call them."""
        framing = Framing.MINOR if self.track.is_minor else Framing.CLOSE_UP

        def encode(batch: Sequence[CloseUp]) -> list[CloseUp]:
            encodings = self.model.encode([each.picture for each in batch], framing)
            return [each._replace(encoded=encoded) for each, encoded in zip(batch, encodings, strict=True)]

        close_ups = list(map(self._close_ups.at, frames))
        return [partial(encode, batch) for batch in batches(close_ups, self.model.frames_a_batch)]

    def _follower(self, anchors: Sequence[CloseUp]) -> Follower | None:
        if not anchors:
            return None
        follower = self.model.follower()
        for anchor in anchors:
            prompted = self._prompted(anchor)
            follower.remember(anchor.encoded, fuse(anchor.rough, prompted, prompted, None), marked=True)
        if self._last_sight:
            follower.remember(*self._last_sight, marked=False)
        return follower

    def _outlined(self, follower: Follower | None, close_ups: Sequence[CloseUp]) -> list[Outlined]:
        return [self._outline(follower, each) for each in close_ups]

    def _outline(self, follower: Follower | None, close_up: CloseUp) -> Outlined:
        frame, box, _ = close_up.view
        followed = prompted = self._prompted(close_up)
        touches, area = frame in self.track.touching, _area(prompted, box)
        self._trusted -= 1
        is_steady = abs(area - self._checked_area) < _STEADY_SHARE * self._checked_area
        if follower and (self._trusted < 0 or touches or not is_steady):
            mask = follower.follow(close_up.encoded)
            followed = prompted if frame == self.track.marked else self._on_grid(mask)
            agreement = region_similarity(followed > 0.5, prompted > 0.5)
            self._trusted = _TRUSTED_FRAMES * (agreement >= _CLOSE_AGREEMENT)
            self._checked_area, self._sureness = area, mask.sureness
            if touches and agreement < _LEAST_AGREEMENT:  # It has lost the object, or gone over to the neighbor.
                follower.remember(close_up.encoded, (followed := prompted) - np.float32(0.5), marked=False)
        logits = fuse(close_up.rough, prompted, followed, close_up.motion, touches=touches)
        self._last_sight = (close_up.encoded, logits) if logits.max() > 0 else None
        return Outlined(frame, BoxedMask(box, logits), self._sureness)

    def _prompted(self, close_up: CloseUp) -> Floats:
        marked = close_up.rough > 0.5
        if not marked.any():
            return close_up.rough
        corners = bounds_of(marked)
        return self._on_grid(
            self.model.segment(close_up.encoded, Prompt(points=corners[:0], box=corners, start=marked))
        )

    def _on_grid(self, mask: ObjectMask) -> Floats:
        return sigmoid(resize(sharpened(mask.logits), self._close_ups.grid))
