import re

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

import kit
from driver import LEFT, PLAIN, pixels
from mqc import api
from mqc.flow.files import read_flow
from mqc.imaging.geometry import Size, resize
from mqc.inference.scorer import Scorer
from mqc.pick.records import Pick, PickedBy
from mqc.project.edits import Change
from mqc.project.output import Output


@pytest.fixture
def marked(quick, monkeypatch):
    """Repair adds a downward drift, so that no test depends on how much the real one changes."""
    repair = Scorer.repair

    def shifted(*arguments):
        return [(flow + np.float32([0, 8]), motion_map) for flow, motion_map in repair(*arguments)]

    monkeypatch.setattr(Scorer, "repair", shifted)


def exported(user):
    """The flow in the panel that bears the mark."""
    viewer = user.viewer
    (panel,) = (panel for panel in viewer.panels if panel.badge and panel.isVisible())
    return viewer.view.repaired if panel is viewer.repaired_panel else viewer.view.shown


def turned_off(user):
    if "repair off" not in (names := user.timeline.lane_names):
        return []
    return np.flatnonzero(user.timeline.lanes.image[6 * names.index("repair off") + 2, :, 3]).tolist()


def lacking(user):
    with api.Project(user.app.session.project.folder) as project, project.sequence("walk") as sequence:
        frames = [frame for frame in sequence.review().frames if frame.repaired]
        return [frame.frame for frame in frames if not Output.of(sequence.references, frame).stored()]


def with_vectors(user):
    return lambda dialog: user.tick(dialog.extras["flo"])


def assert_written(flow, folder, frame):
    written = read_flow(folder / kit.manifest(folder)[frame]["flo"])
    assert np.abs(written - resize(flow.velocity, Size.of(written))).max() < 1e-3


def test_the_repair_stands_beside_the_pick_unscored_and_marked_as_exported(user):
    user.go(1)
    user.press("K")
    view, viewer = user.viewer.view, user.viewer
    assert exported(user) is view.repaired
    assert view.repaired.scale == view.shown.scale
    assert re.fullmatch(r"Repaired motion · expect 0\.9\d", viewer.repaired_motion_panel.title)
    assert user.workspace.exported.text() == "Exported: flow +1, repaired."
    user.press("X")
    assert not any(panel.badge for panel in viewer.panels)


def test_a_preview_is_repaired_on_demand_and_marked_once_accepted(user):
    user.go(8)
    user.click_tile(-2)
    assert user.viewer.view.repaired.offset == -2
    assert not any(panel.badge for panel in user.viewer.panels)
    assert user.workspace.exported.text() == "−2 is a preview. Exported: flow +1, repaired."
    user.press("Return")
    assert exported(user) is user.viewer.view.repaired


def test_what_is_exported_is_what_was_shown(marked, user, tmp_path):
    user.go(8)
    user.press("Ctrl+2", "Return", "Ctrl+Return", "Right", "U", "Left", "Ctrl+1", "Return", "Ctrl+Z")
    user.go(0)
    panel = user.viewer.frame_panel
    user.press("B")
    user.drag(panel, panel.to_widget(26, 32).toPoint(), panel.to_widget(74, 80).toPoint())
    user.press("Escape", "Ctrl+Return")
    assert lacking(user) == []
    shown = []
    for frame in range(len(user.frames)):
        user.go(frame)
        shown.append(exported(user))
    out = user.export(tmp_path / "out", with_vectors(user))
    rows = kit.manifest(out)
    assert [(row["offset"], row["outline"]) for row in rows[8:10]] == [("-2", "marked"), (str(shown[9].offset), "")]
    for frame, flow in enumerate(shown):
        assert_written(flow, out, frame)


def test_a_flow_in_use_is_repaired_in_the_background_though_another_is_proposed(new_window, project):
    with api.Project(project, writable=True) as opened, opened.sequence("walk") as sequence:
        unproposed = 2 if sequence.review().frames[7].proposal != 2 else 3
        sequence.apply(Change(auto_picks={7: Pick(unproposed, PickedBy.AUTO)}))
    user = new_window()
    user.open(project)
    assert user.at != 7
    assert (user.frames[7].unapplied, user.frames[7].repaired) == (True, True)
    assert lacking(user) == []


def test_repair_is_turned_off_by_key_button_and_menu_and_undone(user):
    button = user.workspace.buttons["repair"]
    user.go(1)
    user.press("U")
    assert (turned_off(user), button.text()) == ([1], "Turn repair on")
    assert user.viewer.view.repaired is None
    assert exported(user) is user.viewer.view.shown
    assert user.viewer.why_unrepaired == "Not repaired: you turned it off on this frame."
    user.press("Home", "I", "Right", "Right", "O")
    assert button.text() == "Turn repair off for 3 frames"
    user.click(button)
    user.choose(user.window.review_list.filter, "Repair off")
    assert turned_off(user) == sorted(entry.worst.frame for entry in user.window.review_list.model.rows) == [0, 1, 2]
    user.menu("repair")
    user.settle()
    assert turned_off(user) == []
    assert exported(user) is user.viewer.view.repaired
    user.press("Ctrl+Z", "Ctrl+Z")
    assert turned_off(user) == [1]
    user.press("Ctrl+Shift+Z")
    assert turned_off(user) == [0, 1, 2]


def test_the_settings_turn_repair_off_and_the_baselines_have_none(user):
    settings, line = user.window.settings, user.workspace.exported
    user.go(1)
    user.press("Ctrl+,")
    user.tick(settings.repair)
    assert not api.Project(user.app.session.project.folder).settings.repair
    assert line.text().endswith("No repair: it is off in the settings.")
    assert not user.viewer.repaired_panel.isVisible()
    assert not user.window.commands["repair"].isEnabled()
    assert exported(user) is user.viewer.view.shown
    user.press("Ctrl+Z")
    assert settings.repair.isChecked()
    assert exported(user) is user.viewer.view.repaired
    user.fill(settings.n, 0)
    QTest.keyClick(settings.n, Qt.Key.Key_Return)
    user.settle()
    assert "n = 0" in line.text()
    user.choose(settings.policy, "paper")
    assert "paper's policy" in line.text()
    assert not settings.repair.isEnabled()


def test_an_export_can_leave_repair_out(user, tmp_path):
    user.go(1)
    user.press("K")
    out = user.export(tmp_path / "out", lambda dialog: (with_vectors(user)(dialog), user.tick(dialog.unrepaired)))
    assert {row["repaired"] for row in kit.manifest(out)} == {"0"}
    assert_written(user.viewer.view.shown, out, 1)


def test_the_wipe_the_readout_the_arrows_and_the_warp_error_follow_the_repair(marked, user):
    user.go(8)
    user.click_tile(-2)
    viewer, panel = user.viewer, user.viewer.repaired_panel
    spot = panel.to_widget(40, 60).toPoint()

    def under_pointer(where):
        user.hover(where, spot)
        v = float(re.search(r" v (\S+)", viewer.readout)[1])
        return abs(v) > 0.5, "repaired" in viewer.readout, pixels(where)[spot.y(), spot.x()].tolist()

    before, after = under_pointer(viewer.flow_panel), under_pointer(panel)
    assert (before[:2], after[:2]) == ((False, False), (True, True))
    plain = pixels(panel)
    user.press("A")
    assert (pixels(panel) != plain).any(2).sum() > 100
    user.press("A", "W", "E")
    assert under_pointer(panel) == (*before[:2], pytest.approx(before[2], abs=2))
    user.drag(panel, QPoint(panel.width() // 2, 60), QPoint(6, 60))
    assert under_pointer(panel) == after
    unrepaired = viewer.view.unrepaired_warp_error
    assert viewer.view.warp_error.mean() > unrepaired.mean()
    user.press("U")
    assert np.array_equal(viewer.view.warp_error, unrepaired)


def test_a_double_click_enlarges_the_repaired_flow(user):
    panel = user.viewer.repaired_panel
    for expected in ([panel], list(user.viewer.panels)):
        user.click(panel)
        QTest.mouseDClick(panel, LEFT, PLAIN, panel.rect().center())
        assert [each for each in user.viewer.panels if each.isVisible()] == expected


def test_a_still_flow_and_a_distrusted_reference_say_so(new_window, quick, tmp_path):
    pictures, _ = kit.scene(kit.PAUSING, pan=0)
    pictures[9] = pictures[9][..., [1, 1, 1]]  # Nothing is red, so the reference is empty.
    user = new_window()
    user.open(kit.write_frames(tmp_path / "walk", pictures))
    user.go(4)
    assert user.viewer.why_unrepaired == "Not repaired: this flow shows no motion."
    assert user.workspace.exported.text().startswith("Exported: flow +1, unrepaired, until")
    user.go(9)
    assert user.viewer.why_unrepaired == "Not repaired: the reference shows no object."
    assert exported(user) is user.viewer.view.shown
