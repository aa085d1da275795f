"""Files that change, break or go while the window has the project, and jobs that it must not lose."""

import shutil
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtWidgets import QMessageBox

import kit
from mqc import api
from mqc.imaging.picture_files import write_image
from mqc.jobs.worker import Priority
from mqc_gui.controllers import exports
from mqc_gui.views.export_dialog import ExportDialog

BUTTONS = QMessageBox.StandardButton


def hand_picks(project):
    with api.Project(project) as opened, opened.sequence("walk") as sequence:
        return {frame.frame: frame.pick.offset for frame in sequence.review().frames if frame.by_hand}


def redraw_frame_4(tmp_path):
    write_image(tmp_path / "footage/walk/frames/00004.png", kit.scene([*kit.PAUSING[:4], 58, *kit.PAUSING[5:]])[0][4])


def test_a_frame_that_changes_is_noticed_and_analyzed_again(user, tmp_path):
    user.go(4)
    before = user.frames[4].adjacent_score
    redraw_frame_4(tmp_path)
    user.until(lambda: "changed on disk" in user.banner)
    user.settle()
    assert (user.at, user.snapshot.summary.complete) == (4, True)
    assert user.frames[4].adjacent_score != before


def test_a_pick_made_just_after_a_change_holds_on_reopening(user, project, tmp_path):
    user.go(4)
    user.app.watcher.stop()
    redraw_frame_4(tmp_path)
    user.press("3", "Return")
    assert "changed on disk" in user.banner
    user.window.close()
    assert hand_picks(project) == {4: 3}


def test_a_pick_is_refused_if_its_frame_has_another_number_by_now(user, project, tmp_path):
    user.go(4)
    user.press("3")
    user.app.watcher.stop()
    (tmp_path / "footage/walk/frames/00001.png").unlink()
    (tmp_path / "footage/walk/masks/00001.png").unlink()
    user.press("Return")
    assert "that edit wasn't saved" in user.banner
    assert (len(user.frames), hand_picks(project)) == (10, {})


def test_a_mask_that_changes_is_scored_against(user, tmp_path):
    before = user.snapshot.curves.true_picked[0]
    kit.write_frames(tmp_path / "footage/walk/masks", [np.roll(kit.scene([50])[1][0], 90, 1)])
    user.until(lambda: "changed on disk" in user.banner)
    user.settle()
    assert user.snapshot.curves.true_picked[0] < before - 0.2


def test_a_refused_mask_is_named_once_and_its_frame_stays_viewable(user, tmp_path):
    user.app.watcher.stop()
    user.go(0)
    write_image(tmp_path / "footage/walk/masks/00008.png", np.zeros((90, 30), np.uint8))
    user.go(8)
    assert user.banner.startswith("Error:")
    assert "00008.png" in user.banner
    assert (user.viewer.view.frame, user.viewer.view.shown.offset, user.viewer.view.contours["true mask"]) == (8, 1, [])
    user.click(user.window.banner.dismiss_button)
    user.press("Down")
    assert (user.banner, user.viewer.view.shown.offset) == ("", 2)


def test_masks_and_ranges_that_are_refused_are_not_kept(user, project, tmp_path):
    before = (project / "project.json").read_bytes()
    user.menu("load_masks")
    user.answer_file_dialog(kit.write_frames(tmp_path / "logo", kit.scene([50])[1], "logo.png"))
    assert "logo.png" in user.banner
    user.press("Ctrl+,")
    user.fill(user.window.settings.start, 99)
    user.click(user.window.settings.use_frames)
    assert "no frames in the chosen range" in user.banner
    assert (project / "project.json").read_bytes() == before
    assert (len(user.frames), user.window.settings.start.value(), user.app.history.count()) == (11, 0, 0)


def test_a_damaged_database_is_recovered_on_opening_with_its_picks(user, project):
    user.go(4)
    user.press("3", "Return")
    user.menu("close")
    user.settle()
    for file in ("cache/00000.sqlite", "edits/00000.json"):
        (project / file).write_text("damaged" * 200)
    user.open(project)
    assert "some results are computed again" in user.banner
    user.click(user.window.banner.dismiss_button)
    assert "All your edits are saved (1)" in user.banner
    assert (user.snapshot.summary.complete, hand_picks(project)) == (True, {4: 3})


@pytest.mark.parametrize("has_backup", [True, False])
def test_a_lost_catalog_is_restored_on_request(new_window, project, tmp_path, has_backup):
    with api.Project(project, writable=True) as opened, opened.sequence("walk") as sequence:
        sequence.pick(4, 3)
    (project / "project.json").unlink()
    if not has_backup:
        shutil.rmtree(project / "backup")
    user = new_window()
    user.open(project)
    user.click(user.dialog(QMessageBox).button(BUTTONS.Ok))
    if not has_backup:
        user.answer_file_dialog(tmp_path / "footage")
    assert ("is restored" if has_backup else "settings are lost") in user.banner
    assert (user.frames[4].pick.offset, user.frames[4].by_hand, user.frames[3].replaced) == (3, True, True)


def test_another_model_gets_the_disk_check(new_window, quick, tmp_path, monkeypatch):
    user = new_window()
    user.drop(kit.write_clip(tmp_path / "long", range(40, 150), masks=False))  # Short work isn't estimated.
    user.until(lambda: user.app.queue.analysis_job.active)
    user.press("Ctrl+.")
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1000))
    user.press("Ctrl+,")
    names = user.window.settings.flow.names
    user.choose(names, names.itemText(names.findData("dis-torch")))
    assert "There isn't room" in user.banner
    assert sum(frame.adjacent_score is not None for frame in user.frames) <= 1  # The frame on show is computed.


@pytest.fixture
def waiting_export(user, tmp_path, monkeypatch):
    """An export to tmp_path/out that is planned, and that goes on once the event is set."""
    planned, go_on, write = threading.Event(), threading.Event(), exports.write_export

    def held(*arguments):
        planned.set()
        go_on.wait(60)
        yield from write(*arguments)

    monkeypatch.setattr(exports, "write_export", held)
    user.go(5)
    user.click(user.buttons["export"])
    dialog = user.dialog(ExportDialog)
    user.fill(dialog.folder, tmp_path / "out")
    user.click(dialog.export_button, settle=False)
    user.until(planned.is_set)
    yield go_on
    go_on.set()


def test_a_cut_added_while_an_export_waits_is_left_for_the_next_one(user, waiting_export, tmp_path):
    user.press("C", settle=False)
    user.until(lambda: len(user.snapshot.review.shots) == 2)
    waiting_export.set()
    user.settle()
    assert user.banner.startswith("Exported")
    assert [row["shot"] for row in kit.manifest(tmp_path / "out")] == ["0"] * 11


def test_a_running_export_is_not_dropped_without_asking(user, waiting_export, tmp_path):
    other = kit.write_clip(tmp_path / "other", [50, 55])
    for leave in (lambda: user.menu("close"), lambda: user.drop(other), lambda: user.menu("demo"), user.window.close):
        asked = user.answer_next_question(BUTTONS.No)
        leave()
        assert "An export is running" in asked[0]
    waiting_export.set()
    user.settle()
    assert (user.snapshot.name, len(kit.manifest(tmp_path / "out"))) == ("walk", 11)


def test_an_export_is_dropped_if_the_user_agrees(user, waiting_export, tmp_path):
    user.answer_next_question(BUTTONS.Yes)
    user.menu("close")
    waiting_export.set()
    stopped = []
    user.app.threads.models.call(lambda: True, Priority.LAST, stopped.append)
    user.until(lambda: stopped)
    assert (user.window.welcome.isVisible(), list(tmp_path.glob("out*"))) == (True, [])
