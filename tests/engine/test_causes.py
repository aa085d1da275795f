"""Each cause on a rendered clip where the truth is known, through the real models."""

import pytest

from cause_clips import CLIPS, told_causes
from mqc.analysis.engine import Engine
from mqc.diagnosis.causes import Cause


@pytest.fixture(scope="module")
def engine():
    return Engine()


@pytest.mark.parametrize("cause", [cause for cause in CLIPS if cause != Cause.OCCLUSION])
def test_most_flagged_frames_are_told_their_true_cause(engine, tmp_path, cause):
    told = [each for each in told_causes(cause, 1, engine, tmp_path) if each]
    assert told.count(cause) > len(told) / 2


def test_an_occlusion_is_told_on_half_of_its_flagged_frames_and_is_given_no_other_cause(engine, tmp_path):
    """Where the visible parts are matched both ways, the flows show no sign of it."""
    told = [each for each in told_causes(Cause.OCCLUSION, 1, engine, tmp_path) if each]
    assert set(told) <= {Cause.OCCLUSION, Cause.UNCLEAR}
    assert told.count(Cause.OCCLUSION) >= max(len(told) / 2, 1)
