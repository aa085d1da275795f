import shutil
from pathlib import Path

import pytest

import kit
from mqc import api
from mqc.errors import ExportError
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
    assert {path for path, stamp in stamps(out).items() if stamp != before[path]} - {"checksums.csv"} == {
        "manifest.csv",
        "JPEGFlows/480p/walk/00008.jpg",
        "motion_saliency/walk/00008.png",
    }
    assert kit.contents(out) == fresh(project)
    assert not out.with_suffix(".partial").exists()


def test_files_that_the_user_added_or_altered_stay(project, out):
    mine = ["JPEGFlows/480p/walk/00008.jpg", "JPEGImages/480p/walk/00002.jpg", "manifest.csv", "JPEGFlows/notes.txt"]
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
        (api.ExportOptions(), "a tmo export"),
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
