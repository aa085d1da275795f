import shutil
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

import kit
from driver import pixels
from mqc import api
from mqc.imaging.render import OBJECT_COLORS
from mqc.jobs.context import WorkerContext
from mqc.marks.records import Mark
from mqc.models.registry import listings
from mqc.progress import finish, silent
from mqc.view.snapshot import LANES


@pytest.fixture(scope="module")
def _decoy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("decoy")
    footage = kit.write_frames(folder / "decoy", kit.decoy_scene()[0])
    with kit.quick_models(), api.Project(api.run(footage, folder / "project").project, writable=True) as project:
        finish(WorkerContext(silent).analyze(project, "decoy"), silent)
    return folder


@pytest.fixture
def marker(new_window, quick, _decoy, tmp_path, monkeypatch):
    """On the first frame of a clip whose color map has the wrong object, with the marking tool on."""
    monkeypatch.setattr("mqc_gui.controllers.marking.PAUSE_MS", 600_000)
    user = new_window()
    user.open(shutil.copytree(_decoy, tmp_path / "copy") / "project")
    user.press("Home", "B")
    return user


def middles(user):
    """Of each object's contour on show."""
    return {
        each.mark.object: [tuple(np.ptp(piece, 0) / 2 + np.min(piece, 0)) for piece in each.contour]
        for each in user.viewer.view.objects.shown
        if each.contour is not None
    }


def near(*place):
    return pytest.approx(place, abs=3)


def test_a_click_is_segmented_at_once_and_followed_when_the_clicking_stops(marker):
    user, old = marker, marker.snapshot.curves.adjacent
    assert user.frames[4].proposal is None
    user.point(50, 56)
    assert middles(user) == {1: [near(50, 56)]}
    assert user.workspace.reference.currentText() == "marks"
    scores = user.timeline.scores
    assert np.isnan(user.snapshot.curves.adjacent[1:]).all()
    assert scores.dimmed["adjacent"].yData[1:] == pytest.approx(old[1:])

    user.press("End")
    assert middles(user) == {1: [near(85, 56)]}
    assert user.snapshot.flagged == kit.AT_REST
    assert user.frames[4].score_of(user.frames[4].proposal) > 0.85
    assert np.isnan(scores.dimmed["adjacent"].yData).all()
    assert list(np.flatnonzero(user.snapshot.curves.lanes[LANES.index("marks")])) == [0]
    user.press("Shift+Y")
    assert user.at == 0

    user.press("Escape", "Ctrl+Z")
    assert (user.snapshot.reference, user.snapshot.marks, middles(user)) == ("color", {}, {})
    assert user.snapshot.curves.adjacent == pytest.approx(old)


def test_following_starts_by_itself_after_a_pause(new_window, project, monkeypatch):
    monkeypatch.setattr("mqc_gui.controllers.marking.PAUSE_MS", 50)
    user = new_window()
    user.open(project)
    user.choose(user.workspace.reference, "marks")
    user.point(60, 56)
    user.until(lambda: user.snapshot.summary.complete and user.frames[10].reference == "marked")


def test_marks_are_added_moved_removed_and_undone(marker):
    user = marker
    user.point(50, 56, settle=False)
    user.point(160, 30)
    assert sorted(middles(user)[1]) == [near(50, 56), near(160, 30)]
    user.point(170, 40, on_object=False)
    user.point(160, 30)
    assert middles(user) == {1: [near(50, 56)]}
    ((mark,),) = user.snapshot.marks.values()
    assert (mark.points, mark.not_points) == ((near(50, 56),), (near(170, 40),))

    user.point(170, 40)
    user.sweep((50, 56), (150, 20))
    assert middles(user) == {1: [near(160, 30)]}
    user.press("Ctrl+Z")
    assert middles(user) == {1: [near(50, 56)]}
    user.press("Shift+B")
    assert (user.snapshot.marks, user.snapshot.reference) == ({}, "color")


def test_two_objects_have_their_own_colors_and_a_box_can_be_resized(marker):
    user = marker
    user.sweep((26, 32), (60, 70))
    user.sweep((60, 70), (74, 80))
    assert user.snapshot.marks[0][0].box == near(26, 32, 49, 49)
    user.press("D")
    user.point(160, 30)
    user.press("End")
    assert middles(user) == {1: [near(85, 56)], 2: [near(160, 30)]}
    user.press("Escape")
    drawn = pixels(user.viewer.frame_panel)
    for color in OBJECT_COLORS[:2]:
        assert (np.abs(drawn - QColor(color).getRgb()[:3]).sum(2) < 30).sum() > 40

    user.choose_objects(2)
    user.press("Shift+D")
    assert user.snapshot.marks[10] == (Mark(object=2, gone=True),)
    assert middles(user)[2] == []
    user.menu("remove_all_marks")
    user.settle()
    assert user.snapshot.marks == {}


def test_a_refused_click_says_why_and_leaves_nothing_to_undo(marker):
    marker.point(160, 30)
    marker.press("D")
    marker.point(50, 56, on_object=False)
    assert "Mark a point on it" in marker.banner
    marker.press("Ctrl+Z")
    assert not marker.window.commands["undo"].isEnabled()


def test_after_segment_an_edit_changes_only_the_object_that_it_touches(new_window, quick, tmp_path):
    paths = [(30 + 5 * frame, 28) for frame in range(5)], [(165 - 5 * frame, 84) for frame in range(5)]
    footage = kit.write_frames(tmp_path / "two", kit.crowd(paths)[0])
    user = new_window()
    user.open(api.run(footage, tmp_path / "project", api.Settings(n=1)).project)
    user.press("Ctrl+G", "Home", "B")
    found = middles(user)
    assert sorted(found.values()) == [[near(30, 28)], [near(165, 84)]]
    user.point(165, 84)
    ((mark,),) = user.snapshot.marks.values()
    assert (found[mark.object], bool(mark.corrects)) == ([near(165, 84)], True)
    assert middles(user) == {number: [near(*place)] for number, (place,) in found.items()}

    user.choose_objects(mark.object)
    user.press("Shift+Del")
    assert list(middles(user).values()) == [[near(30, 28)]]
    user.press("Ctrl+Z", "Ctrl+Z")
    assert (middles(user), user.snapshot.has_object_edits, user.snapshot.outdated) == (found, False, set())


def test_a_drawn_region_is_ignored_until_that_is_undone(marker):
    user, before = marker, marker.snapshot.curves.adjacent
    user.menu("tool_ignore")
    user.sweep((135, 5), (185, 55))
    user.until(lambda: user.snapshot.summary.complete)
    user.press("B")
    assert (user.viewer.view.reference_map.max(), user.snapshot.marks) == (0, {})
    user.press("Ctrl+Z")
    assert user.snapshot.curves.adjacent == pytest.approx(before)


def test_without_sam_the_masks_can_be_looked_at_and_it_says_why_once(user):
    with api.registered(*(replace(each, factory=None) for each in listings() if each.name == "sam2")):
        user.press("B")
        assert "sam2" in user.banner
        user.click(user.window.banner.dismiss_button)
        user.press("Right")
        QTest.qWait(300)
        user.settle()
    assert (user.banner, user.window.task) == ("", "masks")


def test_a_double_click_leaves_no_point_and_zooms(marker):
    user = marker
    user.point(50, 56)
    marks = user.snapshot.marks
    user.double_click(user.viewer.frame_panel, user.place(160, 30))
    assert (user.snapshot.marks, user.viewer.camera.zoom > 1) == (marks, True)
    assert not user.window.commands["redo"].isEnabled()
    user.press("Ctrl+Z")
    assert user.snapshot.marks == {}


def test_the_marked_frame_is_scored_before_the_object_is_followed_and_the_plot_shows_the_gain(marker):
    user, old = marker, marker.snapshot.curves.adjacent
    user.point(50, 56)
    assert user.frames[0].adjacent_score > 0.85
    assert user.frames[1].adjacent_score is None
    user.press("B")
    assert user.timeline.scores.lines["unmarked"].yData == pytest.approx(old)
    assert min(user.timeline.scores.lines["marked_output"].yData - old) > 0.3
