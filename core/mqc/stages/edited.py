"""The objects of a shot that a person has marked or edited. It has just those that the edits name."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise

from mqc.cache.series import Store
from mqc.imaging.geometry import Size
from mqc.marks.records import Marks
from mqc.marks.tracks import marked_frames, plan_tracks
from mqc.objects.compose import Composite, Layer, Rank, compose
from mqc.objects.masks import BoxedMask
from mqc.objects.numbering import REMOVED, Numbering
from mqc.stages.following import TrackMasks
from mqc.stages.pins import PinnedMasks
from mqc.stages.run import RunObjects

_TAKEN_SHARE = 0.2

MaskOf = Callable[[TrackMasks, int], BoxedMask | None]


def followed_mask(track: TrackMasks, frame: int) -> BoxedMask | None:
    return track.mask(frame)


class EditedShot:
    """Its objects go by the numbers that they began with."""

    def __init__(
        self, store: Store, shot: range, marks: Mapping[int, Marks], pins: Mapping[int, Marks], numbering: Numbering
    ) -> None:
        self.shot, self._clip, self._numbering = shot, store.clip, numbering
        own, runs = [pin for pin in marked_frames(pins) if pin.frame in shot], dict[str, RunObjects]()
        self.pins = {pin.mark.object: PinnedMasks(store, pin, shot, runs) for pin in own}
        self.marked = [TrackMasks(store, each, self.pins.get(each.object)) for each in plan_tracks([shot], marks, own)]
        corrected = {track.object for track in self.marked}
        self.tracks = [*(pin for pin in self.pins.values() if pin.object not in corrected), *self.marked]
        self._ranks: dict[TrackMasks, Rank] = {}

    def number(self, first_number: int, frame: int) -> int:
        return self._numbering.number(first_number, self._clip.numbers[frame])

    @property
    def is_as_found(self) -> bool:
        """Whether the edits only change numbers and names."""
        return not self.marked and all(len(self.tracks_at(own[0])) == len(self.tracks) for own, _ in self.stretches())

    def tracks_at(self, frame: int) -> list[TrackMasks]:
        """Without those of removed objects."""
        return [each for each in self.tracks if frame in each.frames and self.number(each.object, frame) != REMOVED]

    def stretches(self) -> Iterator[tuple[range, object]]:
        """Those in which the same tracks count, each with all that its masks are made from."""
        shot, numbers = self.shot, self._clip.numbers
        borders = {border for track in self.tracks for border in (track.frames.start, track.frames.stop)}
        borders |= {bisect_left(numbers, border) for change in self._numbering.changes for border in change[2:]}
        shared = [pin.key for pin in self.pins.values()], self._clip.contents(shot[0], shot[-1])
        for first, stop in pairwise(sorted(border for border in borders if shot.start <= border <= shot.stop)):
            kept, own = self.tracks_at(first), (each for each in self.tracks if first in each.frames)
            yield range(first, stop), ([(each.key, each in kept, self._rivals(each)) for each in own], shared)

    def composite(self, frame: int, size: Size, mask_of: MaskOf = followed_mask) -> Composite | None:
        """None until all its objects are followed there."""
        layers, kept = [], set(self.tracks_at(frame))
        for track in (track for track in self.tracks if frame in track.frames):
            if (mask := mask_of(track, frame)) is None or (rank := self._rank(track, frame)) is None:
                return None
            # A part that was split off and then removed doesn't go back to its object.
            if track in kept or rank == Rank.SPLIT_OFF:
                layers.append(Layer(track.object if track in kept else REMOVED, mask, rank))
        return compose(layers, self._clip.survey.crop.size, size)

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
