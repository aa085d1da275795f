"""The masks of marked objects, as they are followed through their shots."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import zip_longest

from mqc.cache.series import Store, Stored
from mqc.imaging.arrays import Floats
from mqc.imaging.geometry import Box
from mqc.imaging.picture_files import decode_image, encode_image
from mqc.inference.prompter import Prompter, picture_for_sam
from mqc.marks.masks import UNSURE, filled, packed, unpacked
from mqc.marks.model import Follower, ObjectMask
from mqc.marks.tracks import Track
from mqc.models.hub import SAM2
from mqc.objects.masks import BoxedMask
from mqc.progress import Progress, batches
from mqc.stages.stage import Stage, Tools

# Each way in turn. A video is read in order within a turn, even when it is followed backward.
_FRAMES_A_TURN = 8
# A follower depends on all that it has seen. It starts afresh on each leg, so a resumed run equals an unbroken one.
_LEG_FRAMES = 32
_REMEMBERED_FRAMES = 2
_AGREEMENT = 0.85


class TrackMasks(Stage):
    """One track's logits, with how sure each is. `following_steps` computes all tracks together."""

    name = "track"
    changed_in = (5,)

    def __init__(self, store: Store, track: Track, found: "TrackMasks | None" = None, **uses: object) -> None:
        """A correction of a `found` object is carried on only until it agrees with that one's masks.

        The key leaves the track's frames out, so that a new mark spares the masks beyond its own stretch.
        """
        self.found = found
        self.start, self.origin, self.frames, self.object = track.start, track.origin, track.frames, track.object
        clip = store.clip
        marks = [(clip.contents(frame, frame), mark) for frame, mark in filter(None, (track.start, track.origin))]
        super().__init__(store, *filter(None, [found]), marks=marks, weights=SAM2.digest(), **uses)

    def logits(self, frame: int) -> Floats | None:
        """Over the picture without its bars."""
        stored = self.get((frame, self.start.frame - frame))
        return unpacked(decode_image(stored.data)) if stored and stored.data else None

    def is_as_found(self, frame: int) -> bool:
        return bool(self.found and (stored := self.get((frame, self.start.frame - frame))) and not stored.data)

    def is_drawn(self, frame: int) -> bool:
        """Whether a person gave its very mask there, which then needs no model."""
        return frame == self.start.frame and bool(self.start.mark.mask or self.start.mark.gone)

    def has_mask(self, frame: int) -> bool:
        return self.is_drawn(frame) or bool(self.sureness(range(frame, frame + 1)))

    def mask(self, frame: int) -> BoxedMask | None:
        """None until it is computed."""
        crop = self.store.clip.survey.crop
        if self.is_drawn(frame):
            return BoxedMask.of_mask(filled(self.start.mark.mask, crop, crop.size))
        if self.found and self.is_as_found(frame):
            return self.found.mask(frame)
        return None if (logits := self.logits(frame)) is None else BoxedMask(Box(0, 0, *crop.size), logits)

    def sureness(self, frames: range | None = None) -> dict[int, float]:
        """Of each frame that has its mask, or only of these."""
        facts = self.facts(frames or self.frames)
        return {frame: sureness for (frame, _), sureness in facts.items() if frame in self.frames}

    def frames_seen(self) -> Collection[int]:
        """Until it is followed, it is seen where it is marked, and where it was found."""

        def seen(sureness: Mapping[int, float]) -> Iterator[int]:
            yield from (frame for frame in self.found.frames_seen() if frame not in sureness) if self.found else ()
            yield from filter(self._is_seen, {*sureness, self.start.frame})

        return self._frames_that(seen, "seen")

    def lost_frames(self) -> Collection[int]:
        """Those whose mask is empty, though the object wasn't seen to leave and nobody said that it is gone."""
        return self._frames_that(self._lost, "lost")

    def _is_seen(self, frame: int) -> bool:
        return (mask := self.mask(frame)) is None or mask.bounds is not None

    def _frames_that(self, find: Callable[[Mapping[int, float]], Iterator[int]], name: str) -> Collection[int]:
        """It takes every mask to find them, so they are kept once the track is whole."""
        if (frames := self.store.finished.get(key := (name, self.key, self.frames))) is None:
            frames = set(find(sureness := self.sureness()))
            if len(sureness) == len(self.frames):
                self.store.finished[key] = frames
        return frames

    def _lost(self, sureness: Mapping[int, float]) -> Iterator[int]:
        start = self.start.frame
        for way in (range(start, self.frames.stop), range(start, self.frames.start - 1, -1)):
            said_gone, at_edge = self.start.mark.gone, False
            for frame in way:
                if frame not in sureness or (logits := self.logits(frame)) is None:
                    break
                if (seen := logits > 0).any():
                    said_gone, at_edge = False, bool(seen[[0, -1]].any() or seen[:, [0, -1]].any())
                elif not (said_gone or (at_edge and sureness[frame] >= UNSURE)):
                    yield frame

    def add(self, frame: int, mask: ObjectMask) -> range:
        """Returns the frames that now have their masks."""
        start, frames = self.start.frame, range(frame, frame + 1)
        stored = Stored(mask.sureness, encode_image(packed(mask.logits), ".png"))
        if frame != start and self.found and (found := self.found.mask(frame)):
            whole, shot = Box(0, 0, *self.store.clip.survey.crop.size), self.found.frames
            if found.overlap(BoxedMask(whole, mask.logits))[0] >= _AGREEMENT:
                stored, frames = Stored(1.0), range(frame, shot.stop) if frame > start else range(shot.start, frame + 1)
        with self.store.cache.transaction():
            for each in frames:
                self.put((each, start - each), stored)
        return frames

    def add_start(self, prompter: Prompter) -> None:
        if self.logits(self.start.frame) is None:
            self.add(self.start.frame, ObjectMask(prompter.segment(self.store.clip, *self.start)))


def following_steps(tracks: Sequence[TrackMasks], tools: Tools, followed: Callable[[int], None]) -> Iterator[Progress]:
    """Makes the masks that are lacking, outward from each marked frame. `followed` is told of each frame."""
    lacking = {track: set(track.frames) - track.sureness().keys() for track in tracks}
    if not (total := sum(map(len, lacking.values()))):
        return
    following = _Following(tracks[0].store, tools.prompter(), lacking)
    for start in sorted({track.start.frame for track in tracks}):
        for frame in following.outward([track for track in tracks if track.start.frame == start]):
            if frame is not None:
                followed(frame)
            yield Progress("Following the marked object", total - sum(map(len, lacking.values())), total)


class _Following:
    """Its steps yield each frame that got a mask, and None where they only pause."""

    def __init__(self, store: Store, prompter: Prompter, lacking: dict[TrackMasks, set[int]]) -> None:
        self._clip, self._prompter, self._lacking = store.clip, prompter, lacking

    def outward(self, tracks: Sequence[TrackMasks]) -> Iterator[int | None]:
        """These tracks start on one frame, so each frame is encoded once for them all."""
        start = tracks[0].start.frame
        for track in tracks:
            if start in self._lacking[track]:
                yield None
                track.add_start(self._prompter)
                self._lacking[track].remove(start)
                yield start
        ways = [self._way(tracks, step) for step in (1, -1)]
        followers: list[dict[TrackMasks, Follower]] = [{}, {}]
        for turns in zip_longest(*(batches(list(way), _FRAMES_A_TURN) for way in ways), fillvalue=()):
            for turn, way, own in zip(turns, ways, followers, strict=True):
                yield from self._turn({frame: way[frame] for frame in turn}, own)

    def _way(self, tracks: Sequence[TrackMasks], step: int) -> dict[int, list[TrackMasks]]:
        """The frames to follow one way, in order, with their tracks. An unfinished leg is followed from its start."""
        start = tracks[0].start.frame
        way: dict[int, list[TrackMasks]] = {}
        for track in tracks:
            distances = sorted(each for frame in self._lacking[track] if (each := (frame - start) * step) > 0)
            for leg, farthest in {(each - 1) // _LEG_FRAMES: each for each in distances}.items():
                for distance in range(leg * _LEG_FRAMES + 1, farthest + 1):
                    way.setdefault(start + step * distance, []).append(track)
        return {frame: way[frame] for frame in sorted(way, reverse=step < 0)}

    def _turn(
        self, tracks: Mapping[int, Sequence[TrackMasks]], followers: dict[TrackMasks, Follower]
    ) -> Iterator[int | None]:
        model = self._prompter.model

        def going_on(frame: int) -> list[TrackMasks]:
            return [track for track in tracks[frame] if not track.is_as_found(frame)]

        pictures = {frame: picture_for_sam(self._clip, frame) for frame in sorted(filter(going_on, tracks))}
        for batch in batches(list(tracks), model.frames_a_batch):
            if not (frames := list(filter(going_on, batch))):
                continue
            for frame, encoded in zip(frames, model.encode([pictures.pop(each) for each in frames]), strict=True):
                for track in going_on(frame):
                    if abs(frame - track.start.frame) % _LEG_FRAMES == 1:
                        followers[track] = model.follower()
                        yield from self._remind(followers[track], track, frame)
                    yield None
                    mask = followers[track].follow(encoded)
                    if frame in self._lacking[track]:
                        self._lacking[track].difference_update(track.add(frame, mask))
                yield frame

    def _remind(self, follower: Follower, track: TrackMasks, coming: int) -> Iterator[None]:
        """Of the marks, and of the last frames of the leg before that showed the object, as they are stored."""
        prompter, start = self._prompter, track.start.frame
        for frame, mark in filter(None, (track.origin, track.start)):
            yield None
            logits = prompter.segment(self._clip, frame, mark)
            follower.remember(prompter.encoded(self._clip, frame), logits, marked=True)
        step = 1 if coming > start else -1
        before = {frame: track.logits(frame) for frame in range(start + step, coming, step)[-_LEG_FRAMES:]}
        seen = [(frame, stored) for frame, stored in before.items() if stored is not None and stored.max() > 0]
        for frame, stored in seen[-_REMEMBERED_FRAMES:]:
            yield None
            follower.remember(prompter.model.encode([picture_for_sam(self._clip, frame)])[0], stored, marked=False)
