"""The rules that tell where a score can't be trusted. docs/method.md gives the reason for each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from mqc.pick.records import Candidate, Unresolved


@dataclass(frozen=True, kw_only=True)
class Guards:
    weak_score: float = 0.7
    good_score: float = 0.93
    trusted_overlap: float = 0.3
    repairable_overlap: float = 0.15
    largest_area_ratio: float = 3
    least_gain: float = 0.01
    resolving_gain: float = 0.05
    confidence_slack: float = 0.02
    convincing_score: float = 0.85
    convincing_gain: float = 0.08
    # Two flows' estimates differ by chance far more than those of one flow and its repair do.
    harmful_pick: float = 0.15
    harmful_repair: float = 0.05

    def is_credible(self, candidate: Candidate, adjacent: Candidate) -> bool:
        """A poor flow's map is vague, and a vague map can match a wrong reference better than a right one does."""
        as_sharp = candidate.confidence >= adjacent.confidence - self.confidence_slack
        return as_sharp or candidate.score >= min(self.convincing_score, adjacent.score + self.convincing_gain)

    def unrepairable(self, candidates: Iterable[Candidate], *, trusted: bool) -> tuple[int, ...]:
        """Their offsets. A model's outline that cuts across what moves, or lies elsewhere, could only harm a flow."""
        return tuple(
            each.offset
            for each in candidates
            if not (each.moves and (trusted or each.overlap > self.repairable_overlap))
        )

    def doubt(self, candidates: Sequence[Candidate], area: float, median_area: float) -> Unresolved | None:
        """Why a model's map can't be trusted. The areas are its own: this frame's, and the shot's median."""
        if area == 0:
            return Unresolved.NO_OBJECT
        if area > self.largest_area_ratio * median_area:
            return Unresolved.REFERENCE_TOO_LARGE
        moving = [candidate for candidate in candidates if candidate.moves]
        if moving and all(candidate.overlap <= self.trusted_overlap for candidate in moving):
            return Unresolved.REFERENCE_UNMATCHED
        return None
