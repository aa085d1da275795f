"""The paper's rule for finding and replacing low-quality flows."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from mqc.pick.records import Candidate

TOLERANCE = 1e-6
"""Scores this close are equal, so that rounding decides nothing."""


def adjacent_offset(frame: int, shot: range) -> int:
    return 1 if frame + 1 in shot else -1 if frame - 1 in shot else 0


def candidate_offsets(frame: int, shot: range, n: int) -> list[int]:
    """Eq. 6: ±1 … ±n, within the shot."""
    return [offset for offset in range(-n, n + 1) if offset and frame + offset in shot]


def avg_sm(adjacent_scores: Sequence[float]) -> float:
    """Eq. 7."""
    return fmean(adjacent_scores)


def is_low_quality(adjacent_score: float, threshold: float) -> bool:
    """Eq. 8."""
    return adjacent_score <= threshold + TOLERANCE


def best_candidate(adjacent: Candidate, candidates: Iterable[Candidate]) -> Candidate:
    """Eq. 9. Ties keep the adjacent flow, and then the nearest frame."""
    moving = (candidate for candidate in candidates if candidate.moves)
    best = max(moving, key=lambda candidate: (candidate.score, -abs(candidate.offset)), default=adjacent)
    return best if best.score > adjacent.score + TOLERANCE else adjacent
