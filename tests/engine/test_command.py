import shutil

import pytest

import kit
from mqc import api
from mqc.api import Selection, Settings


def write(path, data):
    path.write_bytes(data)
    return path


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda folder: folder / "[red]missing.mp4", "doesn't exist"),
        (lambda folder: write(folder / "empty.mp4", b""), "not a video"),
        (lambda folder: write(folder / "text.mkv", b"hello " * 300), "not a video"),
        (lambda folder: folder, "holds no frames"),
        (lambda folder: kit.write_frames(folder, kit.scene([50])[0]), "only one frame"),
        (lambda folder: kit.write_video(folder / "one.mp4", kit.scene([50])[0]), "only one frame"),
        (lambda folder: kit.write_frames(folder, kit.scene([50])[0]) / "00000.png", "single picture"),
        (lambda folder: kit.write_video(folder / "wide.mp4", [kit.texture(0, 8200, 16)] * 2), "limit is 8192"),
    ],
)
def test_unusable_input_gives_one_line_and_no_project(mqc, tmp_path, make, reason):
    (tmp_path / "in").mkdir()
    source = make(tmp_path / "in")
    code, printed = mqc("run", source, "-o", tmp_path / "project")
    assert code == 1
    assert len(printed.splitlines()) == 1
    assert str(source) in printed
    assert reason in printed
    assert not (tmp_path / "project").exists()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["-n", 33], "from 0 to 32"),
        (["-n", -1], "from 0 to 32"),
        (["--stride", 0], "1 or more"),
        (["--flow", "magic"], "Choose from: auto, dis"),
        (["--color-model", "magic"], "Choose from: dinov2"),
        (["--flow", "spynet"], "network-sintel-final.pytorch"),
        (["--compare-flow", "spynet"], "network-sintel-final.pytorch"),
        (["--flow-weights", __file__], "dis has no weights"),
        (["--adjacent-flows", "nowhere"], "nowhere doesn't exist"),
        (["--jobs", 1, "--device", "cpu,cpu"], "at least the number of devices"),
        (["--device", "cuda:99"], "isn't available"),
        (["--motion-weights", "nowhere.safetensors"], "nowhere.safetensors"),
    ],
)
def test_bad_options_are_refused_before_any_work(mqc, tmp_path, options, reason):
    code, printed = mqc("run", kit.write_clip(tmp_path / "walk", [50, 55]), "-o", tmp_path / "project", *options)
    assert code == 1
    assert reason in printed
    assert not (tmp_path / "project").exists()


def test_footage_past_the_length_limit_is_refused_but_a_range_of_it_is_not(mqc, quick, tmp_path, monkeypatch):
    monkeypatch.setattr("mqc.footage.survey.MAX_FRAMES", 3)
    arguments = "run", kit.write_clip(tmp_path / "walk"), "-o", tmp_path / "project"
    assert "over 3 frames" in mqc(*arguments)[1]
    assert mqc(*arguments, "--stop", 3)[0] == 0


def test_a_range_that_leaves_one_frame_is_refused(mqc, project):
    code, printed = mqc("run", project, "--start", 10)
    assert code == 1
    assert "only one frame in the chosen range" in printed


def test_one_bad_sequence_is_reported_and_the_rest_finish(mqc, quick, tmp_path):
    for name in ("a", "c"):
        kit.write_video(tmp_path / f"set/{name}.mp4", kit.scene([50, 55])[0])
    write(tmp_path / "set/b.mp4", b"broken")
    code, printed = mqc("run", tmp_path / "set", "-o", tmp_path / "project")
    assert code == 1
    assert "b.mp4" in printed
    code, printed = mqc("export", tmp_path / "project", "-o", tmp_path / "out")
    assert code == 1
    assert "--skip-unfinished" in printed
    assert mqc("export", tmp_path / "project", "-o", tmp_path / "out", "--skip-unfinished")[0] == 0
    assert [row["source"] for row in kit.manifest(tmp_path / "out")] == ["a.mp4"] * 2 + ["c.mp4"] * 2


def test_long_work_is_estimated_before_it_starts(quick, tmp_path):
    class Told(Exception):
        pass

    def stop(message):
        if not message.startswith("Device: "):
            raise Told(message)

    video = kit.write_video(tmp_path / "long.mp4", kit.scene([20] * 120, size=(64, 48))[0])
    with pytest.raises(Told, match=r"120 frames: about \d+ (s|min) and \d+ MB \(.* free\)"):
        api.run(video, tmp_path / "project", notify=stop)


def test_masks_that_fit_no_frame_are_an_error_only_if_they_were_asked_for(quick, mqc, tmp_path):
    clip = kit.write_clip(tmp_path / "walk", [50, 55], masks=False)
    kit.write_frames(clip / "masks", kit.scene([50])[1], "logo.png")
    assert mqc("run", clip, "-o", tmp_path / "project")[0] == 0
    code, printed = mqc("run", clip, "-o", tmp_path / "project", "--masks", clip / "masks")
    assert code == 1
    assert "logo.png" in printed


@pytest.fixture
def misfits(tmp_path, monkeypatch):
    """In the current folder: masks, maps and flows that the pausing disc can't use."""
    monkeypatch.chdir(tmp_path)
    masks = kit.scene(kit.PAUSING)[1]
    kit.write_frames(tmp_path / "logo", masks[:1], "logo.png")
    kit.write_frames(tmp_path / "square", [mask[:, :112] for mask in masks])
    kit.write_frames(tmp_path / "few", masks[:3])
    write(kit.write_frames(tmp_path / "broken", masks) / "00004.png", b"broken")


@pytest.mark.parametrize(
    "options",
    [
        ["--masks", "logo"],
        ["--masks", "logo", "--start", 2],
        ["--masks", "square"],
        ["--reference-maps", "few"],
        ["--reference-maps", "broken"],
        ["--adjacent-flows", "few"],
        ["--start", 99],
    ],
)
def test_a_run_that_fails_changes_no_setting(mqc, project, misfits, options):
    before = (project / "project.json").read_bytes()
    assert mqc("run", "footage/walk", "-o", project, "-n", 1, *options)[0] == 1
    assert (project / "project.json").read_bytes() == before
    with api.Project(project) as opened, opened.sequence("walk") as sequence:
        assert (sequence.edits.reference(), sequence.finished_review().summary().frames) == ("color", 11)


@pytest.mark.parametrize("options", [["--masks", "logo"], ["--start", 99]])
def test_a_first_run_that_fails_blocks_no_later_one(mqc, quick, misfits, tmp_path, options):
    run = "run", kit.write_clip(tmp_path / "walk", [50, 55]), "-o", "project"
    assert mqc(*run, "-n", 1, *options)[0] == 1
    assert mqc(*run)[0] == 0
    assert api.Project("project").settings == Settings(flow="dis")


def test_refused_footage_is_not_added_and_refused_masks_are_not_relinked(mqc, project, misfits, tmp_path):
    before = (project / "project.json").read_bytes()
    assert mqc("run", write(tmp_path / "empty.mp4", b""), "-o", project)[0] == 1
    assert mqc("relink", project, "footage/walk", "--masks", "logo")[0] == 1
    assert mqc("relink", project, "empty.mp4")[0] == 1
    assert (project / "project.json").read_bytes() == before
    assert {path.name for path in project.glob("*/0*")} == {"00000.sqlite", "00000.json"}


def test_in_a_data_set_only_the_sequences_that_finish_take_the_new_range(mqc, quick, tmp_path):
    kit.write_clip(tmp_path / "set/long", [50, 55, 60, 65])
    kit.write_clip(tmp_path / "set/short", [50, 55])
    assert mqc("run", tmp_path / "set", "-o", tmp_path / "project", "-n", 0)[0] == 0
    assert mqc("run", tmp_path / "project", "--start", 2)[0] == 1
    assert [entry.selection.start for entry in api.Project(tmp_path / "project").catalog.entries] == [2, 0]


def test_each_part_of_the_range_is_kept_until_it_is_given_or_reset(mqc, project):
    for options, expected in (
        (["--stride", 2, "-n", 0], Selection(stride=2)),
        (["--stop", 7], Selection(stop=7, stride=2)),
        (["--start", 2], Selection(start=2, stop=7, stride=2)),
        (["--reset", "--stop", 3], Selection(stop=3)),
    ):
        assert mqc("run", project, *options)[0] == 0
        assert api.Project(project).entry("walk").selection == expected


@pytest.mark.parametrize("options", [["--flow", "dis-torch"], ["--compare-flow", "dis-torch"], ["--working-size", 64]])
def test_other_models_get_the_estimate_and_the_disk_check(mqc, project, monkeypatch, options):
    monkeypatch.setattr("mqc.analysis.estimate._LONG_WORK", 5)
    usage = shutil.disk_usage(project)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    before = (project / "project.json").read_bytes()
    code, printed = mqc("run", project, *options)
    assert (code, "There isn't room" in printed, "11 frames: about" in printed) == (1, True, True)
    assert (project / "project.json").read_bytes() == before
    assert mqc("run", project)[0] == 0


def test_skipped_files_are_counted(mqc, quick, tmp_path):
    kit.write_video(tmp_path / "set/a.mp4", kit.scene([50, 55])[0])
    write(tmp_path / "set/b.raw", b"unknown")
    code, printed = mqc("run", tmp_path / "set", "-o", tmp_path / "project")
    assert (code, "Skipped 1 of" in printed, "b.raw" in printed) == (0, True, True)
