import re
from dataclasses import replace
from xml.etree import ElementTree

import av
import numpy as np
import pytest
from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QComboBox, QDoubleSpinBox, QInputDialog

import kit
from driver import pixels
from mqc_gui.views.help import ShortcutSheet


def test_all_panels_zoom_and_pan_together(user):
    panels = user.viewer.panels
    anchor = panels[0].to_widget(60, 50).toPoint()
    user.wheel(panels[0], anchor, 5)
    assert user.viewer.camera.zoom > 4
    assert (panels[0].to_widget(60, 50).toPoint() - anchor).manhattanLength() < 6
    user.drag(panels[0], QPoint(100, 60), QPoint(70, 50))
    assert (panels[0].to_widget(60, 50).toPoint() - anchor + QPoint(30, 10)).manhattanLength() < 8
    middle = user.viewer.camera.center
    assert all((each.to_widget(middle.x(), middle.y()) - each.area().center()).manhattanLength() < 1 for each in panels)
    user.press("0")
    assert user.viewer.camera.zoom == 1


def test_the_zoom_follows_what_moves_before_there_are_any_masks(user):
    user.press("Home")
    user.wheel(user.viewer.frame_panel, user.place(50, 56), 5)
    before = user.viewer.camera.center.x()
    user.press("End")
    assert user.viewer.camera.center.x() - before == pytest.approx(25, abs=4)


def test_the_pointer_reads_the_flow_and_the_maps(user):
    user.go(1)
    user.press("Shift+W")
    user.hover(user.viewer.flow_panel, user.viewer.flow_panel.to_widget(54.5, 56.5).toPoint())
    readout = dict(re.findall(r"(\w+) ([-+\d.]+)", user.window.status.message.text()))
    values = [float(readout[name]) for name in ("u", "v", "magnitude", "reference", "motion")]
    assert values == pytest.approx([4, 0, 4, 1, 1], abs=0.2)


def test_overlays_come_and_go(user):
    user.go(1)
    plain = pixels(user.viewer)
    for key in "RMGAE":
        user.press(key)
        assert (pixels(user.viewer) != plain).any(2).sum() > 200
        user.press(key)
        assert np.array_equal(pixels(user.viewer), plain)


def test_the_wipe_shows_the_adjacent_flow_on_its_left(user):
    user.go(4)
    user.press("Shift+W")
    panel = user.viewer.flow_panel
    spot = panel.to_widget(61, 56).toPoint()

    def color():
        return pixels(panel)[spot.y(), spot.x()].tolist()

    adjacent = color()
    user.press("4")
    candidate = color()
    user.press("W")
    assert color() == adjacent != candidate
    user.drag(panel, QPoint(panel.width() // 2, 80), QPoint(10, 80))
    assert color() == candidate
    assert {each.wipe for each in user.viewer.panels} - {None} == {panel.wipe}
    user.press("Escape")
    assert (user.viewer.view.offset, user.viewer.view.wiped.offset) == (1, user.frames[4].proposal)


def test_without_the_camera_the_background_is_still(user):
    user.go(1)
    user.press("Shift+W")
    velocities = [user.viewer.view.shown.velocity]
    user.press("Z")
    velocities.append(user.viewer.view.shown.velocity)
    row, disc, ground = len(velocities[0]) // 2, *(round(x / 192 * velocities[0].shape[1]) for x in (54, 150))
    assert [each[row, place, 0] for each in velocities for place in (disc, ground)] == pytest.approx(
        [4, -1, 5, 0], abs=0.2
    )


def test_tiles_frame_a_small_object_and_follow_the_zoom(new_window, quick, tmp_path):
    user = new_window()
    user.open(kit.write_clip(tmp_path / "small", [50, 53, 56], radius=8))
    user.go(1)

    def object_share():
        tile = user.grid.tiles()[1].toRect()
        motion_map = pixels(user.grid)[tile.center().y() + 12 : tile.bottom() - 4, tile.left() + 4 : tile.right() - 4]
        return (motion_map.min(2) > 200).mean()

    framed = object_share()
    user.menu("frame_tiles")
    assert framed > 3 * object_share() > 0
    user.wheel(user.viewer.frame_panel, user.place(170, 20), 6)
    assert object_share() < 0.02  # The tile's text is white too.


def test_true_scores_are_drawn_before_and_after_and_on_the_tiles(user):
    user.go(4)
    user.press("Return")
    before, after = (user.timeline.scores.lines[name].yData[4] for name in ("true_adjacent", "true_picked"))
    assert after > before + 0.2
    assert user.grid.true_scores[user.frames[4].pick.offset].score == pytest.approx(after)
    assert user.grid.true_scores.keys() == user.grid.images.keys()


def test_flicker_alternates_with_the_partner(user):
    user.go(1)
    user.press("2", "F")
    assert np.array_equal(user.viewer.view.partner, kit.scene(kit.PAUSING)[0][3])
    user.until(lambda: user.viewer.shows_partner)
    user.until(lambda: not user.viewer.shows_partner)


def test_the_color_scale_is_by_frame_by_clip_or_fixed(user):
    user.go(4)
    scales = [user.viewer.view.shown.scale]
    for mode in ("scale_clip", "scale_fixed"):
        user.menu(mode)
        if mode == "scale_fixed":
            user.fill(field := user.dialog(QInputDialog).findChild(QDoubleSpinBox), 12)
            QTest.keyClick(field, Qt.Key.Key_Return)
        user.settle()
        scales.append(user.viewer.view.shown.scale)
    # At rest the frame has only the camera's 1 px; elsewhere in the clip the disc moves 4.
    assert 1 <= scales[0] < 2
    assert 4 <= scales[1] < 7
    assert scales[2] == 12


def test_playback_loops_or_stops_at_the_end(user):
    seen = []
    user.go(0)
    user.app.playhead.moved.connect(lambda: seen.append(user.at))
    user.press("Space", settle=False)
    user.until(lambda: seen != sorted(seen))
    user.press("L", settle=False)
    user.until(lambda: not user.window.commands["play"].isChecked())
    assert user.at == 10


def test_the_timeline_zooms_and_follows_the_playhead(user):
    user.go(0)
    user.wheel(user.timeline.canvas.viewport(), user.timeline.position_of(0, 0.6), 6)
    assert user.timeline.span()[1] < 9
    user.press("End")
    left, right = user.timeline.span()
    assert 1 < left < 10 < right
    user.drag(user.timeline.canvas.viewport(), *(user.timeline.position_of(frame, 2, row=1) for frame in (5, 7)))
    assert user.timeline.span()[0] == pytest.approx(left - 2, abs=0.6)


def test_the_heat_map_shows_the_pause_and_a_click_chooses_its_cell(user):
    column = user.timeline.heat.image[:, 4]
    assert column[[3, 4, 5]].max() + 0.15 < column[[0, 1, 2, 6, 7]].min()
    user.click(user.timeline.canvas.viewport(), user.timeline.position_of(4, 1.5, row=2))
    assert (user.viewer.view.frame, user.viewer.view.shown.offset) == (4, -3)


@pytest.mark.parametrize("n", [1, 3, 8])
def test_the_grid_fits_any_n(user, n):
    user.grid.show_frame(replace(user.frames[5], offsets=(-1, 1)), n=n, length=11)
    tiles = list(user.grid.tiles().values())
    assert len(tiles) == 2 * n
    assert all(QRectF(user.grid.rect()).contains(tile) and tile.width() > 90 and tile.height() > 44 for tile in tiles)
    assert not any(tile.intersects(other) for index, tile in enumerate(tiles) for other in tiles[:index])


def test_nothing_is_clipped_on_a_small_screen(user):
    user.press("I", "End", "O", "Ctrl+1")
    assert (user.window.width(), user.window.height()) == (1366, 740)
    assert user.window.minimumSizeHint().height() < 700
    for kind in (QAbstractButton, QComboBox):
        assert all(
            each.width() >= each.minimumSizeHint().width()
            for each in user.workspace.findChildren(kind)
            if each.isVisible()
        )


def test_the_plot_the_sheet_and_the_video_are_saved(user, tmp_path):
    user.go(4)
    for command, name in (
        ("save_plot", "p.png"),
        ("save_plot", "p.svg"),
        ("save_sheet", "s.png"),
        ("save_video", "v.mp4"),
    ):
        user.menu(command)
        user.answer_file_dialog(tmp_path / name)
        assert user.banner == f"Saved {tmp_path / name}"
    for name in ("p.png", "s.png"):
        picture = kit.unchanged(tmp_path / name)
        assert picture.shape[1] > 1400
        assert 0.02 < (picture.min(2) < 200).mean() < 0.9
    texts = {
        node.text.strip() for node in ElementTree.parse(tmp_path / "p.svg").iter("{http://www.w3.org/2000/svg}text")
    }
    assert {f"avgSM {user.frames[0].avg_sm:.3f}", "S-M", "flagged", "0.4"} <= texts
    assert not {"excluded", "hand-picked"} & texts
    with av.open(tmp_path / "v.mp4") as video:
        assert sum(1 for _ in video.decode()) == len(kit.PAUSING)


def test_the_shortcut_sheet_lists_the_keys_and_no_key_has_two_meanings(user):
    user.press("Shift+F1")
    assert "Next Flagged Frame" in user.dialog(ShortcutSheet).text.toPlainText()
    keys = [key.toString() for action in user.window.commands.values() for key in action.shortcuts()]
    assert len(keys) == len(set(keys))
