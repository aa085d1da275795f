"""The review list, from its first entry to its end."""

import pytest

import kit
from driver import pixels
from mqc import api


def opened(new_window, footage, tmp_path):
    api.run(footage, tmp_path / "project", api.Settings(n=1))
    user = new_window()
    user.open(tmp_path / "project")
    return user


@pytest.fixture
def stranded(new_window, quick, tmp_path):
    return opened(new_window, kit.write_clip(tmp_path / "walk", kit.LONG_PAUSE), tmp_path)


def spans(user):
    return [entry.span for entry in user.workspace.review_list.model.rows]


def test_a_good_clip_has_an_empty_list(user):
    assert (spans(user), user.workspace.review_list.count.text()) == ([], "No frames to review.")
    user.press("Home")
    assert not user.buttons["remedy"].isVisible()
    assert "Expect S-M 0.9" in user.workspace.explanation.text()


def test_an_entry_is_excluded_as_advised_and_the_counts_follow(stranded):
    user, button = stranded, stranded.buttons["remedy"]
    user.press("Home", "N")
    assert (spans(user), user.at in kit.STRANDED) == (["3–6"], True)
    assert user.workspace.explanation.text().startswith("Object at rest: ")
    assert (button.text(), user.snapshot.overview.main_cause) == ("Exclude these 4 frames", "object at rest")
    user.click(button)
    assert [frame.frame for frame in user.frames if frame.excluded] == kit.STRANDED
    assert (spans(user), user.snapshot.overview.main_cause, button.isVisible()) == ([], "", False)
    assert user.window.status.message.text().endswith(" 0 to review")
    user.press("Ctrl+Z")
    assert user.workspace.review_list.count.text() == "4 frames to review."


def test_frames_are_accepted_singly_or_by_the_entry_and_can_be_put_back(stranded):
    user = stranded
    user.go(3)
    user.press("Return")
    assert spans(user) == ["4–6"]
    user.press("N", "Shift+Return")
    assert spans(user) == []
    user.go(5)
    user.press("Backspace")
    assert spans(user) == ["5"]


def test_the_fault_is_outlined_on_its_object(stranded):
    user = stranded
    user.go(4)
    (fault,) = user.viewer.view.faults
    assert (fault.cause, fault.object) == ("object at rest", 0)
    assert fault.contour.mean(0) == pytest.approx((56, 56), abs=8)
    assert (abs(pixels(user.viewer.frame_panel) - (0xFF, 0x7A, 0x6B)).sum(2) < 30).sum() > 50
    user.press("Ctrl+G")
    assert [each.object for each in user.viewer.view.faults] == [1]


def test_a_doubtful_reference_offers_marking(new_window, quick, tmp_path):
    pictures, _ = kit.decoy_scene([50, 55, 60, 65, 70, 75])
    user = opened(new_window, kit.write_frames(tmp_path / "decoy", pictures), tmp_path)
    user.go(2)
    assert user.workspace.explanation.text().startswith("Reference doubtful: ")
    assert user.buttons["remedy"].text() == "Mark the object"
    user.press("Y")
    user.point(60, 56)
    user.press("B")
    assert (spans(user), user.frames[2].quality > 0.85) == ([], True)
