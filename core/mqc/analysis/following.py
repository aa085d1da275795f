"""Outlining marked objects, and following them through their shots."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any

from mqc.footage.clip import Clip
from mqc.imaging.arrays import Floats, Picture
from mqc.marks.model import Follower, ObjectMask, ObjectModel
from mqc.marks.prompts import mask_of
from mqc.marks.records import Mark
from mqc.marks.tracks import Track
from mqc.progress import Progress, batches
from mqc.project.sequence import OpenSequence

_SHORTER_SIDE = 512
_KEPT_ENCODINGS = 3
# Each way in turn. A video is read in order within a turn, even when it is followed backward.
_FRAMES_A_TURN = 8
# A follower depends on all that it has seen. It starts afresh on each leg, so a resumed run equals an unbroken one.
_LEG_FRAMES = 32
_REMEMBERED_FRAMES = 2


class Prompter:
    """It keeps the latest marked frames encoded, so that a further click costs little. One thread may call it."""

    def __init__(self, model: ObjectModel) -> None:
        self.model = model
        self._encodings: dict[object, Any] = {}

    def encoded(self, clip: Clip, frame: int) -> Any:
        key = clip.source.path, clip.numbers[frame], clip.checksum(frame), clip.survey.crop
        encoded = self._encodings.pop(key) if key in self._encodings else self.model.encode([_picture(clip, frame)])[0]
        self._encodings = dict([*self._encodings.items(), (key, encoded)][-_KEPT_ENCODINGS:])
        return encoded

    def outline(self, clip: Clip, frame: int, mark: Mark) -> Floats:
        return mask_of(mark, self.model, self.encoded(clip, frame), clip.survey.crop)


def segment_frame(sequence: OpenSequence, prompter: Prompter, frame: int) -> None:
    prompter.encoded(sequence.clip, frame)
    for track in sequence.tracks():
        if track.start.frame == frame and sequence.outlines.logits(track, frame) is None:
            sequence.outlines.add(track, frame, ObjectMask(prompter.outline(sequence.clip, *track.start)))


def following_steps(
    sequence: OpenSequence, load: Callable[[], Prompter], followed: Callable[[int], None]
) -> Iterator[Progress]:
    """Makes the outlines that the project lacks, outward from each marked frame. `followed` is told of each frame."""
    tracks = sequence.tracks()
    lacking = {track: set(track.frames) - sequence.outlines.sureness(track).keys() for track in tracks}
    if not (total := sum(map(len, lacking.values()))):
        return
    following = _Following(sequence, load(), lacking)
    for start in sorted({track.start.frame for track in tracks}):
        for frame in following.outward([track for track in tracks if track.start.frame == start]):
            if frame is not None:
                followed(frame)
            yield Progress("Following the marked object", total - sum(map(len, lacking.values())), total)


class _Following:
    """Its steps yield each frame that got an outline, and None where they only pause."""

    def __init__(self, sequence: OpenSequence, prompter: Prompter, lacking: dict[Track, set[int]]) -> None:
        self._clip, self._outlines, self._prompter, self._lacking = sequence.clip, sequence.outlines, prompter, lacking

    def outward(self, tracks: Sequence[Track]) -> Iterator[int | None]:
        """These tracks start on one frame, so each frame is encoded once for them all."""
        start = tracks[0].start.frame
        for track in tracks:
            if start in self._lacking[track]:
                yield None
                self._save(track, start, ObjectMask(self._prompter.outline(self._clip, *track.start)))
                yield start
        ways = [self._way(tracks, step) for step in (1, -1)]
        followers: list[dict[Track, Follower]] = [{}, {}]
        for turns in zip_longest(*(batches(list(way), _FRAMES_A_TURN) for way in ways), fillvalue=()):
            for turn, way, own in zip(turns, ways, followers, strict=True):
                yield from self._turn({frame: way[frame] for frame in turn}, own)

    def _way(self, tracks: Sequence[Track], step: int) -> dict[int, list[Track]]:
        """The frames to follow one way, in order, with their tracks. An unfinished leg is followed from its start."""
        start = tracks[0].start.frame
        way: dict[int, list[Track]] = {}
        for track in tracks:
            distances = sorted(each for frame in self._lacking[track] if (each := (frame - start) * step) > 0)
            for leg, farthest in {(each - 1) // _LEG_FRAMES: each for each in distances}.items():
                for distance in range(leg * _LEG_FRAMES + 1, farthest + 1):
                    way.setdefault(start + step * distance, []).append(track)
        return {frame: way[frame] for frame in sorted(way, reverse=step < 0)}

    def _turn(self, tracks: Mapping[int, Sequence[Track]], followers: dict[Track, Follower]) -> Iterator[int | None]:
        frames, model = list(tracks), self._prompter.model
        pictures = {frame: _picture(self._clip, frame) for frame in sorted(frames)}
        encodings = (
            model.encode([pictures.pop(each) for each in batch]) for batch in batches(frames, model.frames_a_batch)
        )
        for frame, encoded in zip(frames, chain.from_iterable(encodings), strict=True):
            for track in tracks[frame]:
                if abs(frame - track.start.frame) % _LEG_FRAMES == 1:
                    followers[track] = model.follower()
                    yield from self._remind(followers[track], track, frame)
                yield None
                outline = followers[track].follow(encoded)
                if frame in self._lacking[track]:
                    self._save(track, frame, outline)
            yield frame

    def _remind(self, follower: Follower, track: Track, coming: int) -> Iterator[None]:
        """Of the marks, and of the last frames of the leg before that showed the object, as they are stored."""
        prompter, start = self._prompter, track.start.frame
        for frame, mark in filter(None, (track.origin, track.start)):
            yield None
            logits = prompter.outline(self._clip, frame, mark)
            follower.remember(prompter.encoded(self._clip, frame), logits, marked=True)
        step = 1 if coming > start else -1
        before = {
            frame: self._outlines.logits(track, frame) for frame in range(start + step, coming, step)[-_LEG_FRAMES:]
        }
        seen = [(frame, stored) for frame, stored in before.items() if stored is not None and stored.max() > 0]
        for frame, stored in seen[-_REMEMBERED_FRAMES:]:
            yield None
            follower.remember(prompter.model.encode([_picture(self._clip, frame)])[0], stored, marked=False)

    def _save(self, track: Track, frame: int, mask: ObjectMask) -> None:
        self._outlines.add(track, frame, mask)
        self._lacking[track].remove(frame)


def _picture(clip: Clip, frame: int) -> Picture:
    return clip.working_picture(frame, _SHORTER_SIDE)
