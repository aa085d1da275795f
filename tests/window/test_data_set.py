"""Triage of several sequences: the overview, the common list, and coming back later."""

import shutil

import pytest
from PySide6.QtCore import QPoint

import kit
from driver import CONTROL, pixels
from mqc import api
from mqc.project.edits import Change
from mqc.project.project import Project
from mqc_gui.views.export_dialog import ExportDialog

CLIPS = {"a-steady": [50, 55, 60, 65], "b-rests": [50, 55, 55, 55, 60], "c-stops": [50, 55, 60, 60, 65]}


@pytest.fixture(scope="module")
def _data_set(tmp_path_factory):
    folder = tmp_path_factory.mktemp("set")
    for seed, (name, positions) in enumerate(CLIPS.items()):
        kit.write_clip(folder / "clips" / name, positions, seed=seed)
    with kit.quick_models():
        api.run(folder / "clips", folder / "project", api.Settings(n=2))
    with Project(folder / "project", writable=True) as project:
        for name, positions in CLIPS.items():
            with project.sequence(name) as sequence:
                sequence.apply(Change(auto_picks=dict.fromkeys(range(len(positions)))))
    return folder


@pytest.fixture
def user(new_window, quick, _data_set, tmp_path):
    shutil.copytree(_data_set, tmp_path, dirs_exist_ok=True)
    user = new_window()
    user.open(tmp_path / "project")
    return user


def column(page, title):
    (position,) = (position for position, each in enumerate(page.model.columns) if each.title == title)
    return position, [page.model.index(row, position).data() for row in range(page.model.rowCount())]


def click_cell(user, page, row, title):
    user.click(page.table.viewport(), page.table.visualRect(page.model.index(row, column(page, title)[0])).center())


def test_the_overview_shows_sorts_filters_and_opens(user):
    user.click(user.buttons["overview"])
    page = user.window.overview
    assert (column(page, "Frames")[1], column(page, "To review")[1]) == (["4", "5", "5"], ["0"] * 3)
    assert pixels(page.table.viewport())[5:45, 10:70].std() > 10, "a thumbnail"
    header = page.table.horizontalHeader()
    user.click(header.viewport(), QPoint(header.sectionViewportPosition(column(page, "avgSM")[0]) + 12, 6))
    assert column(page, "Sequence")[1] == ["b-rests", "c-stops", "a-steady"]
    assert float(column(page, "Gain")[1][0]) > 0.1
    user.press("X")
    assert not any(frame.excluded for frame in user.frames)

    click_cell(user, page, 0, "Reviewed")
    user.choose(page.filter, "Not reviewed")
    assert column(page, "Sequence")[1] == ["c-stops", "a-steady"]
    user.press("Ctrl+Z")
    assert len(page.model.rows) == 3
    user.fill(page.search, "STOP")
    user.double_click(page.table.viewport(), user.cell(page.table, 0, 1))
    assert (user.snapshot.name, user.workspace.isVisible()) == ("c-stops", True)


def test_a_second_look_reads_no_unchanged_sequence_and_keeps_the_reviewed_mark(user, new_window, tmp_path, monkeypatch):
    user.press("Ctrl+PgDown", "Shift+R", "Ctrl+PgUp")
    user.window.close()
    (tmp_path / "clips/c-stops/frames/00004.png").touch()
    opened, sequence = [], Project.sequence
    monkeypatch.setattr(
        Project, "sequence", lambda self, name, *more: opened.append(name) or sequence(self, name, *more)
    )
    for expected in (set(CLIPS), {"a-steady", "c-stops"}, {"a-steady"}):
        opened.clear()
        again = new_window()
        again.open(tmp_path / "project")
        assert set(opened) <= expected
        again.press("Ctrl+D")
        assert column(again.window.overview, "State")[1] == ["analyzed", "reviewed", "analyzed"]
        again.window.close()


def test_one_list_leads_through_all_sequences_worst_first_and_all_proposals_are_applied(user):
    listed = user.workspace.review_list
    user.tick(listed.everywhere)
    user.choose(listed.filter, "Proposed")
    rows = [entry.worst for entry in listed.model.rows]
    assert [row.quality for row in rows] == sorted(row.quality for row in rows)
    assert {(row.sequence, row.frame) for row in rows} == {("b-rests", 1), ("b-rests", 2), ("c-stops", 2)}
    for row in rows[:2]:
        user.press("N")
        assert (user.snapshot.name, user.at) == (row.sequence, row.frame)
        user.press("Return")
    user.press("Shift+Return")
    assert (user.snapshot.name, user.at) == (rows[2].sequence, rows[2].frame)
    assert [entry.worst.quality for entry in listed.model.rows] == [rows[2].quality]

    user.press("Ctrl+Shift+Return")
    assert not any(each.summary.unapplied for each in user.app.session.finished().values())
    assert not user.window.commands["apply_all"].isEnabled()
    user.press("Ctrl+Z")
    assert [entry.worst.quality for entry in listed.model.rows] == [rows[2].quality]


def test_reopening_finds_the_footage_by_name_and_the_sequence_frame_and_overlays(user, new_window):
    user.press("Ctrl+PgDown", "End", "R", "A")
    user.window.close()
    again = new_window()
    recent = again.window.welcome.recent
    assert recent.item(0).text().splitlines()[::2] == ["clips, 3 sequences", "Nothing is left to review"]
    assert pixels(recent.viewport())[15:55, 25:95].std() > 10, "a picture"
    again.click(recent.viewport(), recent.visualItemRect(recent.item(0)).center())
    assert (again.snapshot.name, again.at, again.viewer.arrows, again.viewer.contours) == (
        "b-rests",
        4,
        True,
        {"reference"},
    )

    # The second half of a double click on the recent project lands on a picture.
    again.send_double_click(again.viewer.flow_panel)
    assert again.viewer.camera.zoom == 1


def test_another_project_starts_with_no_row_selected_and_no_picture_enlarged(user, tmp_path):
    user.choose(user.workspace.review_list.filter, "Flagged")
    user.press("Ctrl+PgDown", "Home", "N")
    assert user.workspace.review_list.table.selectionModel().hasSelection()
    user.click(user.viewer.frame_panel)
    assert user.viewer.frame_panel.width() > user.viewer.flow_panel.width()
    user.open(kit.write_clip(tmp_path / "other", [50, 55, 55, 60]))
    assert user.viewer.flow_panel.width() > user.viewer.frame_panel.width()
    user.press("Home")
    assert not user.workspace.review_list.table.selectionModel().hasSelection()


def test_sequences_are_excluded_and_put_in_splits_without_leaving_the_window(user, tmp_path):
    page = user.window.overview
    user.press("Ctrl+D")
    user.click_row(page.table, 1, 1)
    user.click(page.for_selected["Exclude"])
    assert column(page, "State")[1] == ["analyzed", "excluded", "analyzed"]
    user.click_row(page.table, 0, 1)
    user.click_row(page.table, 2, 1, CONTROL)
    menu = page.for_selected["Split"].menu()
    menu.popup(QPoint(0, 0))
    user.click(menu, menu.actionGeometry(menu.actions()[1]).center())
    assert column(page, "Split")[1] == ["val", "", "val"]

    def prepare(dialog):
        user.choose(dialog.layouts, "tmo")
        user.click(dialog.held_out.viewport(), QPoint(10, user.cell(dialog.held_out, 0).y()))

    user.press("Ctrl+E")
    assert user.dialog(ExportDialog).target().name == "clips-export"
    user.dialog(ExportDialog).reject()
    rows = kit.manifest(user.export(tmp_path / "out", prepare))
    assert {(row["sequence"], row["split"]) for row in rows} == {("a-steady", "train"), ("c-stops", "val")}
    assert "is empty" not in user.banner
