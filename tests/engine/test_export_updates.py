import os
import shutil
import time
from pathlib import Path

import pytest

import kit
from mqc import api
from mqc.errors import ExportError
from mqc.export.destination import Destination
from mqc.export.update import UNFINISHED_FILE
from mqc.progress import Cancelled

TMO = api.ExportOptions(layout="tmo")


@pytest.fixture
def out(project, tmp_path):
    """An export that is out of date: frame 8 has another pick since, and frame 2 is excluded."""
    api.export(project, tmp_path / "out", TMO)
    with api.Project(project, writable=True) as opened, opened.sequence("walk") as sequence:
        sequence.pick(8, -2)
        sequence.exclude(2)
    return tmp_path / "out"


def stamps(folder):
    return {path.relative_to(folder).as_posix(): path.stat().st_ino for path in folder.rglob("*.*")}


def fresh(project):
    return kit.contents(api.export(project, project.parent / "fresh", TMO).folder)


def test_only_what_changed_is_written_and_the_result_is_a_fresh_exports(project, out, mqc):
    before = stamps(out)
    code, printed = mqc("export", project, "-o", out, "--layout", "tmo")
    assert code == 0
    assert "3 files written, 3 removed" in " ".join(printed.split())
    assert {path for path, stamp in stamps(out).items() if stamp != before[path]} - {
        "checksums.csv",
        "origin.json",
    } == {
        "manifest.csv",
        "JPEGFlows/480p/walk/00008.jpg",
        "motion_saliency/walk/00008.png",
    }
    assert kit.contents(out) == fresh(project)
    assert not out.with_suffix(".partial").exists()


def test_files_that_the_user_added_or_altered_stay(project, out):
    mine = ["JPEGFlows/480p/walk/00008.jpg", "JPEGImages/480p/walk/00003.jpg", "manifest.csv", "JPEGFlows/notes.txt"]
    for path in mine:
        (out / path).write_text("mine")
    (out / "JPEGFlows/480p/walk/00005.jpg").unlink()
    for _ in range(2):
        changes = api.export(project, out, TMO).changes
        assert sorted(changes.kept) == sorted(mine[:3])
        assert [(out / path).read_text() for path in mine] == ["mine"] * 4
    assert all(words in str(changes) for words in ("00008.jpg", "manifest.new.csv"))
    assert kit.manifest(out, "manifest.new.csv")[8]["offset"] == "-2"
    assert (out / "JPEGFlows/480p/walk/00005.jpg").exists()


def test_a_canceled_update_changes_nothing(project, out):
    def cancel(progress):
        if progress.stage == "Exporting" and progress.done == 10:
            raise Cancelled

    before = kit.contents(out)
    with pytest.raises(Cancelled):
        api.export(project, out, TMO, report=cancel)
    assert kit.contents(out) == before


def test_an_update_that_is_cut_short_says_so_and_the_next_finishes_it(project, out, monkeypatch):
    move = Path.replace

    def failing(self, target):
        if "motion_saliency" in target.parts:
            raise OSError(5, "Input/output error")
        return move(self, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", failing)
        with pytest.raises(ExportError, match="both old and new files"):
            api.export(project, out, TMO)
    assert "again" in (out / UNFINISHED_FILE).read_text()
    with api.Project(project, writable=True) as opened, opened.sequence("walk") as sequence:
        sequence.pick(8, 2)
    assert api.export(project, out, TMO).changes.kept == []
    assert kit.contents(out) == fresh(project)


def test_an_update_keeps_the_exports_other_sequences(project, out, tmp_path):
    api.run(kit.write_clip(tmp_path / "other", [50, 55]), project)
    api.export(project, out, api.ExportOptions(layout="tmo", sequences=("other",)))
    assert {row["sequence"] for row in kit.manifest(out)} == {"walk", "other"}
    before = kit.contents(out)
    api.run(tmp_path / "other", tmp_path / "second")
    with pytest.raises(ExportError, match=r"holds walk, which .* can't export"):
        api.export(tmp_path / "second", out, TMO)
    assert kit.contents(out) == before


def test_another_kind_of_export_or_folder_is_refused(project, out):
    before = kit.contents(out)
    for options, message in (
        (api.ExportOptions(layout="lims"), "a tmo export"),
        (api.ExportOptions(layout="tmo", adjacent=True), "control"),
    ):
        with pytest.raises(ExportError, match=message):
            api.export(project, out, options)
    assert kit.contents(out) == before
    for file, message in (("checksums.csv", "can't be told from yours"), ("export.json", "isn't an earlier export")):
        (out / file).unlink()
        with pytest.raises(ExportError, match=message):
            api.export(project, out, TMO)


def test_a_listed_file_outside_the_export_is_never_removed(project, out):
    outside = Path(shutil.copy(out / "manifest.csv", out.parent))
    with (out / "checksums.csv").open("a") as file:
        file.writelines(f"{kit.contents(out)['manifest.csv']},{path}\n" for path in ("../manifest.csv", outside))
    api.export(project, out, TMO)
    assert outside.exists()


def test_an_option_that_is_left_out_keeps_the_exports_value(quick, tmp_path, mqc):
    project, out = tmp_path / "project", tmp_path / "out"
    api.run(kit.write_clip(tmp_path / "walk", [50, 55, 60], masks=False), project, api.Settings(n=1))
    mqc("export", project, "-o", out, "--layout", "tmo", "--labels", "final", "--flo")
    before = kit.contents(out)
    assert "0 files written, 0 removed" in mqc("export", project, "-o", out)[1]
    api.export(project, out)
    api.export(project, out, TMO)
    assert kit.contents(out) == before
    mqc("export", project, "-o", out, "--no-flo")
    assert (out / "ImageSets/2016/train.txt").read_text() == "walk\n"
    assert not (out / "flo").exists()
    mqc("export", project, "-o", out, "--layout", "tmo", "--reset")
    assert kit.contents(out) == fresh(project)


@pytest.mark.parametrize("layout", ["tmo", "hfan", "lims", "fsnet"])
def test_a_users_files_leave_with_their_frame_and_come_back_with_it(project, tmp_path, layout):
    def update(excluded):
        with api.Project(project, writable=True) as opened, opened.sequence("walk") as sequence:
            sequence.exclude(2, excluded)
        return api.export(project, out).changes

    out = api.export(project, tmp_path / "out", api.ExportOptions(layout=layout)).folder
    row = kit.manifest(out)[2]
    mask = Path(row.get("training_mask") or row["mask"])
    mine = [mask, "edges" / mask]
    (out / mine[1]).parent.mkdir(parents=True)
    for path in mine:
        (out / path).write_text("mine")
    before = kit.contents(out)
    changes = update(True)
    assert sorted(changes.set_aside) == sorted(path.as_posix() for path in mine)
    assert "set-aside/" in str(changes)
    assert len(list((out / mask).parent.iterdir())) == len(kit.PAUSING) - 1
    assert [(out / "set-aside" / path).read_text() for path in mine] == ["mine"] * 2
    assert update(False).kept == [mask.as_posix()]
    assert kit.contents(out) == before


@pytest.mark.parametrize("has_origin", [True, False])
def test_a_namesake_never_replaces_an_export(project, out, tmp_path, has_origin):
    if not has_origin:
        (out / "origin.json").unlink()
    before, other = kit.contents(out), kit.write_clip(tmp_path / "day2/walk", [50, 55, 60], seed=3)
    api.run(other, tmp_path / "second", api.Settings(n=0))
    with pytest.raises(ExportError, match="another project" if has_origin else "other footage of the name walk"):
        api.export(tmp_path / "second", out)
    moved = project.rename(tmp_path / "moved")
    with pytest.raises(ExportError, match="other footage of the name walk"):
        api.export((tmp_path / "second").rename(project), out)
    assert kit.contents(out) == before
    shutil.rmtree(project)
    assert api.export(moved, out).changes.removed == 3


@pytest.mark.parametrize("failures", [2, 99])
def test_a_rename_that_fails_loses_no_export(project, tmp_path, monkeypatch, mqc, failures):
    rename, tries = os.replace, iter(range(99))

    def locked(source, target):
        if Path(source).is_dir() and next(tries) < failures:
            raise PermissionError(13, "Access is denied")
        rename(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", locked)
        patch.setattr(time, "sleep", lambda seconds: None)
        code, printed = mqc("export", project, "-o", tmp_path / "out", "--layout", "tmo")
    place = tmp_path / ("out.partial/content" if code else "out")
    assert (code, str(place) in printed) == (failures == 99, True)
    assert kit.contents(place) == fresh(project)
    api.export(project, tmp_path / "out")
    assert not (tmp_path / "out.partial").exists()


def test_an_update_renders_only_the_frames_whose_keys_changed(project, tmp_path, monkeypatch):
    options = api.ExportOptions(layout="tmo", flo=True, labels="final")
    api.export(project, tmp_path / "out", options)
    with api.Project(project, writable=True) as opened, opened.sequence("walk") as sequence:
        sequence.pick(8, -2)
    rendered, write = set(), Destination.write
    monkeypatch.setattr(Destination, "write", lambda self, path, *rest: rendered.add(path) or write(self, path, *rest))
    api.export(project, tmp_path / "out")
    assert {path for path in rendered if "walk" in path} == {
        "JPEGFlows/480p/walk/00008.jpg",
        "motion_saliency/walk/00008.png",
        "flo/walk/00008.flo",
    }
    assert kit.contents(tmp_path / "out") == kit.contents(api.export(project, tmp_path / "fresh", options).folder)
