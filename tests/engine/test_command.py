import pytest

import kit
from mqc import api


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
