"""The words for a candidate that isn't proposed. The scores are invented, and the real policy decides."""

from dataclasses import replace

import pytest
from PySide6.QtGui import QHelpEvent
from PySide6.QtWidgets import QApplication, QToolTip

import kit
from driver import pixels
from mqc.diagnosis.causes import Cause, Diagnosis
from mqc.pick.policies import POLICIES
from mqc.pick.records import Candidate, FlowKind
from mqc.pick.review import ReviewInputs, review
from mqc.project.review_list import listed_frames
from mqc.settings import Policy

FRAME = 5
OFFSETS = (-4, -3, -2, -1, 1, 2, 3, 4)


def invent(user, adjacent, *rivals, policy=Policy.GUARDED, screening=False, overlap=0.8):
    frames = range(len(kit.PAUSING))
    candidates = {frame: {offset: Candidate(offset, 0.85, 0.8) for offset in OFFSETS} for frame in frames}
    poor = {offset: Candidate(offset, 0.3, overlap) for offset in OFFSETS}
    candidates[FRAME] = poor | {each.offset: each for each in (Candidate(1, adjacent, overlap), *rivals)}
    inputs = ReviewInputs(
        shots=[frames],
        candidates=candidates,
        reference_areas=dict.fromkeys(frames, 0.1),
        screening=screening,
    )
    decided = review(inputs, 4, POLICIES[policy])
    flagged = [FRAME] * decided.frames[FRAME].flagged
    diagnosis = Diagnosis(Cause.OCCLUSION, "the object is in pieces, and 50% as large as in the frames round it")
    settings = replace(user.snapshot.settings, policy=policy)
    user.app.session.set_snapshot(
        replace(
            user.snapshot,
            review=decided,
            settings=settings,
            flagged=flagged,
            overview=replace(user.snapshot.overview, listed=listed_frames("walk", decided.frames, {})),
            diagnoses=dict.fromkeys(flagged, diagnosis),
        )
    )
    return user.workspace.explanation.text()


def tip(user, offset):
    point = user.grid.tiles()[offset].center().toPoint()
    QApplication.sendEvent(user.grid, QHelpEvent(QHelpEvent.Type.ToolTip, point, user.grid.mapToGlobal(point)))
    text = QToolTip.text()
    QToolTip.hideText()
    return text


@pytest.fixture
def user(user):
    user.go(FRAME)
    return user


def test_a_higher_score_that_is_refused_is_given_its_reason(user):
    cases = [
        ("failed match", 0.5, Candidate(-2, 0.78, 0.8, FlowKind.MISMATCHED), {}),
        ("shows no motion", 0.4, Candidate(-2, 0.5, 0, FlowKind.STILL), {}),
        ("too small to matter", 0.5, Candidate(-2, 0.508, 0.8), {}),
        ("blurrier", 0.5, Candidate(-2, 0.56, 0.8, confidence=0.5), {}),
        ("stopped short", 0.82, Candidate(-2, 0.9, 0.8), {"screening": True}),
        ("no candidate competes", 0.94, Candidate(-2, 0.97, 0.8), {"screening": True}),
        ("no candidate overlaps", 0.5, Candidate(-2, 0.6, 0.1), {"overlap": 0.1}),
        ("under the threshold", 0.92, Candidate(-2, 0.97, 0.8), {"policy": Policy.PAPER}),
    ]
    for reason, adjacent, rival, options in cases:
        sentence = invent(user, adjacent, rival, **options)
        assert reason in sentence.split(f"Offset −2 scores {rival.score:.3f}, but ")[1]
        assert "no candidate helps" not in sentence
        assert reason in tip(user, -2)
    assert "no candidate helps." in invent(user, 0.5)


def test_the_longest_sentence_fits(user):
    sentence = invent(user, 0.5, Candidate(-2, 0.53, 0.8), Candidate(3, 0.56, 0.8, confidence=0.5))
    assert "offset −2 scores 0.03 higher." in sentence
    assert "Mark the object, or press Enter to accept it. Offset +3" in sentence
    label = user.workspace.explanation
    label.setText(f"{sentence} Expect S-M 0.50 for its exported flow and J 0.50 for its mask.")
    assert label.heightForWidth(label.width()) <= label.height()


def test_a_failed_match_is_marked_on_its_tile(user):
    invent(user, 0.5, Candidate(-2, 0.4, 0.8))
    plain = pixels(user.grid)
    assert "failed match" not in tip(user, -2)
    invent(user, 0.5, Candidate(-2, 0.4, 0.8, FlowKind.MISMATCHED))
    rows, columns = (pixels(user.grid) != plain).any(2).nonzero()
    assert len(rows) > 100
    assert user.grid.tiles()[-2].contains(columns.mean(), rows.mean())
    assert "neither explains the pixels" in tip(user, -2)
