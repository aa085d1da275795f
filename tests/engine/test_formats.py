"""Projects and weights that earlier versions wrote, and the migration that keeps them opening."""

import hashlib
import json
import os
import shutil
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
from safetensors.torch import save_file

import kit
from mqc import api
from mqc.errors import ProjectError
from mqc.imaging.geometry import Box
from mqc.marks.records import Mark
from mqc.project.lock import lock
from mqc.project.notices import notices_of
from mqc.project.segments import shown
from mqc.stages.run import Run
from mqc.view.snapshot import take_snapshot

FORMATS = Path(__file__).parents[1] / "formats"
FORMAT_1 = FORMATS / "1"
DATABASE = "sequences/00000.sqlite"
FRAMES = json.loads((FORMAT_1 / "frames.json").read_text())


def copied(version, folder):
    shutil.copytree(FORMATS / version, folder)
    for picture in folder.glob("walk/*/*.png"):  # Git keeps no times, and the masks' key is made from them.
        os.utime(picture, (1_700_000_000,) * 2)
    return folder / "project"


@pytest.fixture
def old(tmp_path):
    return copied("1", tmp_path / "old")


@pytest.fixture
def fourth(tmp_path):
    return copied("4", tmp_path / "fourth")


def digest(data):
    return hashlib.sha256(data).hexdigest()[:16]


def assert_edits_are_kept(sequence):
    edits = sequence.edits
    assert {frame: pick.offset for frame, pick in edits.picks().items()} == {0: 2}
    assert (edits.excluded(), edits.cuts(), edits.thresholds()) == ({3: True}, {4: True}, {0: 0.75})
    assert (edits.marks(), edits.reference()) == ({4: (Mark(box=Box(22, 10, 20, 20)),)}, "marked")


def assert_whole(project, *, writable):
    with api.Project(project, writable=writable) as opened, opened.sequence("walk") as sequence:
        review = sequence.finished_review()
        assert_edits_are_kept(sequence)
        assert opened.notices + notices_of(sequence, review) == []
        runs = {shot.frames: Run(sequence.results.store, shot.run) for shot in shown(sequence.results.store)}
        assert [
            {
                "offset": frame.pick.offset,
                "picked_by": frame.pick.by,
                "reference": frame.reference,
                "score": frame.score,
                "adjacent_score": frame.adjacent_score,
                "final_map": digest(runs[frame.shot].png(frame.frame)),
            }
            for frame in review.frames
        ] == FRAMES
        snapshot = take_snapshot(sequence)
        assert ([shot.frames for shot in snapshot.segmented], snapshot.outdated) == (review.shots, set())


def assert_exports_what_it_did(project, out):
    shutil.rmtree(out, ignore_errors=True)
    with kit.unloadable_models():
        api.export(project, out, api.ExportOptions(layout="plain", flo=True, labels="final-only"))
    for row, before in zip(kit.manifest(out), json.loads((FORMATS / "4/frames.json").read_text()), strict=True):
        if row["excluded"] == "0":
            row |= {column: digest(kit.unchanged(out / row[column])) for column in before if "_saliency" in column}
            row["flow_picture"], row["flo"] = (
                digest(kit.unchanged(out / row["flow_picture"])),
                digest((out / row["flo"]).read_bytes()),
            )
            row["final_mask"] = digest(kit.unchanged(out / row["mask"]).any(2))
        assert {column: row.get(column, value) for column, value in before.items()} == before


def test_a_reader_opens_format_1_whole_exports_it_and_changes_nothing(old, tmp_path):
    before = kit.contents(old)
    assert_whole(old, writable=False)
    with kit.unloadable_models():
        rows = kit.manifest(api.export(old, tmp_path / "out", api.ExportOptions(labels="final-only")).folder)
    assert [(int(row["offset"]), row["picked_by"]) for row in rows] == [
        (frame["offset"], frame["picked_by"]) for frame in FRAMES
    ]
    assert kit.contents(old) == before


def test_a_writer_opens_format_1_whole_and_a_run_keeps_its_edits(old, quick):
    assert_whole(old, writable=True)
    assert_whole(old, writable=False)
    api.run(None, old)
    with api.Project(old) as opened, opened.sequence("walk") as sequence:
        assert_edits_are_kept(sequence)
        assert [frame.reference for frame in sequence.finished_review().frames] == ["color"] * 4 + ["marked"] * 2
    assert not (old / "damaged").exists()


def test_format_4_exports_what_it_did_before_and_after_it_is_migrated(fourth, tmp_path):
    before = kit.contents(fourth)
    assert_exports_what_it_did(fourth, tmp_path / "out")
    assert kit.contents(fourth) == before
    with kit.unloadable_models():
        api.segment(fourth, tmp_path / "masks", api.SegmentOptions(seed=3))
    assert {path.name for path in fourth.iterdir() if path.is_dir()} == {"backup", "cache", "edits"}
    assert json.loads((fourth / "project.json").read_text())["mqc_format"] == 8
    assert_exports_what_it_did(fourth, tmp_path / "out")
    with api.Project(fourth) as opened, opened.sequence("walk") as sequence:
        snapshot = take_snapshot(sequence)
    assert (snapshot.summary.unapplied, snapshot.outdated, snapshot.overview.reviewed) == (0, set(), True)
    assert [frame.needs_review for frame in snapshot.frames] == [frame.left_unresolved for frame in snapshot.frames]


def test_a_run_of_format_4_keeps_its_color_maps_edits_and_seed(fourth, quick, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(kit.RedIsSalient, "features", None)
        api.run(None, fourth)
    out = api.export(fourth, tmp_path / "out", api.ExportOptions(layout="plain", labels="final-only")).folder
    rows = kit.manifest(out)
    assert (rows[0]["offset"], rows[5]["excluded"], rows[6]["repaired"], rows[2]["outline"]) == (
        "2",
        "1",
        "0",
        "marked",
    )
    assert json.loads((fourth / "edits/00000.segment.json").read_text()) == {"seed": 3, "refine": True}


def test_a_kill_at_any_step_of_the_migration_loses_nothing(tmp_path, monkeypatch):
    """Files change only by being renamed or removed, so it is stopped before each of those in turn."""

    def stopping(operation):
        def run(*arguments, **options):
            if next(steps) >= allowed:
                raise KeyboardInterrupt
            return operation(*arguments, **options)

        return run

    for allowed in count():
        project, steps = copied("4", tmp_path / str(allowed)), count()
        api.Project(project, writable=True).close()
        try:
            with api.Project(project, writable=True) as opened, monkeypatch.context() as patch:
                for name in ("replace", "unlink"):
                    patch.setattr(Path, name, stopping(getattr(Path, name)))
                opened.sequence("walk").close()
            break
        except KeyboardInterrupt:
            assert_exports_what_it_did(project, tmp_path / "out")
            assert "may be lost" not in " ".join(api.recover(project))
            with api.Project(project, writable=True) as opened:
                opened.sequence("walk").close()
            assert_exports_what_it_did(project, tmp_path / "out")
    assert allowed > 5


def test_a_reader_does_not_migrate_while_an_older_program_has_the_project(old, tmp_path):
    with lock(old), pytest.raises(ProjectError, match="in use"):
        api.segment(old, tmp_path / "masks")
    assert json.loads((old / "project.json").read_text())["mqc_format"] == 1


def test_an_older_project_whose_footage_has_moved_is_migrated_once_it_is_relinked(fourth, tmp_path, mqc):
    moved = shutil.move(fourth.parent / "walk", tmp_path / "elsewhere/walk")
    assert "mqc relink" in mqc("export", fourth, "-o", tmp_path / "out")[1]
    assert mqc("relink", fourth, moved)[0] == 0
    assert_exports_what_it_did(fourth, tmp_path / "out")


@pytest.mark.parametrize("damage", ["gone", "first page", "cut short"])
def test_the_edits_of_a_damaged_older_project_come_from_its_backup(fourth, quick, mqc, damage):
    data = (fourth / DATABASE).read_bytes()
    (fourth / DATABASE).write_bytes(data[: len(data) // 2] if damage == "cut short" else bytes(4096) + data[4096:])
    if damage == "gone":
        (fourth / DATABASE).unlink()
    code, printed = mqc("run", fourth, "-n", 0)
    assert (code, "may be lost" in printed) == (0, False), printed
    with api.Project(fourth) as opened, opened.sequence("walk") as sequence:
        assert (list(sequence.edits.marks()), sequence.edits.excluded()) == ([0, 1], {5: True})


def test_a_garbled_edit_without_a_backup_is_told_of(old, quick, mqc):
    with closing(sqlite3.connect(old / DATABASE)) as database, database:
        database.execute("UPDATE edits SET json = '{' WHERE kind = 'pick'")
    assert "may be lost: 4 could be saved" in mqc("run", old)[1]


@pytest.mark.parametrize("writable", [False, True])
def test_newer_edits_are_refused_and_not_taken_for_damaged(project, writable):
    file = project / "edits/00000.json"
    file.write_text(newer := file.read_text().replace('"mqc_format": 8', '"mqc_format": 99'))
    with pytest.raises(ProjectError, match="format 99"), api.Project(project, writable=writable) as opened:
        opened.sequence("walk")
    assert file.read_text() == newer


def test_weights_that_the_first_release_trained_still_load(old, tmp_path):
    files = {}
    for role, shapes in json.loads((FORMAT_1 / "weight_shapes.json").read_text()).items():
        tensors = {name: each.half() if each.ndim > 1 else each for name, each in kit.seeded_checkpoint(shapes).items()}
        files[f"{role}_weights"] = tmp_path / f"{role}.safetensors"
        save_file(tensors, files[f"{role}_weights"], {"recipe": "{}"})
    result = api.run(old.parent / "walk", tmp_path / "new", api.Settings(n=0, **files), selection={"stop": 2})
    assert result.sequences["walk"].complete
