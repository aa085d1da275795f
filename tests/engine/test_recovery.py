"""Lost and damaged files of a project."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import kit
from mqc import api
from mqc.analysis.scorer import Scorer
from mqc.api import Selection, Settings
from mqc.imaging.geometry import Box
from mqc.marks.records import Mark
from mqc.project.edits import Change

DATABASE = "sequences/00000.sqlite"
PAGE = 4096


def edits_of(project, name="walk"):
    with api.Project(project) as opened, opened.sequence(name) as sequence:
        edits = sequence.edits
        return edits.picks(), edits.excluded(), edits.cuts(), edits.thresholds(), edits.marks(), edits.reference()


@pytest.fixture
def edits(project):
    """One of each kind."""
    with api.Project(project, writable=True) as opened, opened.sequence("walk") as sequence:
        sequence.pick(1, 1)
        change = Change(
            excluded={2: True},
            cuts={9: False},
            thresholds={0: 0.8},
            marks={0: (Mark(box=Box(20, 20, 60, 60)),)},
            reference="mask",
        )
        sequence.apply(change)
    return edits_of(project)


def sql(project, statement):
    with closing(sqlite3.connect(project / DATABASE)) as database, database:
        return database.execute(statement).fetchall()


def zero(project, start, length=PAGE):
    with (project / DATABASE).open("r+b") as file:
        file.seek(start)
        file.write(bytes(length))


def zero_table(project, name):
    zero(project, (sql(project, f"SELECT rootpage FROM sqlite_master WHERE name = '{name}'")[0][0] - 1) * PAGE)


def cut_short(project):
    data = (project / DATABASE).read_bytes()
    (project / DATABASE).write_bytes(data[: len(data) // 2])


def zero_in_a_flow(project):
    png = sql(project, "SELECT png FROM flows WHERE frame = 7 AND partner = 8")[0][0]
    zero(project, (project / DATABASE).read_bytes().index(png[len(png) // 2 :][:40]), 8)


def exported(project, folder):
    files = kit.contents(api.export(project, folder).folder)
    del files["export.json"]
    return files


def test_a_damaged_result_alone_is_computed_again(project, tmp_path, mqc, monkeypatch):
    before = exported(project, tmp_path / "before")
    zero_in_a_flow(project)
    damaged = (project / DATABASE).read_bytes()
    for command in (["export", "-o", tmp_path / "out"], ["segment", "-o", tmp_path / "out"], ["evaluate"]):
        code, printed = mqc(*command, project)
        assert (code, f"{DATABASE} is damaged" in printed, "mqc run" in printed) == (1, True, True)
    frames, flows = set(), Scorer.flows
    monkeypatch.setattr(Scorer, "flows", lambda *call: frames.update(frame for frame, _ in call[1]) or flows(*call))
    assert mqc("run", project)[0] == 0
    assert frames == {7}
    assert exported(project, tmp_path / "after") == before
    assert (project / "damaged/00000.sqlite").read_bytes() == damaged
    assert "damaged" not in mqc("run", project)[1].replace(str(tmp_path), "")


DAMAGES = {
    "cut short": cut_short,
    "first page": lambda project: zero(project, 0),
    "scores": lambda project: zero_table(project, "scores"),
    "index of edits": lambda project: zero_table(project, "sqlite_autoindex_edits_1"),
    "survey": lambda project: sql(project, "UPDATE survey SET json = '{'"),
    "color map": lambda project: sql(project, "DELETE FROM reference_maps WHERE frame = 3"),
}
LOSSES = {
    "deleted": lambda project: (project / DATABASE).unlink(),
    "emptied": lambda project: (project / DATABASE).write_bytes(b""),
    "overwritten": lambda project: (project / DATABASE).write_text("damaged" * 200),
    "edits": lambda project: zero_table(project, "edits"),
    "one edit": lambda project: sql(project, "UPDATE edits SET json = '{' WHERE kind = 'pick'"),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_edits_are_saved_from_a_damaged_file_that_has_no_backup(project, edits, mqc, damage):
    shutil.rmtree(project / "backup")
    DAMAGES[damage](project)
    assert "is kept as" in mqc("recover", project)[1]
    assert edits_of(project) == edits
    assert mqc("run", project, "-n", 0)[0] == 0


@pytest.mark.parametrize("loss", LOSSES)
def test_edits_that_the_file_has_lost_come_from_the_backup(project, edits, mqc, tmp_path, loss):
    LOSSES[loss](project)
    code, printed = mqc("export", project, "-o", tmp_path / "out")
    assert (code, DATABASE in printed) == (1, True)
    code, printed = mqc("run", project, "-n", 0)
    assert (code, "All your edits are saved (5)" in printed) == (0, True)
    assert edits_of(project) == edits


def test_lost_edits_are_told_of_until_the_note_is_deleted(project, edits, mqc, tmp_path):
    shutil.rmtree(project / "backup")
    LOSSES["one edit"](project)
    for command in (["run"], ["run"], ["export", "-o", tmp_path / "out"]):
        assert mqc(*command, project)[1].count("may be lost: 4 could be saved") == 1
    assert edits_of(project) == ({}, *edits[1:])
    (project / "damaged/00000.txt").unlink()
    assert "may be lost" not in mqc("run", project)[1]


def test_a_file_that_is_gone_with_its_backup_is_told_of(project, edits, mqc):
    shutil.rmtree(project / "backup")
    shutil.rmtree(project / "sequences")
    assert "its edits are lost" in mqc("run", project, "-n", 0)[1]


@pytest.mark.parametrize("content", [None, b"", b'{"mqc_format": 1, "sett', b"[]", b"\xff" * 99])
def test_the_catalog_is_restored_from_its_backup(project, edits, mqc, tmp_path, content):
    catalog, before = project / "project.json", api.Project(project).catalog
    catalog.unlink() if content is None else catalog.write_bytes(content)
    for arguments in ([project], [tmp_path / "footage/walk", "-o", project]):
        code, printed = mqc("run", *arguments)
        assert (code, str(catalog) in printed, "mqc recover" in printed) == (1, True, True)
    assert mqc("recover", project)[0] == 0
    assert (api.Project(project).catalog, edits_of(project)) == (before, edits)
    assert content is None or (project / "damaged/project.json").read_bytes() == content


def test_without_a_backup_each_file_finds_its_footage_by_its_pictures(quick, mqc, tmp_path):
    project = tmp_path / "project"
    for seed, name in enumerate("ba"):
        clip = kit.write_clip(tmp_path / "set" / name, [50, 55, 60], seed=seed)
        api.run(clip, project, Settings(n=0), selection=Selection(start=seed))
        with api.Project(project, writable=True) as opened, opened.sequence(name) as sequence:
            sequence.exclude(seed)
    before = api.Project(project).catalog.entries
    shutil.rmtree(project / "backup")
    (project / "project.json").unlink()
    assert "mqc recover PROJECT INPUT" in mqc("recover", project)[1]
    assert mqc("recover", project, kit.write_clip(tmp_path / "other", [50, 55, 60], seed=5))[0] == 1
    assert "00001.sqlite belongs to no sequence" in mqc("recover", project, tmp_path / "set/b")[1]
    assert "Found again: a." in mqc("recover", project, tmp_path / "set")[1]
    assert api.Project(project).catalog.entries == before
    assert [edits_of(project, name)[1] for name in "ba"] == [{0: True}, {1: True}]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"screening": "false"}, 'screening is "false", and must be true or false'),
        ({"n": 2.5}, "n is 2.5, and must be a whole number"),
        ({"n": 99}, "from 0 to 32"),
        ({"polcy": "paper"}, "'polcy' isn't one of"),
    ],
)
def test_a_mistake_in_the_catalog_is_named_and_left_to_be_corrected(project, mqc, change, cause):
    fields = json.loads((project / "project.json").read_text())
    (project / "project.json").write_text(json.dumps(fields | {"settings": fields["settings"] | change}))
    before = kit.contents(project)
    code, printed = mqc("run", project)
    assert (code, "project.json" in printed, cause in printed) == (1, True, True)
    assert kit.contents(project) == before


def test_a_project_on_a_network_share_is_sound(project, tmp_path, mqc, monkeypatch):
    """On Windows, the URI of a file on a share has the server as its host."""
    as_uri = Path.as_uri
    monkeypatch.setattr(Path, "as_uri", lambda path: as_uri(path).replace("file:///", "file://"))
    assert (mqc("run", project)[0], mqc("export", project, "-o", tmp_path / "out")[0]) == (0, 0)
    assert not (project / "damaged").exists()


def test_only_a_fault_of_the_file_is_taken_for_damage(project, edits, mqc, monkeypatch):
    connect = sqlite3.connect

    def limited(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 0)
        return connection

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", limited)
        code, printed = mqc("run", project)
    assert (code, "Can't use" in printed, (project / "damaged").exists()) == (1, True, False)
    (project / DATABASE).write_bytes((project / DATABASE).read_bytes().replace(b"overlap REAL", b"overlop REAL"))
    assert "is kept as" in mqc("recover", project)[1]
    assert edits_of(project) == edits
