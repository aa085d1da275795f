"""The default policy: the paper's rule, applied only where its reference can be trusted."""

from collections.abc import Sequence

from mqc.pick.paper import best_candidate
from mqc.pick.records import Candidate, FlowKind, Unresolved

WEAK_SCORE = 0.7
GOOD_SCORE = 0.9
TRUSTED_OVERLAP = 0.3
LARGEST_AREA_RATIO = 3
LEAST_GAIN = 0.002
CONFIDENCE_SLACK = 0.02
CONVINCING_SCORE = 0.8


def is_weak(adjacent_score: float) -> bool:
    """avgSM flags half of any clip, even one that is bad throughout."""
    return adjacent_score < WEAK_SCORE


def is_good(adjacent_score: float) -> bool:
    """Frames above avgSM gain from a better candidate too, but a good flow seldom from a distant one."""
    return adjacent_score >= GOOD_SCORE


def is_credible(candidate: Candidate, adjacent: Candidate) -> bool:
    """A poor flow's map is vague, and a vague map can match a wrong reference better than a right one does."""
    return candidate.confidence >= adjacent.confidence - CONFIDENCE_SLACK or candidate.score >= CONVINCING_SCORE


def offsets_past_freeze(frame: int, shot: range, freeze: range) -> list[int]:
    """To the nearest differing frame on each side, however far."""
    return [other - frame for other in (freeze.start - 1, freeze.stop) if other in shot]


def doubt(candidates: Sequence[Candidate], area: float, median_area: float) -> Unresolved | None:
    """Why the color map can't be trusted. The areas are its own: this frame's, and the shot's median."""
    if area == 0:
        return Unresolved.NO_OBJECT
    if area > LARGEST_AREA_RATIO * median_area:
        return Unresolved.REFERENCE_TOO_LARGE
    moving = [candidate for candidate in candidates if candidate.kind == FlowKind.MOVING]
    if moving and all(candidate.overlap <= TRUSTED_OVERLAP for candidate in moving):
        return Unresolved.REFERENCE_UNMATCHED
    return None


def decide(
    adjacent: Candidate, candidates: Sequence[Candidate], distrust: Unresolved | None, *, exact: bool
) -> tuple[Candidate, Unresolved | None]:
    """The flow to use, and why the frame is unresolved if it is. An `exact` reference can't mislead."""
    if distrust:
        return adjacent, distrust
    if all(candidate.kind != FlowKind.MOVING for candidate in candidates):
        return adjacent, Unresolved.NO_MOTION
    best = best_candidate(adjacent, (each for each in candidates if exact or is_credible(each, adjacent)))
    if best.score > adjacent.score + LEAST_GAIN:
        return best, None
    return adjacent, Unresolved.NOTHING_BETTER if is_weak(adjacent.score) else None
