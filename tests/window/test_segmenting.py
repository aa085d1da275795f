import threading

from PySide6.QtTest import QTest

import kit
from mqc import api
from mqc_gui.views.export_dialog import FinalMapsDialog


def green_of_the_disc(user):
    panel = user.viewer.frame_panel
    middle = panel.to_widget(kit.PAUSING[user.at] - user.at, kit.SIZE[1] / 2).toPoint()
    return panel.grab().toImage().pixelColor(middle).green()


def test_one_click_shows_key_frames_and_the_final_mask_which_an_edit_outdates(user, project, tmp_path, new_window):
    user.press("Home", "S")
    plain = green_of_the_disc(user)
    assert user.viewer.mask_caption == "not segmented yet"
    user.press("S")
    user.click(user.buttons["segment"])
    assert green_of_the_disc(user) > plain + 30
    keys = list(user.snapshot.key_frames)
    assert (
        user.timeline.lanes.image[6 * user.timeline.lane_names.index("key frames") + 2, :, 3].nonzero()[0].tolist()
        == keys
    )
    user.press("End", "Shift+J")
    assert (user.at in keys, user.viewer.mask_caption) == (True, "final mask · key frame")

    excluded = user.at
    user.press("X")
    assert "outdated" in user.viewer.mask_caption
    user.press("Ctrl+G")
    assert (user.viewer.mask_caption, excluded in user.snapshot.key_frames) == ("final mask", False)
    user.press("Home", "S")
    assert green_of_the_disc(user) == plain

    user.press("Ctrl+Shift+F")
    dialog = user.dialog(FinalMapsDialog)
    user.fill(dialog.folder, tmp_path / "out")
    user.click(dialog.export_button)
    assert user.banner.startswith("Wrote the final masks")
    assert kit.contents(tmp_path / "out/saliency") == kit.contents(
        api.segment(project, tmp_path / "same").folder / "saliency"
    )
    keys = user.snapshot.key_frames
    user.window.close()
    later = new_window()
    later.open(project)
    assert later.snapshot.key_frames == keys


def test_it_shows_progress_and_cancel_stops_it(user, monkeypatch):
    released, backbone = threading.Event(), kit.RedIsSalient.backbone
    monkeypatch.setattr(kit.RedIsSalient, "backbone", lambda *given: released.wait(60) and backbone(*given))
    user.click(user.buttons["segment"], settle=False)
    user.until(lambda: user.window.status.job.text().startswith("walk: Finding regions"))
    user.click(user.window.status.cancel_button, settle=False)
    released.set()
    QTest.qWait(200)
    user.press("Right")
    assert (user.snapshot.segmented, user.banner) == ([], "")
    user.press("Ctrl+G")
    assert user.snapshot.key_frames


def test_all_sequences_are_analyzed_first_and_one_with_nothing_salient_is_named(new_window, quick, tmp_path):
    kit.write_clip(tmp_path / "set/a", [50, 55, 60])
    kit.write_clip(tmp_path / "set/b", [900] * 3)
    user = new_window()
    user.open(tmp_path / "set")
    user.press("Ctrl+Shift+G")
    assert user.banner.startswith("b: nothing salient")
    assert user.snapshot.key_frames
    user.press("Ctrl+PgDown")
    assert user.viewer.mask_caption == "final mask · nothing salient"


def test_an_export_with_final_labels_segments_first_and_the_window_then_has_the_masks(user, tmp_path):
    out = user.export(tmp_path / "out", lambda dialog: user.choose(dialog.labels, dialog.labels.itemText(2)))
    assert {row["mask_origin"] for row in kit.manifest(out)} == {"model"}
    assert user.snapshot.key_frames


def test_choosing_final_masks_as_the_reference_makes_them_and_scores_against_them(user):
    user.choose(user.workspace.reference, "final masks")
    assert {frame.reference for frame in user.frames} == {"final"}
    assert user.snapshot.summary.complete
    assert user.viewer.reference_panel.title.startswith("Final mask")
