import shutil
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

import kit
from driver import LEFT, PLAIN
from mqc import api
from mqc.export.layouts import LAYOUTS
from mqc.export.options import ExportOptions
from mqc.inference.scorer import Scorer
from mqc.project.edits import Change
from mqc_gui.views.export_dialog import ExportDialog


def saved(user):
    """As another program finds them on the disk."""
    with api.Project(user.app.session.project.folder) as project, project.sequence(user.snapshot.name) as sequence:
        return sequence.review().frames


def listed(user):
    return [entry.worst.frame for entry in user.workspace.review_list.model.rows]


def test_a_click_on_the_plot_goes_to_that_frame(user):
    user.click(user.timeline.canvas.viewport(), user.timeline.position_of(8, 0.6))
    assert user.viewer.view.frame == 8
    assert np.array_equal(user.viewer.view.picture, kit.scene(kit.PAUSING)[0][8])
    assert user.timeline.scores.marks["low"].getData()[0].tolist() == user.snapshot.flagged == kit.AT_REST
    assert user.timeline.scores.handle.value() == user.frames[0].avg_sm


def test_the_keyboard_loop_is_saved_at_once_and_undoable(user):
    user.press("Home", "PgDown")
    assert user.at == 3
    proposal = user.frames[3].proposal
    user.press("Return", "PgDown", "Ctrl+3", "Return", "PgDown", "K", "X", "PgUp")
    assert user.at == 4
    picks = [(frame.pick.offset, frame.by_hand, frame.excluded) for frame in saved(user)[3:6]]
    assert picks == [(proposal, True, False), (-3, True, False), (1, True, True)]
    user.press(*["Ctrl+Z"] * 4)
    assert user.at == 3
    assert not any(frame.by_hand or frame.excluded for frame in saved(user))
    user.press("Ctrl+Shift+Z", "Ctrl+Shift+Z")
    assert saved(user)[4].pick.offset == -3
    user.press("Backspace")
    assert not saved(user)[4].by_hand


def test_choosing_only_previews_and_a_double_click_uses(user):
    user.go(8)
    user.press("Down")
    assert (user.viewer.view.shown.offset, saved(user)[8].by_hand) == (2, False)
    assert user.grid.texts(3)[2] == "past the clip's end"
    user.click_tile(-2)
    QTest.mouseDClick(user.grid, LEFT, PLAIN, user.grid.tiles()[-2].center().toPoint())
    user.settle()
    assert saved(user)[8].pick.offset == -2


def test_applying_proposals_spares_hand_picks_and_is_undoable(user):
    user.go(4)
    user.press("K", "Ctrl+Return")
    assert [saved(user)[frame].pick.by for frame in kit.AT_REST] == ["auto", "user", "auto"]
    user.press("Ctrl+Z")
    assert [saved(user)[frame].pick.by for frame in kit.AT_REST] == ["adjacent", "user", "adjacent"]


def test_an_edit_applies_to_the_selected_range(user):
    ends = (user.timeline.position_of(frame, 2, row=1) for frame in (7, 10))
    user.drag(user.timeline.canvas.viewport(), *ends, Qt.KeyboardModifier.ShiftModifier)
    user.go(7)
    user.press("2")
    assert user.buttons["accept"].text() == "Accept +2 for 4 frames"
    user.press("Return", "Escape", "Home", "I", "Right", "O", "X")
    assert [frame.frame for frame in saved(user) if frame.by_hand] == [7, 8]
    assert [frame.frame for frame in saved(user) if frame.excluded] == [0, 1]


def test_the_list_is_worst_first_and_sorts_and_filters(user):
    table = user.workspace.review_list.table
    user.choose(user.workspace.review_list.filter, "Flagged")
    assert listed(user) == sorted(kit.AT_REST, key=lambda frame: user.frames[frame].quality)
    header = table.horizontalHeader()
    for expected in ([3, 4, 5], [5, 4, 3]):
        user.click(header.viewport(), QPoint(header.sectionViewportPosition(1) + 12, 6))
        assert listed(user) == expected
    user.click(table.viewport(), table.visualRect(table.model().index(0, 1)).center())
    user.press("N", "K")
    user.choose(user.workspace.review_list.filter, "Hand-picked")
    assert listed(user) == [4]
    user.choose(user.workspace.review_list.filter, "Object at rest")
    assert listed(user) == [5, 4, 3]


def test_dragging_the_threshold_flags_more_frames_and_keeps_picks(user):
    user.go(4)
    user.press("K")
    ends = (user.timeline.position_of(1.5, value) for value in (user.frames[0].avg_sm, 1.0))
    user.drag(user.timeline.canvas.viewport(), *ends)
    assert saved(user)[0].threshold == pytest.approx(1, abs=0.01)
    assert len(user.snapshot.flagged) > 8
    assert user.snapshot.summary.complete
    assert user.frames[4].by_hand
    assert f" {len(user.snapshot.flagged)} flagged" in user.window.status.message.text()
    user.press("Ctrl+Z")
    assert user.snapshot.flagged == kit.AT_REST


def test_n_and_the_policy_reuse_what_is_computed_and_keep_picks(user, monkeypatch):
    user.go(4)
    user.press("4", "Return")
    scored = {(frame.frame, offset) for frame in user.frames for offset in frame.candidates}
    computed, flows = [], Scorer.flows
    monkeypatch.setattr(Scorer, "flows", lambda self, pairs, maps: computed.extend(pairs) or flows(self, pairs, maps))
    monkeypatch.setattr(kit.RedIsSalient, "features", None)
    user.press("Ctrl+,")
    settings = user.window.settings
    user.fill(settings.n, 2)
    QTest.keyClick(settings.n, Qt.Key.Key_Return)
    user.choose(settings.policy, "paper")
    assert api.Project(user.app.session.project.folder).settings == api.Settings(n=2, policy="paper", flow="dis")
    assert (user.banner, user.grid.offsets, user.frames[4].pick.offset) == ("", [-1, 1, -2, 2, 4], 4)
    user.press("Ctrl+Z", "Ctrl+Z")
    assert (settings.n.value(), settings.policy.currentText()) == (4, "guarded")
    assert scored.intersection(computed) <= {(3, -1)}, "only a new proposal's flow is computed again"


def test_the_frame_range_changes_in_the_settings(user):
    user.press("End", "Ctrl+,")
    user.fill(user.window.settings.stride, 2)
    QTest.keyClick(user.window.settings.stride, Qt.Key.Key_Return)
    user.click(user.window.settings.use_frames)
    assert (len(user.frames), user.snapshot.summary.complete, user.banner) == (6, True, "")
    assert not any(frame.by_hand for frame in user.frames)
    user.go(5)
    assert (user.viewer.view.frame, user.viewer.view.caption) == (5, "00010.png")


def test_a_cut_is_added_and_removed(user):
    user.go(8)
    user.press("C")
    assert user.snapshot.review.shots == [range(8), range(8, 11)]
    assert (user.grid.texts(-1)[2], user.frames[7].adjacent_offset) == ("across a cut", -1)
    assert user.snapshot.summary.complete
    assert user.frames[7].avg_sm < user.frames[8].avg_sm
    QTest.mouseClick(
        user.timeline.canvas.viewport(), Qt.MouseButton.RightButton, PLAIN, user.timeline.position_of(8, 2, row=1)
    )
    menu = user.workspace.timeline_menu
    user.click(menu, menu.actionGeometry(user.window.commands["cut"]).center())
    assert user.snapshot.review.shots == [range(11)]


@pytest.mark.parametrize("applies", [True, False])
def test_export_counts_unapplied_proposals_and_offers_to_apply_them(user, tmp_path, applies):
    proposed = [frame.frame for frame in user.frames if frame.proposal]
    assert set(proposed) >= set(kit.AT_REST)

    def prepare(dialog):
        assert dialog.apply.text() == f"Apply the {len(proposed)} unapplied proposals first"
        if not applies:
            user.tick(dialog.apply)

    rows = kit.manifest(user.export(tmp_path / "out", prepare))
    assert [int(row["frame"]) for row in rows if row["picked_by"] == "auto"] == (proposed if applies else [])


def test_loaded_masks_become_the_reference_and_give_true_scores(new_window, quick, tmp_path):
    clip = kit.write_clip(tmp_path / "walk")
    shutil.move(clip / "masks", tmp_path / "truth")
    (tmp_path / "truth/00000.png").unlink()
    user = new_window()
    user.open(clip)
    user.choose(user.workspace.reference, "true masks")
    assert "no true masks" in user.banner
    user.menu("load_masks")
    user.answer_file_dialog(tmp_path / "truth")
    user.choose(user.workspace.reference, "true masks")
    assert [frame.reference for frame in user.frames] == ["color"] + ["mask"] * 10
    assert user.timeline.scores.lines["true_picked"].getData()[1][1:].tolist() == pytest.approx(
        [frame.score for frame in user.frames[1:]]
    )
    assert kit.manifest(user.export(tmp_path / "out"))[4]["reference"] == "mask"


def test_the_status_bar_counts_weak_frames_as_the_timeline_does(user):
    user.app.history.edit("Lower the threshold", Change(thresholds={0: 0.1}))
    user.settle()
    assert user.snapshot.curves.lanes[0].sum() == len(kit.AT_REST)
    assert f" {len(kit.AT_REST)} flagged" in user.window.status.message.text()


def test_apply_reaches_past_a_range_that_was_excluded(user):
    user.press("Home", "I", "Right", "O", "X", "Ctrl+Return")
    assert not any(frame.unapplied for frame in saved(user))


def test_the_export_dialog_offers_every_layout_with_its_own_defaults(user, tmp_path):
    user.press("Ctrl+E")
    dialog = user.dialog(ExportDialog)
    user.fill(dialog.folder, tmp_path / "out")
    for layout in [*LAYOUTS, "coco"]:
        user.choose(dialog.layouts, layout)
        assert replace(dialog.options(), sequences=()) == ExportOptions(layout=layout)
    user.choose(dialog.labels, "final masks, even in place of true ones")
    user.choose(dialog.layouts, "lims")
    assert dialog.options().labels == "final-only"


def test_exporting_again_offers_to_update_and_a_refusal_is_shown_whole(user, tmp_path):
    out = user.export(tmp_path / "out", lambda dialog: user.choose(dialog.layouts, "tmo"))
    user.go(8)
    user.press("Ctrl+2", "Return", "Ctrl+E")
    dialog = user.dialog(ExportDialog)
    assert (dialog.target(), dialog.layouts.currentText(), dialog.export_button.text()) == (out, "tmo", "Update")
    crowded = tmp_path / ("a-long-name-" * 15)
    (crowded / "something").mkdir(parents=True)
    user.fill(dialog.folder, crowded)
    user.settle()
    assert not dialog.export_button.isEnabled()
    assert dialog.problem.text().endswith("Choose a new folder.")
    user.until(lambda: dialog.problem.heightForWidth(dialog.problem.width()) <= dialog.problem.height())
    user.fill(dialog.folder, out)
    user.click(dialog.export_button)
    assert user.banner.startswith(f"Updated {out}: ")
    assert kit.manifest(out)[8]["offset"] == "-2"
