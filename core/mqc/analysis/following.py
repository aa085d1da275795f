"""Outlining marked objects, and following them through their shots."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, zip_longest
from typing import Any

from mqc.footage.clip import Clip
from mqc.imaging.arrays import Floats, Picture
from mqc.marks.model import Follower, ObjectModel, Outline
from mqc.marks.prompts import outline_of
from mqc.marks.records import Mark
from mqc.marks.tracks import Track
from mqc.progress import Progress, batches
from mqc.project.sequence import OpenSequence

_SHORTER_SIDE = 512
_KEPT_ENCODINGS = 3
# Each way in turn. A video is read in order within a turn, even when it is followed backward.
_FRAMES_A_TURN = 8
_RESUMED_FRAMES = 2


class Outliner:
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
        return outline_of(mark, self.model, self.encoded(clip, frame), clip.survey.crop)


def outline_frame(sequence: OpenSequence, outliner: Outliner, frame: int) -> None:
    outliner.encoded(sequence.clip, frame)
    for track in sequence.tracks():
        if track.start.frame == frame and sequence.outlines.logits(track, frame) is None:
            sequence.outlines.add(track, frame, Outline(outliner.outline(sequence.clip, *track.start)))


def following_steps(
    sequence: OpenSequence, load: Callable[[], Outliner], followed: Callable[[int], None]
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

    def __init__(self, sequence: OpenSequence, outliner: Outliner, lacking: dict[Track, set[int]]) -> None:
        self._clip, self._outlines, self._outliner, self._lacking = sequence.clip, sequence.outlines, outliner, lacking

    def outward(self, tracks: Sequence[Track]) -> Iterator[int | None]:
        """These tracks start on one frame, so each frame is encoded once for them all."""
        start = tracks[0].start.frame
        for track in tracks:
            if start in self._lacking[track]:
                yield None
                self._save(track, start, Outline(self._outliner.outline(self._clip, *track.start)))
                yield start
        frames = sorted(set[int]().union(*(self._lacking[track] for track in tracks)))
        ways = [frame for frame in frames if frame > start], [frame for frame in reversed(frames) if frame < start]
        followers: list[dict[Track, Follower]] = [{}, {}]
        for turns in zip_longest(*(batches(way, _FRAMES_A_TURN) for way in ways), fillvalue=()):
            for turn, own in zip(turns, followers, strict=True):
                yield from self._turn(turn, tracks, own)

    def _turn(
        self, frames: Sequence[int], tracks: Sequence[Track], followers: dict[Track, Follower]
    ) -> Iterator[int | None]:
        pictures = {frame: _picture(self._clip, frame) for frame in sorted(frames)}
        model = self._outliner.model
        encodings = (
            model.encode([pictures.pop(each) for each in batch]) for batch in batches(frames, model.frames_a_batch)
        )
        for frame, encoded in zip(frames, chain.from_iterable(encodings), strict=True):
            for track in (track for track in tracks if frame in self._lacking[track]):
                if track not in followers:
                    followers[track] = model.follower()
                    yield from self._remind(followers[track], track, frame)
                yield None
                self._save(track, frame, followers[track].follow(encoded))
            yield frame

    def _remind(self, follower: Follower, track: Track, coming: int) -> Iterator[None]:
        """Of the marks, and if it resumes, of the last frames that were followed."""
        outliner, start = self._outliner, track.start.frame
        for frame, mark in filter(None, (track.origin, track.start)):
            yield None
            logits = outliner.outline(self._clip, frame, mark)
            follower.remember(outliner.encoded(self._clip, frame), logits, marked=True)
        step = 1 if coming > start else -1
        for frame in range(start + step, coming, step)[-_RESUMED_FRAMES:]:
            if (stored := self._outlines.logits(track, frame)) is not None and stored.max() > 0:
                yield None
                follower.remember(outliner.model.encode([_picture(self._clip, frame)])[0], stored, marked=False)

    def _save(self, track: Track, frame: int, outline: Outline) -> None:
        self._outlines.add(track, frame, outline)
        self._lacking[track].remove(frame)


def _picture(clip: Clip, frame: int) -> Picture:
    return clip.working_picture(frame, _SHORTER_SIDE)
