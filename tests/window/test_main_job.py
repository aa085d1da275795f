import os
import signal
import subprocess
import time

from PySide6.QtCore import QSize, QUrl
from PySide6.QtWidgets import QApplication

import kit
from lims_rules import check_lims_export
from mqc import api
from mqc.demo.clip import FRAMES, PAUSE
from mqc_gui.views.main_window import first_size
from mqc_gui.views.manual import Manual


def test_the_demo_goes_from_opening_to_export_on_the_real_models(new_window, tmp_path):
    user = new_window()
    user.click(user.window.welcome.buttons[0], settle=False)
    user.until(lambda: user.snapshot and 8 <= sum(frame.adjacent_score is not None for frame in user.frames) < FRAMES)
    user.until(user.window.status.cancel_button.isVisible)
    user.settle()
    assert user.at in (user.snapshot.entries or PAUSE)
    user.go(PAUSE[2])
    assert user.workspace.explanation.text().startswith("Object at rest")

    frame = user.frames[user.at]
    assert sorted(user.grid.images) == [-4, -3, -2, -1, 1, 2, 3, 4]
    assert user.grid.texts(frame.proposal)[1] == "★ proposed"
    assert not any(each.replaced for each in user.frames)
    assert "press Enter" in user.workspace.hint.text()
    assert sum(len(entry.frames) for entry in user.workspace.review_list.model.rows) == user.snapshot.summary.to_review
    user.click_tile(-4)
    user.click(user.buttons["accept"])
    user.click(user.buttons["apply"])
    assert all(user.frames[number].score > 0.9 > 0.8 > user.frames[number].adjacent_score for number in PAUSE)

    for _ in list(user.workspace.review_list.model.rows):
        assert "N goes" in user.workspace.hint.text()
        user.press("N", "Shift+Return")
    assert "Ctrl+G" in user.workspace.hint.text()
    out = user.export(tmp_path / "out")
    check_lims_export(out, dataset="davis_test", frames=FRAMES, masks=FRAMES)
    rows = kit.manifest(out)
    assert (rows[frame.frame]["picked_by"], rows[frame.frame]["offset"]) == ("user", "-4")
    assert all(rows[number]["picked_by"] == "auto" for number in PAUSE if number != frame.frame)


def test_closing_during_analysis_exits_with_code_zero(tmp_path):
    source, project = kit.write_clip(tmp_path / "walk", list(range(40, 140))), tmp_path / "project"
    database = project / "cache/00000.sqlite"
    with subprocess.Popen(
        [kit.program("mqc-gui"), source, "-o", project], stderr=subprocess.PIPE, text=True
    ) as process:
        deadline = time.monotonic() + 120
        while not (database.exists() and database.stat().st_size > 400_000) and time.monotonic() < deadline:
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)  # The window closes on it as it does on its own button.
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 0
    assert "Traceback" not in errors
    with api.Project(project, writable=True) as opened:
        assert 0 < opened.remaining("walk").color_maps < 100


def test_without_a_display_it_points_to_the_command():
    bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and name != "QT_QPA_PLATFORM"}
    done = subprocess.run([kit.program("mqc-gui"), "--demo"], env=bare, capture_output=True, text=True)
    assert done.returncode == 1
    assert "mqc run" in done.stderr


def test_the_window_comes_up_without_torch():
    program = (
        "import sys; from mqc_gui.app.startup import *; app = create_application(); window = App().window;"
        "window.show(); app.processEvents(); window.close(); assert 'torch' not in sys.modules"
    )
    assert subprocess.run([kit.program("python"), "-c", program]).returncode == 0


def test_an_unreadable_file_gives_one_message_and_the_open_work_stays(user, tmp_path):
    broken = tmp_path / "<b>broken.mp4"
    broken.write_bytes(b"not a video")
    user.open(broken)
    assert user.banner == f"Error: Can't read {broken}: it is damaged, cut short, or not a video."
    user.click(user.window.banner.copy_button)
    assert "Traceback" in QApplication.clipboard().text()
    user.click(user.window.banner.dismiss_button)
    assert (user.banner, user.snapshot.name) == ("", "walk")


def test_cancel_keeps_what_is_done_and_candidates_still_come_on_demand(new_window, quick, tmp_path):
    user = new_window()
    user.drop(kit.write_video(tmp_path / "long.mp4", kit.scene(range(40, 130))[0]))
    user.until(lambda: user.snapshot and user.frames[4].adjacent_score and user.window.status.cancel_button.isVisible())
    user.press("End", settle=False)
    user.until(lambda: user.at == 89 and sorted(user.grid.images) == [-4, -3, -2, -1])
    assert user.app.queue.analysis_job.active
    user.click(user.window.status.cancel_button)
    done = sum(frame.adjacent_score is not None for frame in user.frames)
    assert 4 < done < 90
    assert user.buttons["analyze"].isVisible()
    user.click(user.buttons["export"])
    assert "finished analysis" in user.banner
    user.click(user.buttons["analyze"], settle=False)
    user.until(lambda: sum(frame.adjacent_score is not None for frame in user.frames) > done)


def test_work_theme_and_layout_are_there_in_the_next_window(user, new_window):
    user.go(4)
    user.press("3", "Return")
    user.menu("theme_light")
    user.workspace.columns.setSizes([900, 460])
    sizes = user.workspace.columns.sizes()
    user.press("X", settle=False)
    user.window.close()

    again = new_window()
    recent = again.window.welcome.recent
    again.click(recent.viewport(), recent.visualItemRect(recent.item(0)).center())
    assert (again.frames[4].pick.offset, again.frames[4].by_hand, again.frames[4].excluded) == (3, True, True)
    assert again.window.palette().window().color().lightness() > 200
    assert abs(again.workspace.columns.sizes()[0] - sizes[0]) < 10
    assert again.window.status.device.text() == "Device: cpu"


def test_a_project_in_use_is_refused_until_it_is_closed(user, new_window, tmp_path):
    second = new_window()
    second.open(tmp_path / "project")
    assert "in use by another window" in second.banner
    user.menu("close")
    user.settle()
    assert user.window.welcome.isVisible()
    second.open(tmp_path / "project")
    assert second.snapshot.summary.complete


def test_a_project_from_other_weights_opens_whole_and_is_redone_only_on_request(new_window, project, monkeypatch):
    monkeypatch.setattr("mqc.stages.stage.ENGINE", 0)
    user = new_window()
    user.open(project)
    assert "other weights" in user.banner
    assert user.frames[4].replaced
    assert user.viewer.view.shown
    user.click(user.buttons["analyze"])
    assert user.app.session.project.catalog.models["engine"] == "0"
    assert user.frames[4].unapplied


def test_moved_footage_is_relinked_from_the_menu(new_window, project, tmp_path):
    (tmp_path / "footage/walk").rename(tmp_path / "moved")
    user = new_window()
    user.open(project)
    assert "is gone" in user.banner
    user.menu("relink")
    user.answer_file_dialog(tmp_path / "moved")
    assert user.frames[4].replaced


def test_the_overview_lists_queues_and_opens_sequences(new_window, quick, tmp_path):
    for name in ("<i>a", "b"):
        kit.write_video(tmp_path / f"set/{name}.mp4", kit.scene([50, 55, 60])[0])
    (tmp_path / "set/c.mp4").write_bytes(b"broken")
    user = new_window()
    user.open(tmp_path / "set")
    user.press("Ctrl+D")
    table = user.window.overview.table

    def column(number):
        return [table.model().index(row, number).data() for row in range(3)]

    assert (column(1), column(11)) == (["<i>a", "b", "c"], ["analyzed", "new", "new"])
    user.click(user.window.overview.buttons["analyze_all"])
    assert column(11) == ["analyzed", "analyzed", "failed"]
    assert "c.mp4" in user.banner
    user.click(user.window.banner.dismiss_button)
    user.choose(user.window.task_bar.sequence, "b")
    assert (user.snapshot.name, column(4)[1]) == ("b", f"{user.snapshot.summary.avg_sm:.3f}")
    rows = kit.manifest(user.export(tmp_path / "out"))
    assert {(row["sequence"], row["mask_origin"]) for row in rows} == {("<i>a", "model"), ("b", "model")}


def test_skipped_files_are_counted(new_window, quick, tmp_path):
    kit.write_video(tmp_path / "set/a.mp4", kit.scene([50, 55])[0])
    (tmp_path / "set/b.raw").write_bytes(b"unknown")
    user = new_window()
    user.open(tmp_path / "set")
    assert user.banner.startswith("Skipped 1 of")


def test_a_long_video_waits_for_its_range(new_window, quick, tmp_path, monkeypatch):
    monkeypatch.setattr("mqc_gui.controllers.analysis_queue.LONG_VIDEO", 20)
    user = new_window()
    user.open(kit.write_video(tmp_path / "long.mp4", kit.scene(range(40, 100, 2))[0]))
    assert "30 frames to analyze" in user.banner
    user.go(20)
    user.press("I", "Right", "Right", "Right", "O", "X", "Ctrl+Z")
    assert sum(frame.adjacent_score is not None for frame in user.frames) < 8
    assert user.buttons["analyze"].text() == "Analyze only these 4 frames"
    user.click(user.buttons["analyze"])
    assert (user.snapshot.numbers, user.snapshot.summary.complete) == (range(20, 24), True)


def test_the_first_window_fits_the_screen_with_its_title_bar():
    assert first_size(QSize(1600, 900)).height() <= 900 - 80
    assert first_size(QSize(1600, 900)).width() < 1600


def test_help_opens_the_manual_and_its_links_work(user):
    user.press("F1")
    manual = user.dialog(Manual)
    assert "Walk-through: monkeydog" in manual.text.toPlainText()
    manual.text.anchorClicked.emit(QUrl("objects.md#limits"))
    assert manual.text.toPlainText().startswith("Objects")
    assert manual.text.verticalScrollBar().value() > 0
    user.click(manual.contents)
    assert "make run" in manual.text.toPlainText()
