"""Which of a frame's candidates are worth computing."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from mqc.pick.records import Candidate


def nearest(offsets: Collection[int]) -> set[int]:
    """+1 and −1, which win most often."""
    return {offset for offset in offsets if abs(offset) <= 1}


def _inward(offset: int) -> int:
    return offset - 1 if offset > 0 else offset + 1


@dataclass(frozen=True, kw_only=True)
class Screening:
    poor_score: float = 0.8
    """Under this a flow is mostly noise or rest, and its neighbors' scores say nothing of those beyond them."""
    reach_margin: float = 0.02

    def contenders(self, adjacent: Candidate, offsets: Collection[int], known: Mapping[int, Candidate]) -> set[int]:
        """All on a poor frame. Otherwise outward, each way for as long as the last offset comes near the best so far.

        It stops at the first that aren't `known` yet. Those past a freeze have no neighbor, and are always tried.
        """
        if adjacent.score < self.poor_score:
            return set(offsets)
        wanted = {offset for offset in offsets if abs(offset) <= 1 or _inward(offset) not in offsets}
        for distance in sorted({abs(offset) for offset in offsets if offset not in wanted}):
            if not wanted <= known.keys():
                break
            least = max(known[offset].score for offset in wanted) - self.reach_margin
            inner = {offset for offset in wanted if known[offset].score >= least or not known[offset].moves}
            wanted |= {offset for offset in (-distance, distance) if offset in offsets and _inward(offset) in inner}
        return wanted
