"""Which marked frame each object is followed from, on each frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from mqc.marks.records import Mark, Marks


class MarkedFrame(NamedTuple):
    frame: int
    mark: Mark


@dataclass(frozen=True, kw_only=True)
class Track:
    """One object, followed both ways from one marked frame, as far as the frames that are nearer to another."""

    start: MarkedFrame
    origin: MarkedFrame | None
    """For a correction, the mark that first showed the object. Its look there is remembered too."""
    frames: range

    @property
    def object(self) -> int:
        return self.start.mark.object


def marked_frames(marks: Mapping[int, Marks]) -> list[MarkedFrame]:
    return [MarkedFrame(frame, mark) for frame in sorted(marks) for mark in marks[frame]]


def plan_tracks(shots: Sequence[range], marks: Mapping[int, Marks], pins: Sequence[MarkedFrame] = ()) -> list[Track]:
    """In the order of their shots. `pins` show found objects, which marks may correct."""
    marked = [each for each in marked_frames(marks) if not each.mark.only_here]
    single = [each for each in marked_frames(marks) if each.mark.only_here]
    tracks = []
    for shot in shots:
        in_shot = [each for each in marked if each.frame in shot]
        pinned = {pin.mark.object: pin for pin in pins if pin.frame in shot}
        for number in sorted({mark.object for _, mark in in_shot if not mark.gone or mark.object in pinned}):
            starts = [each for each in in_shot if each.mark.object == number]
            origins = {start: _origin(start, starts, pinned.get(number)) for start in starts}
            borders = [shot.start, *(_border(*pair, origins) for pair in pairwise(starts)), shot.stop]
            for start, (first, stop) in zip(starts, pairwise(borders), strict=True):
                tracks.append(Track(start=start, origin=origins[start], frames=range(first, stop)))
        tracks += (
            Track(start=each, origin=None, frames=range(each.frame, each.frame + 1))
            for each in single
            if each.frame in shot
        )
    return tracks


def _origin(start: MarkedFrame, starts: Sequence[MarkedFrame], pin: MarkedFrame | None) -> MarkedFrame | None:
    seen = [each for each in starts if not each.mark.gone]
    fresh = [each for each in seen if not each.mark.corrects]
    if start in fresh:
        return None
    others = fresh or ([pin] if pin else seen if start.mark.gone else [])
    return min(others, key=lambda each: abs(each.frame - start.frame), default=None)


def _border(before: MarkedFrame, after: MarkedFrame, origins: Mapping[MarkedFrame, MarkedFrame | None]) -> int:
    """The first frame of `after`'s stretch. That an object is gone says nothing of the frames that lead up to there."""
    if after.mark.gone and (origin := origins[after]) and origin.frame < after.frame:
        return after.frame
    if before.mark.gone and (origin := origins[before]) and origin.frame > before.frame:
        return before.frame + 1
    return (before.frame + after.frame) // 2 + 1
