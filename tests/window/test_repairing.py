import re

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

import kit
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
    """The flow on show, which must bear the badge."""
    assert "exported" in user.viewer.flow_panel.badge
    return user.viewer.view.shown


def why_unrepaired(user):
    assert not user.viewer.view.is_repaired
    return user.workspace.exported.text().partition(" No repair: ")[2]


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


def test_the_repair_is_on_show_unscored_and_a_key_shows_the_flow_before_it(user):
    user.go(1)
    user.press("K")
    viewer, repaired = user.viewer, exported(user)
    assert re.fullmatch(r"Repaired motion map · expect 0\.9\d", viewer.motion_panel.title)
    assert user.workspace.exported.text().strip() == "An export gets flow +1, repaired."
    user.press("Shift+W")
    assert (viewer.motion_panel.title, viewer.flow_panel.badge) == (f"Motion map · S-M {user.frames[1].score:.3f}", "")
    assert not np.array_equal(viewer.view.shown.velocity, repaired.velocity)
    user.press("Shift+W", "X")
    assert not viewer.flow_panel.badge


def test_a_preview_is_repaired_on_demand_and_marked_once_accepted(user):
    user.go(8)
    user.click_tile(-2)
    assert (user.viewer.view.shown.offset, user.viewer.view.is_repaired, user.viewer.flow_panel.badge) == (-2, True, "")
    assert user.workspace.exported.text().strip() == "−2 is a preview. An export gets flow +1, repaired."
    user.press("Return")
    assert exported(user).offset == -2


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
    button = user.buttons["repair"]
    user.go(1)
    user.press("U")
    assert (turned_off(user), button.text()) == ([1], "Turn repair on")
    assert exported(user)
    assert why_unrepaired(user) == "you turned it off on this frame."
    user.press("Home", "I", "Right", "Right", "O")
    assert button.text() == "Turn repair off for 3 frames"
    user.click(button)
    user.choose(user.workspace.review_list.filter, "Repair off")
    assert turned_off(user) == sorted(entry.worst.frame for entry in user.workspace.review_list.model.rows) == [0, 1, 2]
    user.menu("repair")
    user.settle()
    assert turned_off(user) == []
    assert user.viewer.view.is_repaired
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
    assert not user.window.commands["repair"].isEnabled()
    assert not user.viewer.view.is_repaired
    user.press("Ctrl+Z")
    assert settings.repair.isChecked()
    assert user.viewer.view.is_repaired
    user.fill(settings.n, 0)
    QTest.keyClick(settings.n, Qt.Key.Key_Return)
    user.settle()
    assert "n = 0" in line.text()
    user.choose(settings.policy, "paper")
    assert "paper's policy" in line.text()
    assert not settings.repair.isEnabled()


def test_an_export_can_leave_repair_out(user, tmp_path):
    user.go(1)
    user.press("K", "Shift+W")
    out = user.export(tmp_path / "out", lambda dialog: (with_vectors(user)(dialog), user.tick(dialog.unrepaired)))
    assert {row["repaired"] for row in kit.manifest(out)} == {"0"}
    assert_written(user.viewer.view.shown, out, 1)


def test_the_wipe_the_readout_and_the_warp_error_follow_the_repair(marked, user):
    user.go(8)
    user.click_tile(-2)
    viewer, panel = user.viewer, user.viewer.flow_panel

    def under_pointer():
        user.hover(panel, panel.to_widget(40, 60).toPoint())
        return abs(float(re.search(r" v (\S+)", viewer.readout)[1])) > 0.5, "repaired" in viewer.readout

    assert under_pointer() == (True, True)
    user.press("W")
    assert under_pointer() == (False, False)
    user.drag(panel, QPoint(panel.width() // 2, 60), QPoint(6, 60))
    assert under_pointer() == (True, True)
    user.press("E")
    repaired = viewer.view.warp_error
    user.press("U")
    assert repaired.mean() > viewer.view.warp_error.mean()


def test_a_still_flow_and_a_distrusted_reference_say_so(new_window, quick, tmp_path):
    pictures, _ = kit.scene(kit.PAUSING, pan=0)
    pictures[9] = pictures[9][..., [1, 1, 1]]  # Nothing is red, so the reference is empty.
    user = new_window()
    user.open(kit.write_frames(tmp_path / "walk", pictures))
    user.go(4)
    assert why_unrepaired(user) == "this flow shows no motion."
    assert user.workspace.exported.text().startswith(" An export gets flow +1, unrepaired, until")
    user.go(9)
    assert why_unrepaired(user) == "the reference shows no object."
    assert exported(user)
