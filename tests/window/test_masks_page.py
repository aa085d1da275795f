"""Correcting found masks: the list of objects, the brush, and locks."""

import shutil

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

import kit
from driver import pixels
from mqc import api
from mqc.imaging.render import object_color

PATHS = [(30 + 5 * frame, 28) for frame in range(5)], [(165 - 5 * frame, 84) for frame in range(5)]


@pytest.fixture(scope="module")
def _two_discs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two")
    with kit.quick_models():
        api.run(kit.write_frames(folder / "two", kit.crowd(PATHS)[0]), folder / "project", api.Settings(n=1))
        api.segment(folder / "project", folder / "masks")
    return folder


@pytest.fixture
def user(new_window, quick, _two_discs, tmp_path, monkeypatch):
    """On the masks of frame 2. `upper` and `lower` are the discs' numbers."""
    monkeypatch.setattr("mqc_gui.controllers.marking.PAUSE_MS", 1)
    user = new_window()
    user.open(shutil.copytree(_two_discs, tmp_path / "copy") / "project")
    user.click(user.buttons["masks"])
    user.go(2)
    user.upper, user.lower = (int(labels(user)[y, x]) for x, y in (path[2] for path in PATHS))
    return user


def labels(user):
    return user.viewer.view.objects.labels


def rows(user):
    return {row.number: (row.name, row.frames) for row in user.masks.objects.rows[:-1]}


def type_in(user, text):
    (editor,) = (each for each in user.masks.objects.findChildren(QLineEdit) if each.isVisible())
    QTest.keyClicks(editor, text)
    QTest.keyClick(editor, Qt.Key.Key_Return)
    QTest.qWait(10)
    user.settle()


def test_the_frame_takes_most_of_the_window_and_each_object_has_its_color_and_track(user):
    panel = user.viewer.frame_panel
    assert panel.width() * panel.height() >= 0.6 * user.window.width() * user.window.height()
    assert rows(user) == {1: ("", "0–4"), 2: ("", "0–4")}
    assert all(row.quality > 0.5 for row in user.masks.objects.rows[:-1])
    assert user.workspace.mask_timeline.lane_names[:2] == ["object 1", "object 2"]
    drawn, picture = pixels(panel), user.viewer.view.picture
    for number, (x, y) in ((user.upper, PATHS[0][2]), (user.lower, PATHS[1][2])):
        color, place = np.array(list(bytes.fromhex(object_color(number)[1:]))), user.place(x, y)
        assert drawn[place.y(), place.x()] == pytest.approx(0.62 * picture[y, x] + 0.38 * color, abs=4)
    assert len({object_color(number) for number in range(1, 200)}) == 199


def test_every_edit_of_an_object_is_made_in_the_list_and_undone(user):
    before, one, other = rows(user), user.upper, user.lower
    user.choose_objects(one)
    user.press("F2")
    type_in(user, "<b>box & dog")
    assert (rows(user)[one][0], user.window.task) == ("<b>box & dog", "masks")
    user.double_click(user.masks.objects.viewport(), user.cell(user.masks.objects, other - 1))
    type_in(user, "7")
    assert rows(user).keys() == {one, 7}
    edits = {
        "end_object": {one: "0–2", 7: "0–4"},
        "split_object": {one: "0–1", 7: "0–4", 8: "2–4"},
        "keep_object": {one: "0–4"},
        "remove_object": {7: "0–4"},
    }
    for command, expected in edits.items():
        user.choose_objects(one)
        user.menu(command)
        user.settle()
        assert {number: frames for number, (_, frames) in rows(user).items()} == expected
        user.press("Ctrl+Z")
    user.choose_objects(one, 7)
    user.click(user.buttons["merge_objects"])
    assert np.unique(labels(user)).tolist() == [0, one]
    user.press(*["Ctrl+Z"] * 3)
    assert (rows(user), user.snapshot.has_object_edits) == (before, False)


def test_a_right_click_goes_to_the_object_under_the_pointer(user):
    user.choose_objects(user.upper)
    user.point(*PATHS[1][2], on_object=False)
    assert [mark.object for mark in user.snapshot.marks[2]] == [user.lower]


@pytest.mark.parametrize("only_here", [False, True])
def test_a_stroke_holds_for_its_frame_or_is_carried_on(user, only_here, monkeypatch, tmp_path):
    monkeypatch.setattr(kit.SameHue, "followed", 0)
    expected = labels(user).copy()
    user.click(user.buttons["tool_brush"])
    if only_here:
        user.click(user.buttons["only_here"])
    user.stroke((40, 28), (70, 28), (70, 50))
    painted = labels(user) != expected
    assert (set(labels(user)[painted]), painted[28, 60], painted[45, 70], painted[45, 60]) == ({user.upper}, 1, 1, 0)
    user.press("Shift+H", "]", "]")
    user.stroke((155, 60), (155, 110))
    assert not labels(user)[:, 154:157].any()
    assert labels(user)[84, 147] == user.lower
    assert bool(kit.SameHue.followed) != only_here

    seen = labels(user)
    user.press("Ctrl+G")
    assert np.array_equal(labels(user), seen)
    written = api.segment(user.app.session.project.folder, tmp_path / "out").folder
    assert np.array_equal(kit.read_mask(written / "objects/two/00002.png"), seen > 0)
    user.stroke((40, 10), (40, 50))
    assert not labels(user)[:, 40].any(), "the final mask doesn't cover a later stroke"
    user.press(*["Ctrl+Z"] * 3)
    assert np.array_equal(labels(user), expected)


def test_a_locked_range_refuses_marks_and_keeps_out_an_object_that_is_followed_through_it(user):
    user.press("I", "Right", "O")
    user.click(user.buttons["lock"])
    assert (list(user.snapshot.locked), user.buttons["lock"].text()) == ([2, 3], "Unlock 2 frames")
    before = labels(user)
    user.point(100, 20)
    assert "locked" in user.banner
    user.press("Home", "D")
    user.point(100, 20)
    user.go(3)
    assert np.array_equal(labels(user), before)
    user.press("Ctrl+L")
    assert 3 in labels(user)


def test_the_zoom_follows_an_object_unless_that_is_turned_off(user):
    camera = user.viewer.camera
    user.choose_objects(user.lower)
    user.press("Shift+Z", "End")
    assert camera.zoom > 1.5
    assert camera.center.x() == pytest.approx(PATHS[1][4][0], abs=2)
    user.press("Shift+F", "Home")
    assert camera.center.x() == pytest.approx(PATHS[1][4][0], abs=2)
