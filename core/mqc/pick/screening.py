"""Which candidates are worth computing at full size, judged by their scores at half size."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from mqc.pick.records import Candidate


def nearest(offsets: Collection[int]) -> set[int]:
    """+1 and −1 always compete: they win most often, and often by less than half size can show."""
    return {offset for offset in offsets if abs(offset) <= 1}


@dataclass(frozen=True, kw_only=True)
class Screening:
    most_finalists: int = 2
    margin: float = 0.04

    def saves_work(self, offsets: Collection[int]) -> bool:
        return len(offsets) - len(nearest(offsets)) > self.most_finalists

    def finalists(self, screened: Mapping[int, Candidate]) -> set[int]:
        """The nearest, and the best few of the others that come near the best of all."""
        moving = [candidate for candidate in screened.values() if candidate.moves]
        ranked = sorted(moving, key=lambda candidate: (-candidate.score, abs(candidate.offset), candidate.offset))
        near = [each.offset for each in ranked if abs(each.offset) > 1 and each.score >= ranked[0].score - self.margin]
        return nearest(screened) | set(near[: self.most_finalists])
