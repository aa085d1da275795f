import json
import resource
import shutil
import signal
import sqlite3
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

import kit
from mqc import api
from mqc.api import Selection, Settings
from mqc.errors import ExportError, ProjectError
from mqc.imaging.picture_files import write_image
from mqc.inference.scorer import Scorer
from mqc.models.hub import DINOV2
from mqc.progress import Cancelled, silent
from mqc.project.edits import Change
from mqc.project.identity import scheme_model
from mqc.project.results import Results


def frames_of(project, name="walk"):
    with api.Project(project) as opened, opened.sequence(name) as sequence:
        return sequence.review().frames


def pick(project, frame, offset):
    with api.Project(project, writable=True) as opened, opened.sequence("walk") as sequence:
        sequence.pick(frame, offset)


def exported(project, folder):
    return kit.contents(api.export(project, folder).folder)


@pytest.fixture
def computed(monkeypatch):
    """The (frame, offset) pairs whose flow is estimated."""
    pairs, flows = [], Scorer.flows
    monkeypatch.setattr(Scorer, "flows", lambda self, asked, maps: pairs.extend(asked) or flows(self, asked, maps))
    return pairs


def wait_for(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None, process.communicate()[0]
        assert time.monotonic() < deadline
        time.sleep(0.001)


def score_count(project):
    try:
        with closing(sqlite3.connect(f"file:{project}/cache/00000.sqlite?mode=rw", uri=True)) as database:
            return database.execute("SELECT count(*) FROM results WHERE series GLOB 'score:*'").fetchone()[0]
    except sqlite3.OperationalError:
        return 0


def test_the_pause_is_repaired(project):
    for frame in (frames_of(project)[number] for number in kit.AT_REST):
        assert (frame.low_quality, frame.pick.by) == (True, "auto")
        assert frame.score > frame.adjacent_score + 0.15


def test_killed_runs_resume_to_the_same_result_with_every_pick(project, tmp_path):
    killed = tmp_path / "killed"
    journal = killed / "cache/00000.sqlite-journal"
    moments = [
        (killed / "project.json").exists,
        lambda: score_count(killed) >= 4,
        journal.exists,
        lambda: score_count(killed) > len(kit.PAUSING) + 1,
    ]
    for number, moment in enumerate(moments):
        with kit.start_quick_command("run", tmp_path / "footage/walk", "-o", killed) as process:
            wait_for(moment, process)
            process.kill()
        assert process.returncode == -signal.SIGKILL
        api.Project(killed).close()
        if number == 1:
            pick(killed, 1, 1)
        if number >= 1:
            assert frames_of(killed)[1].by_hand
    api.run(tmp_path / "footage/walk", killed)
    pick(project, 1, 1)
    assert exported(killed, tmp_path / "a") == exported(project, tmp_path / "b")


def test_a_killed_export_leaves_no_export_and_the_next_one_cleans_up(project, tmp_path):
    with kit.start_quick_command("export", project, "-o", tmp_path / "out", "--candidates") as process:
        wait_for(lambda: any((tmp_path / "out.partial").rglob("*.jpg")), process)
        process.kill()
    assert not (tmp_path / "out").exists()
    api.export(project, tmp_path / "out")
    assert [path.name for path in tmp_path.glob("out*")] == ["out"]


def test_a_write_that_fails_partway_is_a_clear_error_and_loses_nothing(project, tmp_path):
    def limit_file_size():
        room = (project / "cache/00000.sqlite").stat().st_size * 3 // 4
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    full = tmp_path / "full"
    with kit.start_quick_command("run", tmp_path / "footage/walk", "-o", full, preexec_fn=limit_file_size) as process:
        printed = process.communicate()[0]
    assert process.returncode == 1
    assert "00000.sqlite" in printed
    assert "Traceback" not in printed
    assert all(frame.adjacent_score is not None for frame in frames_of(full))
    api.run(None, full)
    assert exported(full, tmp_path / "a") == exported(project, tmp_path / "b")


def test_a_second_writer_is_refused_and_a_reader_is_not(project, tmp_path):
    with api.Project(project, writable=True):
        with kit.start_quick_command("run", project) as process:
            assert "in use by another window or command" in process.communicate()[0]
        assert process.returncode == 1
        assert exported(project, tmp_path / "out")


def test_a_newer_format_is_refused_untouched(project, mqc):
    catalog = project / "project.json"
    catalog.write_text(json.dumps(json.loads(catalog.read_text()) | {"mqc_format": 99}))
    (project / "writer.lock").unlink(missing_ok=True)
    before = kit.contents(project)
    code, printed = mqc("run", project)
    assert code == 1
    assert "format 99" in printed
    assert kit.contents(project) == before


def test_a_folder_with_other_files_does_not_become_a_project(project, tmp_path):
    with pytest.raises(ProjectError, match="holds other files"):
        api.run(tmp_path / "footage/walk", tmp_path / "footage")


def test_moved_footage_is_relinked_without_new_work(project, tmp_path, mqc, computed):
    pick(project, 4, -2)
    shutil.copytree(tmp_path / "footage/walk", tmp_path / "elsewhere/renamed", copy_function=shutil.copyfile)
    shutil.rmtree(tmp_path / "footage")
    code, printed = mqc("export", project, "-o", tmp_path / "out")
    assert code == 1
    assert "mqc relink" in printed
    assert mqc("relink", project, tmp_path / "elsewhere/renamed")[0] == 0
    assert mqc("run", project)[0] == 0
    assert set(computed) <= {(4, -2)}
    assert frames_of(project)[4].pick.offset == -2


def test_a_project_moves_along_with_its_footage(project, tmp_path):
    (tmp_path / "new").mkdir()
    for name in ("project", "footage"):
        shutil.move(tmp_path / name, tmp_path / "new")
    assert len(frames_of(tmp_path / "new/project")) == len(kit.PAUSING)


def test_a_project_copied_with_its_footage_reads_the_copy(project, tmp_path):
    for name in ("project", "footage"):
        shutil.copytree(tmp_path / name, tmp_path / "copy" / name)
    source = api.Project(tmp_path / "copy/project").entry("walk").source
    assert (source.path, source.masks) == (tmp_path / "copy/footage/walk/frames", tmp_path / "copy/footage/walk/masks")
    api.run(None, tmp_path / "copy/project")
    assert str(tmp_path / "footage") not in (tmp_path / "copy/project/project.json").read_text()
    shutil.copytree(project, tmp_path / "far/alone")
    assert api.Project(tmp_path / "far/alone").entry("walk").source.path == tmp_path / "footage/walk/frames"


@pytest.mark.parametrize("form", [str, lambda path: [str(path), "../footage/walk/frames"]])
def test_a_path_that_a_person_typed_into_the_catalog_is_used(project, tmp_path, form):
    other = shutil.copytree(tmp_path / "footage/walk/frames", tmp_path / "other")
    fields = json.loads((project / "project.json").read_text())
    fields["sequences"][0]["path"] = form(other)
    (project / "project.json").write_text(json.dumps(fields))
    assert api.Project(project).entry("walk").source.path == other


def test_an_export_writes_the_edits_that_it_was_planned_with(project, tmp_path):
    def cut(message):
        with api.Project(project, writable=True) as opened, opened.sequence("walk") as sequence:
            sequence.apply(Change(cuts={5: True}))

    before = exported(project, tmp_path / "a")
    assert kit.contents(api.export(project, tmp_path / "b", notify=cut).folder) == before
    api.run(None, project)
    assert {row["shot"] for row in kit.manifest(api.export(project, tmp_path / "c").folder)} == {"0", "1"}


def test_only_another_backbone_gives_another_analysis(project, tmp_path, monkeypatch, computed):
    def color_key():
        with api.Project(project) as opened, opened.sequence("walk") as sequence:
            return sequence.results.color.key

    color = color_key()
    copy = shutil.copytree(DINOV2.fetch(silent), tmp_path / "dinov2")
    monkeypatch.setenv("MQC_DINOV2", str(copy))
    standard, scheme = api.Project(project).catalog.models, scheme_model(Settings())
    api.run(None, project)
    assert set(standard) == {"engine", "flow", "color", "color_sha256", "motion", "motion_sha256"}
    assert (api.Project(project).catalog.models, computed) == (standard, [])
    with (copy / "model.safetensors").open("r+b") as file:
        file.seek(-4, 2)
        file.write(b"1234")
    api.run(None, project, Settings(n=0))
    assert {frame for frame, _ in computed} == set(range(len(kit.PAUSING)))
    assert color_key() != color
    assert scheme_model(Settings()) != scheme


def test_results_are_not_reused_for_another_decoding(project):
    with api.Project(project) as opened, opened.sequence("walk") as sequence:
        clip, kept = sequence.clip, []
        for decoding in (None, {}, {"low": 7500, "high": 8010}):
            clip.survey = replace(clip.survey, decoding=decoding)
            results = Results(sequence.results.store.cache, clip, opened.settings, opened.catalog.models)
            kept.append((len(results.flows.color_scores.candidates()), len(results.color.areas())))
    assert kept == [(11, 11), (11, 11), (0, 0)]


def test_a_changed_frame_is_never_exported_stale_and_its_pick_is_kept(project, tmp_path, mqc, computed):
    pick(project, 8, 1)
    path = tmp_path / "footage/walk/frames/00009.png"
    original = path.read_bytes()
    write_image(path, kit.scene([*kit.PAUSING[:9], 78, 85])[0][9])
    with pytest.raises(ExportError, match="has changed"):
        api.export(project, tmp_path / "out")
    assert "1 of your edits don't apply" in mqc("run", project)[1]
    assert {(0, 1), (8, 1), (9, 1), (10, -1)} <= set(computed)  # It is part of frame 0's background.
    assert not frames_of(project)[8].by_hand
    path.write_bytes(original)
    assert "don't apply" not in mqc("run", project)[1]
    assert frames_of(project)[8].by_hand


def test_a_changed_frame_leaves_the_flows_of_distant_ones_alone(quick, tmp_path, computed):
    pictures = kit.scene(range(20, 52, 2), size=(64, 48))[0]
    api.run(kit.write_frames(tmp_path / "clip", pictures), tmp_path / "project", api.Settings(n=0))
    write_image(tmp_path / "clip/00015.png", pictures[15] + 1)
    computed.clear()
    api.run(None, tmp_path / "project")
    assert min(computed) == (2, 1)


def test_changing_n_or_the_policy_reuses_flows_and_keeps_hand_picks(project, computed, mqc):
    pick(project, 4, 4)
    mqc("run", project)
    computed.clear()
    mqc("run", project, "-n", 0, "--policy", "paper")
    assert [frame.frame for frame in frames_of(project) if frame.replaced] == [4]
    mqc("run", project)
    assert api.Project(project).settings == Settings(n=0, policy="paper", flow="dis")
    mqc("run", project, "--reset")
    assert [frames_of(project)[frame].pick.by for frame in kit.AT_REST] == ["auto", "user", "auto"]
    assert computed == []


def test_another_working_size_reuses_nothing_and_keeps_hand_picks(project, computed):
    pick(project, 4, -3)
    api.run(None, project, Settings(n=0, working_size=64))
    assert {(4, -3), *((frame, 1) for frame in range(len(kit.PAUSING) - 1))} <= set(computed)
    assert frames_of(project)[4].pick.offset == -3


def test_a_hand_pick_stays_with_its_picture_when_the_range_changes(project):
    pick(project, 4, 2)
    api.run(None, project, Settings(n=0), selection=Selection(start=2, stride=2))
    assert [(frame.frame, frame.pick.offset) for frame in frames_of(project) if frame.by_hand] == [(1, 1)]


def test_an_unfinished_analysis_is_not_exported(quick, tmp_path):
    def stop(progress):
        if "Candidates" in progress.stage:
            raise Cancelled

    with pytest.raises(Cancelled):
        api.run(kit.write_clip(tmp_path / "walk", [50, 55, 55]), tmp_path / "project", report=stop)
    with pytest.raises(ExportError, match="walk isn't finished"):
        api.export(tmp_path / "project", tmp_path / "out")


def test_other_footage_of_the_same_name_gets_its_own_sequence(project, tmp_path):
    result = api.run(kit.write_clip(tmp_path / "other/walk", [50, 55]), project)
    assert list(result.sequences) == ["walk (2)"]
    assert len(frames_of(project)) == len(kit.PAUSING)


def test_a_data_set_of_links_resumes_as_the_same_sequences(quick, tmp_path, computed):
    (tmp_path / "set").mkdir()
    (tmp_path / "set/cat.mp4").symlink_to(kit.write_video(tmp_path / "store/0a1b.mp4", kit.scene([50, 55])[0]))
    api.run(tmp_path / "set", tmp_path / "project")
    computed.clear()
    assert list(api.run(tmp_path / "set", tmp_path / "project").sequences) == ["cat"]
    assert computed == []


@pytest.mark.parametrize("reference", ["imported", "mask", "final"])
def test_evaluating_changes_no_export(project, tmp_path, reference):
    wide = [np.roll(mask, 4, 0) | mask for mask in kit.scene(kit.PAUSING)[1]]
    maps = kit.write_frames(tmp_path / "maps", wide)
    api.run(None, project, api.Settings(n=2), reference_maps=maps, reference=reference)
    options = api.ExportOptions(layout="plain", flo=True)
    before = kit.contents(api.export(project, tmp_path / "before", options).folder)
    api.evaluate(project, api.EvaluationOptions(seeds=0, picture_judge=False))
    with kit.unloadable_models():
        assert kit.contents(api.export(project, tmp_path / "after", options).folder) == before


def test_other_footage_never_takes_the_place_of_footage_that_has_moved(project, tmp_path, computed):
    pick(project, 4, 1)
    moved = shutil.move(tmp_path / "footage/walk", tmp_path / "archive/walk")
    assert list(api.run(kit.write_clip(tmp_path / "day2/walk", [50, 55], seed=3), project).sequences) == ["walk (2)"]
    computed.clear()
    assert list(api.run(moved, project).sequences) == ["walk"]
    assert (frames_of(project)[4].by_hand, computed) == (True, [])


@pytest.mark.parametrize(("name", "scale"), [("again.mp4", 2), ("walk.mp4", 1)])
def test_relinking_carries_edits_over_to_the_same_video_encoded_again(quick, tmp_path, mqc, name, scale):
    pictures, project = kit.scene([50, 55, 60, 65])[0], tmp_path / "project"
    api.run(kit.write_video(tmp_path / "walk.mp4", pictures), project, Settings(n=0))
    api.mark(project, 0, box=(30, 34, 72, 78))
    pick(project, 2, -1)
    assert "aren't carried over" in mqc("relink", project, kit.write_video(tmp_path / "cut.mp4", pictures[1:]))[1]
    larger = [picture.repeat(scale, 0).repeat(scale, 1) for picture in pictures]
    again = kit.write_video(tmp_path / name, larger, options={"crf": "30"})
    assert "Your 2 edits are carried over" in mqc("relink", project, again)[1]
    assert "don't apply" not in mqc("run", project)[1]
    assert [frame.pick.offset for frame in frames_of(project)] == [1, 1, -1, -1]
    with api.Project(project) as opened, opened.sequence("walk") as sequence:
        assert sequence.edits.marks()[0][0].box == tuple(scale * side for side in (30, 34, 42, 44))
