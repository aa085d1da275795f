"""Which candidates are worth computing at full size, judged by their scores at half size."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from mqc.pick.records import Candidate


def nearest(offsets: Collection[int]) -> set[int]:
    """+1 and −1 always compete: they win most often, and often by less than half size can show."""
    return {offset for offset in offsets if abs(offset) <= 1}


def _inward(offset: int) -> int:
    return offset - 1 if offset > 0 else offset + 1


@dataclass(frozen=True, kw_only=True)
class Screening:
    most_finalists: int = 2
    margin: float = 0.04
    margin_share: float = 0.15
    """Of what the best score lacks to 1. The better that is, the surer the ranking, and the narrower the margin."""
    reach_margin: float = 0.02

    def saves_work(self, offsets: Collection[int]) -> bool:
        return len(offsets) - len(nearest(offsets)) > self.most_finalists

    def to_screen(self, offsets: Collection[int], screened: Mapping[int, Candidate]) -> set[int]:
        """Outward from ±2, each way for as long as the last offset comes near the best so far.

        It stops at the first that aren't `screened` yet. Those past a freeze have no neighbor, and are always tried.
        """
        wanted = {offset for offset in offsets if abs(offset) <= 2 or _inward(offset) not in offsets}
        for distance in sorted({abs(offset) for offset in offsets if offset not in wanted}):
            if not wanted <= screened.keys():
                break
            least = max(screened[offset].score for offset in wanted) - self.reach_margin
            inner = {offset for offset in wanted if screened[offset].score >= least or not screened[offset].moves}
            wanted |= {offset for offset in (-distance, distance) if offset in offsets and _inward(offset) in inner}
        return wanted

    def finalists(self, screened: Mapping[int, Candidate]) -> set[int]:
        """The nearest, and the best few of the others that come near the best of all."""
        moving = [candidate for candidate in screened.values() if candidate.moves]
        ranked = sorted(moving, key=lambda candidate: (-candidate.score, abs(candidate.offset), candidate.offset))
        best = ranked[0].score if ranked else 0
        least = best - min(self.margin, self.margin_share * (1 - best))
        near = [each.offset for each in ranked if abs(each.offset) > 1 and each.score >= least]
        return nearest(screened) | set(near[: self.most_finalists])
