"""The objects of a shot that a person has marked or edited. It has just those that the edits name."""

from bisect import bisect, bisect_left
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import pairwise, repeat, starmap
from typing import Protocol

from mqc.cache.series import Store
from mqc.imaging.geometry import Size
from mqc.keys import digest
from mqc.marks.masks import polygons_of
from mqc.marks.records import Mark, Marks
from mqc.marks.tracks import MarkedFrame, marked_frames, plan_tracks
from mqc.objects.compose import Composite, Layer, Rank, compose
from mqc.objects.locks import Lock
from mqc.objects.masks import NOT_SEEN, BoxedMask
from mqc.objects.numbering import REMOVED, Numbering
from mqc.stages.following import TrackMasks
from mqc.stages.pins import PinnedMasks
from mqc.stages.run import RunObjects

_TAKEN_SHARE = 0.2

MaskOf = Callable[[TrackMasks, int], BoxedMask | None]


class SavedObjects(Protocol):
    """What a sequence's edits say of its objects."""

    marks: Mapping[int, Marks]
    pins: Mapping[int, Marks]
    locks: Mapping[int, Lock]
    numbering: Numbering


def followed_mask(track: TrackMasks, frame: int) -> BoxedMask | None:
    return track.mask(frame)


class EditedShot:
    """Its objects go by the numbers that they began with."""

    def __init__(self, store: Store, shot: range, edits: SavedObjects) -> None:
        self.shot, self._clip, self._numbering = shot, store.clip, edits.numbering
        self.locks = {frame: lock for frame, lock in edits.locks.items() if frame in shot}
        own, runs = [pin for pin in marked_frames(edits.pins) if pin.frame in shot], dict[str, RunObjects]()
        if not own and not any(frame in shot for frame in edits.marks):
            own = self._pins_of_locks()
        self.pins = {pin.mark.object: PinnedMasks(store, pin, shot, runs) for pin in own}
        planned = plan_tracks([shot], edits.marks, own)
        self.marked = [TrackMasks(store, each, self.pins.get(each.object)) for each in planned]
        corrected = {track.object for track in self.marked if not track.start.mark.only_here}
        self.tracks = [*(pin for pin in self.pins.values() if pin.object not in corrected), *self.marked]
        self._ranks: dict[TrackMasks, Rank] = {}

    def number(self, first_number: int, frame: int) -> int:
        return self._numbering.number(first_number, self._clip.numbers[frame])

    @property
    def is_as_found(self) -> bool:
        """Whether the edits only change numbers and names."""
        ends = (own[0] for own, _ in self.stretches())
        return not self.marked and all(self.number(each, frame) != REMOVED for frame in ends for each in self.pins)

    def objects_at(self, frame: int) -> list[int]:
        """Those that aren't removed there, whether they are seen or not."""
        own = {track.object for track in self.tracks if frame in track.frames}
        own.update(self.locks[frame].objects if frame in self.locks else ())
        return [each for each in sorted(own) if self.number(each, frame) != REMOVED]

    def tracks_at(self, frame: int) -> list[TrackMasks]:
        """Those that the frame's masks come from."""
        return [each for each in self._covering(frame) if self.number(each.object, frame) != REMOVED]

    def stretches(self) -> Sequence[tuple[range, object]]:
        """Those in which the same tracks count, each with all that its masks are made from."""
        return self._stretches

    def key_at(self, frame: int) -> str:
        """Changes when an edit changes that frame's masks."""
        stretches = self._stretches
        return digest(stretches[bisect(stretches, frame, key=lambda each: each[0].start) - 1][1])

    def sightings(self) -> Iterator[tuple[int, int]]:
        """Each object with each frame on which it is seen."""
        yield from ((each, frame) for frame, lock in self.locks.items() for each in lock.objects)
        yield from self._that_count(lambda track: track.frames_seen())

    def lost_frames(self) -> Iterator[int]:
        return (frame for _, frame in self._that_count(lambda track: track.lost_frames()))

    def composite(self, frame: int, size: Size, mask_of: MaskOf = followed_mask) -> Composite | None:
        """None until all its objects are followed there."""
        if frame in self.locks:
            return self.locks[frame].composite(size, self.objects_at(frame))
        layers, kept = [], set(self.tracks_at(frame))
        for track in self._covering(frame):
            if (mask := mask_of(track, frame)) is None:
                return None
            if (rank := Rank.BEHIND if mask is NOT_SEEN else self._rank(track, frame)) is None:
                return None
            if track in kept:
                layers.append(Layer(track.object, mask, Rank.DRAWN if self._is_drawn(track, frame) else rank))
            elif rank == Rank.SPLIT_OFF:  # A part that was split off and then removed doesn't go back to its object.
                layers.append(Layer(REMOVED, mask, rank))
        return compose(layers, self._clip.survey.crop.size, size)

    def _is_drawn(self, track: TrackMasks, frame: int) -> bool:
        return track.is_drawn(frame) and not isinstance(track, PinnedMasks)

    def _covering(self, frame: int) -> list[TrackMasks]:
        """One for each object. A mark for this frame alone comes last, and so wins."""
        own = {each.object: each for each in self.tracks if frame in each.frames and frame not in self.locks}
        return list(own.values())

    def _that_count(self, frames_of: Callable[[TrackMasks], Collection[int]]) -> Iterator[tuple[int, int]]:
        found = cache(frames_of)
        for own, _ in self._stretches:
            for track in self.tracks_at(own[0]):
                yield from zip(repeat(track.object), filter(found(track).__contains__, own))

    @cached_property
    def _stretches(self) -> list[tuple[range, object]]:
        shot, numbers, locks = self.shot, self._clip.numbers, self.locks
        borders = {border for track in self.tracks for border in (track.frames.start, track.frames.stop)}
        borders |= {bisect_left(numbers, border) for change in self._numbering.changes for border in change[2:]}
        borders |= {shot.start, shot.stop} | (locks.keys() ^ {frame + 1 for frame in locks})
        shared = [pin.key for pin in self.pins.values()], self._clip.contents(shot[0], shot[-1])

        def made_from(frames: range) -> object:
            if frames[0] in locks:
                removed = {each for frame in frames for each in locks[frame].objects if not self.number(each, frame)}
                return digest([locks[frame] for frame in frames], sorted(removed))
            kept = self.tracks_at(frames[0])
            return [(each.key, each in kept, self._rivals(each)) for each in self._covering(frames[0])], shared

        ends = pairwise(sorted(border for border in borders if shot.start <= border <= shot.stop))
        return [(frames, made_from(frames)) for frames in starmap(range, ends)]

    def _pins_of_locks(self) -> list[MarkedFrame]:
        """A cut may leave a shot with locks alone. It then has the objects that those hold."""
        crop = self._clip.survey.crop
        first = {each: frame for frame, lock in reversed(self.locks.items()) for each in lock.objects}
        masks = {each: self.locks[frame].owners(crop.size) == each for each, frame in first.items()}
        return [MarkedFrame(first[each], Mark(object=each, mask=polygons_of(masks[each], crop, 0))) for each in first]

    def _rivals(self, track: TrackMasks) -> list[int]:
        """The found objects that a marked one may have been split off from."""
        if isinstance(track, PinnedMasks):
            return []
        return [pin for pin in self.pins if pin != track.object and self.number(pin, track.start.frame) != REMOVED]

    def _rank(self, track: TrackMasks, frame: int) -> Rank | None:
        if isinstance(track, PinnedMasks) or track.is_as_found(frame):
            return Rank.FOUND
        if track not in self._ranks:
            start = track.start.frame
            marked, found = track.mask(start), [self.pins[number].mask(start) for number in self._rivals(track)]
            if marked is None or any(each is None for each in found):
                return None
            taken = sum(marked.overlap(each)[1] for each in found if each)
            self._ranks[track] = Rank.SPLIT_OFF if taken > _TAKEN_SHARE else Rank.BEHIND
        return self._ranks[track]
