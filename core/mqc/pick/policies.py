"""The policies: which frames are examined, and which candidate replaces a frame's adjacent flow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mqc.pick.guards import Guards
from mqc.pick.paper import best_candidate
from mqc.pick.records import Candidate, FlowKind, Unresolved
from mqc.pick.screening import Screening
from mqc.settings import Policy


@dataclass(frozen=True, kw_only=True)
class PickPolicy:
    """As it stands, the paper's. Its guards only tell where the reference is doubtful."""

    guards: Guards = field(default_factory=Guards)
    screening: Screening = field(default_factory=Screening)

    def is_weak(self, adjacent_score: float) -> bool:
        return False

    def examines(self, *, low_quality: bool) -> bool:
        return low_quality

    def is_good_enough(self, adjacent_score: float) -> bool:
        return False

    def offsets_past_freeze(self, frame: int, shot: range, freeze: range) -> list[int]:
        return []

    def decide(
        self, adjacent: Candidate, candidates: Sequence[Candidate], distrust: Unresolved | None, *, exact: bool
    ) -> tuple[Candidate, Unresolved | None]:
        """The flow to use, and why the frame is unresolved if it is. An `exact` reference can't mislead."""
        return best_candidate(adjacent, candidates), None


class GuardedPolicy(PickPolicy):
    """The default: the paper's rule on every frame, but only where its reference can be trusted."""

    def is_weak(self, adjacent_score: float) -> bool:
        """avgSM flags half of any clip, even one that is bad throughout."""
        return adjacent_score < self.guards.weak_score

    def examines(self, *, low_quality: bool) -> bool:
        """Frames above avgSM gain from a better candidate too."""
        return True

    def is_good_enough(self, adjacent_score: float) -> bool:
        """Past this, what a candidate seems to gain is mostly the reference's own error."""
        return adjacent_score >= self.guards.good_score

    def offsets_past_freeze(self, frame: int, shot: range, freeze: range) -> list[int]:
        """To the nearest differing frame on each side, however far."""
        return [other - frame for other in (freeze.start - 1, freeze.stop) if other in shot]

    def decide(
        self, adjacent: Candidate, candidates: Sequence[Candidate], distrust: Unresolved | None, *, exact: bool
    ) -> tuple[Candidate, Unresolved | None]:
        if distrust:
            return adjacent, distrust
        if not any(candidate.moves for candidate in candidates):
            return adjacent, Unresolved.NO_MOTION
        real = (each for each in candidates if each.kind == FlowKind.MOVING)
        best = best_candidate(adjacent, (each for each in real if exact or self.guards.is_credible(each, adjacent)))
        chosen = best if best.score > adjacent.score + self.guards.least_gain else adjacent
        resolved = not self.is_weak(adjacent.score) or chosen.score >= adjacent.score + self.guards.resolving_gain
        return chosen, None if resolved else Unresolved.NOTHING_BETTER


POLICIES: Mapping[Policy, PickPolicy] = {Policy.GUARDED: GuardedPolicy(), Policy.PAPER: PickPolicy()}
