"""Projects and weights that earlier versions wrote, and the migrations that keep them opening."""

import hashlib
import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from safetensors.torch import save_file

import kit
from mqc import api
from mqc.errors import ProjectError
from mqc.imaging.geometry import Box
from mqc.imaging.picture_files import write_image
from mqc.marks.records import Mark
from mqc.project import schema
from mqc.project.database import Database
from mqc.project.lock import lock
from mqc.project.segment_plan import plan_shots

FORMAT_1 = Path(__file__).parents[1] / "formats/1"
DATABASE = "sequences/00000.sqlite"
FRAMES = json.loads((FORMAT_1 / "frames.json").read_text())


@pytest.fixture
def old(tmp_path):
    shutil.copytree(FORMAT_1, tmp_path / "old")
    for picture in tmp_path.glob("old/walk/*/*.png"):  # Git keeps no times, and the masks' key is made from them.
        os.utime(picture, (1_700_000_000,) * 2)
    return tmp_path / "old/project"


def assert_edits_are_kept(sequence):
    edits = sequence.edits
    assert {frame: pick.offset for frame, pick in edits.picks().items()} == {0: 2}
    assert (edits.excluded(), edits.cuts(), edits.thresholds()) == ({3: True}, {4: True}, {0: 0.75})
    assert (edits.marks(), edits.reference()) == ({4: (Mark(box=Box(22, 10, 20, 20)),)}, "marked")


def assert_whole(project, *, writable):
    with api.Project(project, writable=writable) as opened, opened.sequence("walk") as sequence:
        review = sequence.finished_review()
        assert_edits_are_kept(sequence)
        assert opened.notices + sequence.notices(review) == []
        assert [
            {
                "offset": frame.pick.offset,
                "picked_by": frame.pick.by,
                "reference": frame.reference,
                "score": frame.score,
                "adjacent_score": frame.adjacent_score,
                "final_map": hashlib.sha256(sequence.segments.shown_map(frame.frame)).hexdigest()[:16],
            }
            for frame in review.frames
        ] == FRAMES
        current = [plan.inputs for plan in plan_shots(sequence, review)]
        assert [shot.inputs for shot in sequence.segments.shown()] == current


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


def test_weights_that_the_first_release_trained_still_load(old, tmp_path):
    files = {}
    for role, shapes in json.loads((FORMAT_1 / "weight_shapes.json").read_text()).items():
        tensors = {name: each.half() if each.ndim > 1 else each for name, each in kit.seeded_checkpoint(shapes).items()}
        files[f"{role}_weights"] = tmp_path / f"{role}.safetensors"
        save_file(tensors, files[f"{role}_weights"], {"recipe": "{}"})
    result = api.run(old.parent / "walk", tmp_path / "new", api.Settings(n=0, **files), selection={"stop": 2})
    assert result.sequences["walk"].complete


@pytest.fixture
def later(monkeypatch):
    """Makes this a later version: with a new table, a new column that is filled in, and edits that are rewritten."""
    migrations = (
        ("CREATE TABLE extras (analysis TEXT, frame INTEGER, png BLOB NOT NULL, PRIMARY KEY (analysis, frame))",),
        ("ALTER TABLE timings ADD COLUMN doubled REAL", "UPDATE timings SET doubled = 2 * seconds"),
        ("UPDATE edits SET json = '1' WHERE kind = 'excluded'",),
    )
    return lambda *more: monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, *migrations, *more))


def sql(project, statement):
    with closing(sqlite3.connect(project / DATABASE)) as database, database:
        return database.execute(statement).fetchall()


def versions(project):
    return json.loads((project / "project.json").read_text())["mqc_format"], sql(project, "PRAGMA user_version")[0][0]


def assert_migrated(project):
    assert versions(project) == (len(schema.MIGRATIONS) + 1, len(schema.MIGRATIONS))
    assert sql(project, "SELECT json FROM edits WHERE kind = 'excluded'") == [("1",)]
    assert sql(project, "SELECT doubled / seconds FROM timings") == [(2,)]
    assert_whole(project, writable=False)


@pytest.mark.parametrize("backed_up", [False, True])
def test_a_writer_migrates_in_order_and_the_backup_still_agrees(old, later, backed_up):
    if backed_up:
        assert_whole(old, writable=True)
    later()
    assert_whole(old, writable=True)
    assert_migrated(old)


def test_a_reader_sees_an_older_file_migrated_without_changing_it(old, later, tmp_path):
    before, exported = kit.contents(old), kit.contents(api.export(old, tmp_path / "a").folder)
    later()
    assert_whole(old, writable=False)
    assert kit.contents(api.export(old, tmp_path / "b").folder) == exported
    with closing(Database.current(old / DATABASE, writable=False)) as database:
        assert database.rows("SELECT doubled / seconds, (SELECT count(*) FROM extras) FROM timings") == [(2, 0)]
    assert kit.contents(old) == before


def test_a_reader_that_caches_migrates_unless_an_older_writer_has_the_project(old, later):
    later()
    with api.Project(old) as opened, opened.sequence("walk") as sequence:
        with lock(old), pytest.raises(ProjectError, match="in use"):
            sequence.allow_caching()
        assert versions(old) == (1, 0)
        sequence.allow_caching()
        sequence.segments.begin("run", "inputs", range(2))
    assert sql(old, "SELECT inputs FROM segment_runs WHERE run = 'run'") == [("inputs",)]
    assert_migrated(old)


def test_a_migration_that_fails_changes_nothing(old, later):
    later(("INSERT INTO choices VALUES ('reference', 'taken')",))
    before = (old / DATABASE).read_bytes()
    with pytest.raises(ProjectError, match="What was saved before is kept"):
        assert_whole(old, writable=True)
    assert (old / DATABASE).read_bytes() == before


@pytest.mark.parametrize("writable", [False, True])
def test_a_newer_file_is_refused_and_not_taken_for_damaged(old, writable):
    sql(old, "PRAGMA user_version = 98")
    before = (old / DATABASE).read_bytes()
    with pytest.raises(ProjectError, match="format 99"):
        assert_whole(old, writable=writable)
    assert (old / DATABASE).read_bytes() == before


@pytest.mark.parametrize("migrated", [False, True])
@pytest.mark.parametrize("damage", ["first page", "version", "row"])
def test_a_damaged_file_of_either_version_is_salvaged_into_the_latest(old, later, migrated, damage):
    later()
    if migrated:
        assert_whole(old, writable=True)
        shutil.rmtree(old / "backup")
    if damage == "first page":
        (old / DATABASE).write_bytes(bytes(4096) + (old / DATABASE).read_bytes()[4096:])
    else:
        sql(old, "PRAGMA user_version = -5" if damage == "version" else "INSERT INTO symptoms VALUES (0, 0, 0, 1, '{')")
    assert "All your edits are saved (5)" in " ".join(api.recover(old))
    assert_migrated(old)


def test_a_new_table_is_checked_salvaged_and_invalidated_by_its_columns(old, later):
    later()
    assert_whole(old, writable=True)
    sql(old, "INSERT INTO extras SELECT analysis, frame, png FROM motion_maps WHERE partner = frame + 1 AND frame < 3")
    sql(old, "UPDATE extras SET png = x'00' WHERE frame = 0")
    assert "damaged" in " ".join(api.recover(old))
    write_image(old.parent / "walk/frames/00001.png", kit.texture(1, 64, 40))
    with api.Project(old, writable=True) as opened:
        opened.sequence("walk").close()
    assert sql(old, "SELECT frame FROM extras") == [(2,)]
