"""Found objects that an edit has pinned. Each keeps the masks that the user saw, whatever is found later."""

from collections.abc import Collection

from mqc.cache.series import Store
from mqc.marks.masks import filled
from mqc.marks.tracks import MarkedFrame, Track
from mqc.objects.masks import BoxedMask
from mqc.stages.following import TrackMasks
from mqc.stages.run import Run, RunObjects

_SAME_OBJECT = 0.5


class PinnedMasks(TrackMasks):
    """A pin is a mark of one mask. It takes the masks of the found object that has that one, or else is followed."""

    def __init__(self, store: Store, pin: MarkedFrame, shot: range, runs: dict[str, RunObjects]) -> None:
        """The shot's pins share the `runs` that they have opened."""
        super().__init__(store, Track(start=pin, origin=None, frames=shot), shot=store.clip.contents(shot[0], shot[-1]))
        self._runs = runs
        self._adopted: tuple[RunObjects, int] | None = None

    @property
    def is_settled(self) -> bool:
        """Whether it has a found object's masks, or is known to need following."""
        return self._source() is not None or self.store.cache.note(self.key) == []

    @property
    def found_as(self) -> tuple[str, int] | None:
        """The run whose masks it has, and its number there."""
        return (source[0].key, source[1]) if (source := self._source()) else None

    def adopt(self, run: str, owner: int) -> None:
        self.store.cache.set_note(self.key, [run, owner])

    def adopt_match(self, objects: RunObjects) -> None:
        (frame, mark), crop = self.start, self.store.clip.survey.crop
        pinned = BoxedMask.of_mask(filled(mark.mask, crop, crop.size))
        overlaps = {owner: pinned.overlap(objects.mask(owner, frame))[0] for owner in objects.presences}
        if matches := [owner for owner, overlap in overlaps.items() if overlap > _SAME_OBJECT]:
            self.adopt(objects.key, matches[0])
        else:
            self.store.cache.set_note(self.key, [])

    def mask(self, frame: int) -> BoxedMask | None:
        return source[0].mask(source[1], frame) if (source := self._source()) else super().mask(frame)

    def sureness(self, frames: range | None = None) -> dict[int, float]:
        """Found masks weren't followed, and have estimates of their own."""
        return dict.fromkeys(frames or self.frames, 1.0) if self._source() else super().sureness(frames)

    def frames_seen(self) -> Collection[int]:
        return source[0].presences.get(source[1], ()) if (source := self._source()) else super().frames_seen()

    def lost_frames(self) -> Collection[int]:
        return ()

    def _source(self) -> tuple[RunObjects, int] | None:
        if self._adopted is None and (noted := self.store.cache.note(self.key)):
            key, owner = noted
            if key not in self._runs and (run := Run(self.store, key)).summary(self.frames):
                self._runs[key] = RunObjects(run, self.frames)
            self._adopted = (self._runs[key], owner) if key in self._runs else None
        return self._adopted
