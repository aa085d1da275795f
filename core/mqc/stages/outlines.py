"""Each object's own masks: rough as it is found, and then outlined close up."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from mqc.cache.series import Series, Stored
from mqc.flow import background
from mqc.imaging.arrays import Map
from mqc.imaging.flow_field import resize_flow
from mqc.imaging.geometry import Box, Size, resize
from mqc.imaging.picture_files import decode_image, encode_image
from mqc.marks.masks import packed, unpacked
from mqc.models.hub import SAM2
from mqc.objects.masks import NOT_SEEN, BoxedMask
from mqc.objects.scenery import has_still_background
from mqc.progress import Job, Progress
from mqc.segment.cues import Outcome
from mqc.segment.finding import Evidence, Finder, RoughMask
from mqc.segment.tracks import RoughTrack
from mqc.stages.codec import unpack_flow
from mqc.stages.following import TrackMasks
from mqc.stages.scheme import SchemeMaps
from mqc.stages.stage import Stage, Tools

MAJOR_SHARE = 0.3
_SPARE_FRAMES = 3
"""An object is followed so far beyond the frames on which it was found."""
_TOUCHING_PENALTY = 0.3


class _Facts(NamedTuple):
    box: Box
    bounds: Box | None
    rating: float
    """Of a rough mask, how good it is to follow from. Of an outline, how sure it is."""
    touches: bool = False


class ObjectMasks(Series):
    """One object's, on some frames."""

    def add(self, frame: int, mask: BoxedMask, rating: float, *, touches: bool = False) -> None:
        facts = _Facts(mask.box, mask.bounds, rating, touches)
        self.put((frame, 0), Stored(facts, encode_image(packed(mask.logits), ".png")))

    def mask(self, frame: int) -> BoxedMask:
        return self.reader(frame)()

    def reader(self, frame: int) -> Callable[[], BoxedMask]:
        """Any thread may call the result."""
        stored = self.get((frame, 0))
        return lambda: BoxedMask(Box(*stored.facts[0]), unpacked(decode_image(stored.data))) if stored else NOT_SEEN

    def described(self) -> dict[int, _Facts]:
        return {
            frame: _Facts(Box(*box), bounds and Box(*bounds), *rest)
            for (frame, _), (box, bounds, *rest) in self.facts().items()
        }


class FoundObjects(Stage):
    name = "found"

    def __init__(self, scheme: SchemeMaps) -> None:
        super().__init__(scheme.store, scheme)
        self._scheme, self._plan = scheme, scheme.plan

    def rough(self, number: int) -> ObjectMasks:
        return ObjectMasks(self.store, self.part(f"rough {number}").key)

    def found(self, tools: Tools) -> Job[list[float]]:
        """Finds them, unless they are stored. It returns each one's share of all that are seen with it."""
        counts, shares = self.store.cache.note(self.key) or (None, [])
        if counts != self._counts(len(shares)):
            shares = yield from Finder(self._plan.shot, partial(self._reader, tools)).steps(self._add)
            self.store.cache.set_note(self.key, (self._counts(len(shares)), shares))
        return shares

    def track(self, number: int, share: float, outcome: Outcome, tools: Tools) -> RoughTrack:
        rough, plan, moves = self.rough(number), self._plan, outcome == Outcome.TUNED
        seen = {frame: facts for frame, facts in rough.described().items() if facts.bounds}
        usable = seen.keys() & set(plan.training_frames) or seen.keys()
        first, last = min(seen, default=0) - _SPARE_FRAMES, max(seen, default=0) + _SPARE_FRAMES
        return RoughTrack(
            frames=[frame for frame in plan.shot if seen and first <= frame <= last],
            mask=rough.mask,
            boxes={frame: facts.bounds for frame, facts in seen.items() if facts.bounds},
            ratings={frame: seen[frame].rating - _TOUCHING_PENALTY * seen[frame].touches for frame in usable},
            is_minor=share < MAJOR_SHARE,
            touching={frame for frame, facts in seen.items() if facts.touches},
            motion=partial(self._motion, tools) if moves else None,
        )

    def _counts(self, objects: int) -> list[int]:
        return [len(self.rough(number).facts()) for number in range(1, objects + 1)]

    def _add(self, frame: int, masks: Mapping[int, RoughMask]) -> None:
        with self.store.cache.transaction():
            for number, (mask, agreement, touches) in masks.items():
                self.rough(number).add(frame, mask, agreement, touches=touches)

    def _motion(self, tools: Tools, frame: int) -> Map:
        return self._plan.cues(tools, frame).motion

    def _reader(self, tools: Tools, frame: int) -> Callable[[], Evidence]:
        shot, flows, motion = self._plan.shot, self._plan.flows, self._motion(tools, frame)
        (vectors,) = flows.require(tools, (max(min(frame, shot.stop - 2), shot.start), int(len(shot) > 1)))
        deviation = flows.deviations.require(tools, (frame, 0)) if flows.deviations and motion.any() else ()
        scheme, size = self._scheme.reader(frame), Size.of(motion)

        def read() -> Evidence:
            flow, changes = resize_flow(unpack_flow(*vectors), size), np.zeros(motion.shape, bool)
            if deviation and has_still_background(flow):
                changes = background.changes(resize(decode_image(deviation[0].data), size))
            return Evidence(scheme().saliency, motion, changes, flow)

        return read


def marked_track(track: TrackMasks) -> RoughTrack:
    """Where a person drew or corrected its mask, that stays as they saw it."""
    mark, sureness = track.start.mark, track.sureness()
    own = (frame for frame in track.frames if not track.is_as_found(frame))
    boxes = {frame: bounds for frame in own if (mask := track.mask(frame)) and (bounds := mask.bounds)}
    is_final = mark.mask or mark.corrects or mark.not_points
    return RoughTrack(
        frames=[frame for frame in boxes if not (is_final and frame == track.start.frame)],
        mask=lambda frame: track.mask(frame) or NOT_SEEN,
        boxes=boxes,
        ratings={frame: sureness[frame] + (frame == track.start.frame) for frame in boxes},
        marked=track.start.frame,
    )


class Outlines(Stage, ObjectMasks):
    """The same for a found object and a marked one."""

    name = "outline"

    def __init__(self, rough: Series, track: RoughTrack) -> None:
        pictures = [rough.store.clip.checksum(frame) for frame in track.frames]
        super().__init__(rough.store, rough, frames=track.frames, pictures=pictures, weights=SAM2.digest())
        self.track = track


def outlining_steps(objects: Sequence[Outlines], tools: Tools) -> Iterator[Progress]:
    """An object that isn't whole is outlined afresh, as each frame needs those before it."""
    lacking = [each for each in objects if each.lacking((frame, 0) for frame in each.track.frames)]
    done, total = 0, sum(len(each.track.frames) for each in lacking)
    for outlines in lacking:
        for outlined in tools.outliner().steps(outlines.store.clip, outlines.track):
            with outlines.store.cache.transaction():
                for frame, mask, sureness in outlined:
                    outlines.add(frame, mask, sureness)
            yield Progress("Outlining the objects with SAM 2", done := done + len(outlined), total)
