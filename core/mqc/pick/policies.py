"""The policies: which frames are examined, and which candidate replaces a frame's adjacent flow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mqc.pick.guards import Guards
from mqc.pick.paper import best_candidate
from mqc.pick.records import Candidate, FlowKind, Refusal, Unresolved, is_poor
from mqc.pick.screening import Screening
from mqc.settings import Policy


@dataclass(frozen=True, kw_only=True)
class PickPolicy:
    """Decides among a frame's candidates, as the paper does. Its guards only tell where the reference is doubtful."""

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

    def objection(
        self, candidate: Candidate, adjacent: Candidate, distrust: Unresolved | None, *, exact: bool
    ) -> str | None:
        """Why the candidate may not replace the adjacent flow. An `exact` reference can't mislead."""
        return None if candidate.moves else Refusal.NO_MOTION

    def choose(
        self, adjacent: Candidate, candidates: Sequence[Candidate], distrust: Unresolved | None, *, exact: bool
    ) -> Candidate:
        allowed = (each for each in candidates if not self.objection(each, adjacent, distrust, exact=exact))
        return best_candidate(adjacent, allowed)

    def expects_harm(self, before: float | None, after: float | None, *, of_repair: bool) -> bool:
        """Of a pick or a repair, given the quality that is expected without it and with it."""
        return False

    def unresolved(
        self, adjacent: Candidate, chosen: Candidate, candidates: Sequence[Candidate], distrust: Unresolved | None
    ) -> Unresolved | None:
        """Why a flagged frame is left to a person."""
        return None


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

    def objection(
        self, candidate: Candidate, adjacent: Candidate, distrust: Unresolved | None, *, exact: bool
    ) -> str | None:
        if candidate.kind != FlowKind.MOVING:
            return Refusal.MISMATCHED if candidate.moves else Refusal.NO_MOTION
        if distrust:
            return f"nothing is proposed where {distrust}"
        if candidate.score <= adjacent.score + self.guards.least_gain:
            return Refusal.SMALL_GAIN
        return None if exact or self.guards.is_credible(candidate, adjacent) else Refusal.VAGUE

    def expects_harm(self, before: float | None, after: float | None, *, of_repair: bool) -> bool:
        """Poor flows can't be told apart by their estimates, and go to a person anyway."""
        margin = self.guards.harmful_repair if of_repair else self.guards.harmful_pick
        return before is not None and after is not None and not is_poor(before) and after < before - margin

    def unresolved(
        self, adjacent: Candidate, chosen: Candidate, candidates: Sequence[Candidate], distrust: Unresolved | None
    ) -> Unresolved | None:
        if distrust or not any(candidate.moves for candidate in candidates):
            return distrust or Unresolved.NO_MOTION
        resolved = not self.is_weak(adjacent.score) or chosen.score >= adjacent.score + self.guards.resolving_gain
        return None if resolved else Unresolved.NOTHING_BETTER


POLICIES: Mapping[Policy, PickPolicy] = {Policy.GUARDED: GuardedPolicy(), Policy.PAPER: PickPolicy()}
