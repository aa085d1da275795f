"""Lost and damaged files of a project."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import kit
from mqc import api
from mqc.api import Selection, Settings
from mqc.imaging.geometry import Box
from mqc.inference.scorer import Scorer
from mqc.marks.records import Mark
from mqc.project.edits import Change

CACHE, EDITS, BACKUP = "cache/00000.sqlite", "edits/00000.json", "backup/00000.json"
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
    with closing(sqlite3.connect(project / CACHE)) as database, database:
        return database.execute(statement).fetchall()


def zero(project, start, length=PAGE):
    with (project / CACHE).open("r+b") as file:
        file.seek(start)
        file.write(bytes(length))


def zero_table(project, name):
    zero(project, (sql(project, f"SELECT rootpage FROM sqlite_master WHERE name = '{name}'")[0][0] - 1) * PAGE)


def cut_short(project):
    data = (project / CACHE).read_bytes()
    (project / CACHE).write_bytes(data[: len(data) // 2])


def zero_in_a_flow(project):
    png = sql(project, "SELECT data FROM results WHERE series GLOB 'flow:*' AND frame = 7 AND partner = 8")[0][0]
    zero(project, (project / CACHE).read_bytes().index(png[len(png) // 2 :][:40]), 8)


def exported(project, folder):
    files = kit.contents(api.export(project, folder).folder)
    del files["export.json"], files["checksums.csv"]
    return files


def test_a_damaged_result_alone_is_computed_again(project, tmp_path, mqc, monkeypatch):
    before = exported(project, tmp_path / "before")
    zero_in_a_flow(project)
    code, printed = mqc("export", project, "-o", tmp_path / "out", "--adjacent")
    assert (code, f"{CACHE} is damaged" in printed, "mqc run" in printed) == (1, True, True)
    frames, flows = set(), Scorer.flows
    monkeypatch.setattr(Scorer, "flows", lambda *call: frames.update(frame for frame, _ in call[1]) or flows(*call))
    assert "Your edits are safe" in mqc("run", project)[1]
    assert frames == {7}
    assert exported(project, tmp_path / "after") == before
    assert "damaged" not in mqc("run", project)[1].replace(str(tmp_path), "")


def replace_in(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


CACHE_DAMAGES = {
    "deleted": lambda project: shutil.rmtree(project / "cache"),
    "emptied": lambda project: (project / CACHE).write_bytes(b""),
    "cut short": cut_short,
    "first page": lambda project: zero(project, 0),
    "table": lambda project: zero_table(project, "results"),
    "column": lambda project: replace_in(project / CACHE, b"pictures INTEGER, facts", b"pictures INTEGER, fects"),
    "survey": lambda project: sql(project, "UPDATE notes SET json = '{' WHERE name = 'survey'"),
    "score": lambda project: sql(
        project, "UPDATE results SET facts = '[0.5]' WHERE series GLOB 'score:*' AND frame = 2"
    ),
    "color map": lambda project: sql(project, "DELETE FROM results WHERE series GLOB 'color:*' AND frame = 3"),
}
EDIT_DAMAGES = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "one digit": lambda path: replace_in(path, b"0.8]", b"0.3]"),
    "one edit": lambda path: replace_in(path, b'["pick"', b'[\0pick"'),
}


@pytest.mark.parametrize("damage", CACHE_DAMAGES)
def test_damage_to_the_cache_costs_only_time(project, edits, mqc, damage):
    CACHE_DAMAGES[damage](project)
    assert mqc("run", project, "-n", 0)[0] == 0
    assert edits_of(project) == edits
    assert not (project / "damaged").exists()


@pytest.mark.parametrize("copy", [EDITS, BACKUP])
@pytest.mark.parametrize("damage", EDIT_DAMAGES)
def test_either_copy_of_the_edits_restores_the_other(project, edits, mqc, damage, copy):
    before = (project / copy).read_bytes()
    EDIT_DAMAGES[damage](project / copy)
    assert edits_of(project) == edits
    assert ("All your edits are saved (5)" in mqc("recover", project)[1]) == (copy == EDITS)
    assert (project / copy).read_bytes() == before
    assert (project / "damaged/00000.json").exists() == (damage != "deleted")


def test_lost_edits_are_told_of_until_the_note_is_deleted(project, edits, mqc, tmp_path):
    shutil.rmtree(project / "backup")
    EDIT_DAMAGES["one edit"](project / EDITS)
    code, printed = mqc("export", project, "-o", tmp_path / "out")
    assert (code, f"{EDITS} is lost or damaged" in printed) == (1, True)
    for command in (["run"], ["run"], ["export", "-o", tmp_path / "out"]):
        assert mqc(*command, project)[1].count("may be lost: 4 could be saved") == 1
    assert edits_of(project) == ({}, *edits[1:])
    (project / "damaged/00000.txt").unlink()
    assert "may be lost" not in mqc("run", project)[1]


@pytest.mark.parametrize(("gone", "told"), [("be", "may be lost: 0 could be saved"), ("bce", "its edits are lost")])
def test_edits_that_are_gone_with_their_backup_are_told_of(project, edits, mqc, gone, told):
    for folder in project.glob(f"[{gone}]*"):
        shutil.rmtree(folder)
    assert told in mqc("run", project, "-n", 0)[1]


def test_results_that_nothing_reaches_are_collected_oldest_first(project, monkeypatch):
    def series():
        return {name for (name,) in sql(project, "SELECT series FROM results WHERE series GLOB 'flow:*'")}

    first = series()
    api.run(None, project, Settings(n=0, working_size=64))
    assert series() > first
    monkeypatch.setattr("mqc.cache.database._LEAST_SPARE_BYTES", 0)
    monkeypatch.setattr("mqc.cache.database._SPARE_SHARE", 0)
    api.run(None, project)
    assert len(series()) == 1
    assert series().isdisjoint(first)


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
    assert "00001.json belongs to no sequence" in mqc("recover", project, tmp_path / "set/b")[1]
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
    assert (code, "Can't use" in printed, "damaged" in printed) == (1, True, False)
    assert len(sql(project, "SELECT * FROM results")) > 50
