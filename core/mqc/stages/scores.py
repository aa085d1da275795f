"""The scores of motion maps against one reference."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from mqc.cache.series import Place, Stored
from mqc.imaging.picture_files import decode_image
from mqc.pick.records import Candidate, FlowKind
from mqc.stages.maps import Maps
from mqc.stages.stage import Made, Stage, Tools

_KINDS = {kind.value: kind for kind in FlowKind}


class Scores(Stage):
    name = "score"
    reads_frames = False

    def __init__(self, motion: Stage, reference: Maps) -> None:
        super().__init__(motion.store, motion, reference)
        self._motion, self._reference = motion, reference

    def candidates(self, frames: range | None = None) -> dict[int, dict[int, Candidate]]:
        """By frame and offset."""
        found: dict[int, dict[int, Candidate]] = {}
        for (frame, offset), facts in self.facts(frames).items():
            found.setdefault(frame, {})[offset] = _candidate(offset, facts)
        return found

    def required(self, tools: Tools, frame: int, offset: int) -> Candidate:
        return _candidate(offset, self.require(tools, (frame, offset))[0].facts)

    def compute(self, tools: Tools, places: Sequence[Place]) -> Iterator[Made]:
        for frame, group in groupby(places, lambda place: place[0]):
            own = list(group)
            maps = [
                (offset, _KINDS[kind], decode_image(png))
                for (_, offset), (kind, png) in zip(own, self._motion.require(tools, *own), strict=True)
            ]
            for candidate in tools.scorer.rescore(maps, self._reference.required(tools, frame)):
                yield self.made(frame, candidate)

    def made(self, frame: int, candidate: Candidate) -> Made:
        facts = candidate.score, candidate.overlap, candidate.kind, candidate.confidence
        return Made(self, (frame, candidate.offset), lambda: Stored(facts))


def _candidate(offset: int, facts: Any) -> Candidate:
    score, overlap, kind, confidence = facts
    return Candidate(offset, score, overlap, _KINDS[kind], confidence)
