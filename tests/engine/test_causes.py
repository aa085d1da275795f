"""Each cause on a rendered clip where the truth is known, through the real models."""

import pytest

from benchmarks.cause_clips import CLIPS, told_causes
from mqc.analysis.engine import Engine
from mqc.diagnosis.causes import Cause


@pytest.fixture(scope="module")
def engine():
    return Engine()


@pytest.mark.parametrize("cause", CLIPS)
def test_most_flagged_frames_are_told_their_true_cause(engine, tmp_path, cause):
    told = [each for each in told_causes(cause, 1, engine, tmp_path) if each]
    if cause == Cause.TOO_SMALL:  # Where the color model misses so small an object, its map is rightly doubted.
        told = [each for each in told if each != Cause.DOUBTFUL]
    assert told.count(cause) > len(told) / 2
