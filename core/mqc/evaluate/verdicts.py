"""How good the estimates and the review list were, against the true masks."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from mqc.evaluate.statistics import rank_correlation

BAD_S_MEASURE, BAD_J = 0.75, 0.6
HARM = 0.05


class Verdict(NamedTuple):
    """On one frame's exported flow, or on its final mask."""

    estimate: float
    truth: float
    is_listed: bool
    is_bad: bool
    is_harmed: bool | None = None
    """Whether picking and repair made a flow clearly worse than the adjacent one."""


class VerdictFigures(NamedTuple):
    """A share of no frames is None."""

    frames: int
    bad: int
    listed: int
    rank_correlation: float | None
    mean_error: float
    listed_that_are_bad: float | None
    bad_that_are_listed: float | None
    made_worse: float | None

    @classmethod
    def of(cls, verdicts: Sequence[Verdict]) -> "VerdictFigures":
        return cls(
            len(verdicts),
            sum(each.is_bad for each in verdicts),
            sum(each.is_listed for each in verdicts),
            rank_correlation([each.estimate for each in verdicts], [each.truth for each in verdicts]),
            fmean(abs(each.estimate - each.truth) for each in verdicts),
            _share([each.is_bad for each in verdicts if each.is_listed]),
            _share([each.is_listed for each in verdicts if each.is_bad]),
            _share([each.is_harmed for each in verdicts if each.is_harmed is not None]),
        )


def _share(answers: Sequence[bool]) -> float | None:
    return fmean(answers) if answers else None
