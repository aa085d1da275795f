import json
import re
import shutil
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest

import kit
from mqc import api
from mqc.api import SegmentOptions, Settings
from mqc.errors import ExportError, ModelError
from mqc.imaging.geometry import Box
from mqc.models.registry import listing
from mqc.progress import Cancelled
from mqc.project.edits import Change
from mqc.reference.base import Reference
from mqc.segment.finding import Evidence
from mqc.stages.outlines import FoundObjects
from mqc_resources import COLOR_WEIGHTS

WALKING = [40, 45, 50, 55, 60, 65]
BYSTANDER = Box(150, 8, 28, 28)


def masks(folder):
    return [kit.unchanged(folder / row["saliency"]) > 127 for row in kit.manifest(folder)]


def overlaps(found, truth):
    return [(first & second).sum() / (first | second).sum() for first, second in zip(found, truth, strict=True)]


def key_frames(folder):
    return [int(row["frame"]) for row in kit.manifest(folder) if row["key_frame"] == "1"]


def edit(project, **change):
    with api.Project(project, writable=True) as opened, opened.sequence(opened.names[0]) as sequence:
        sequence.apply(Change(**change))


@pytest.fixture
def with_bystander(quick, tmp_path):
    """A disc walks, and a square that the color model marks too stands still. The masks show the square."""
    pictures, discs = kit.scene(WALKING, pan=0)
    square = np.zeros_like(discs[0])
    square[BYSTANDER.slices] = True
    for picture in pictures:
        picture[square] = (200, 40, 220)
    kit.write_frames(tmp_path / "walk/frames", pictures)
    kit.write_frames(tmp_path / "walk/masks", [square] * len(WALKING))
    api.run(tmp_path / "walk", tmp_path / "project", Settings(n=1))
    return tmp_path / "project", discs, [square] * len(WALKING)


def test_the_command_writes_maps_key_frames_a_list_a_manifest_and_a_video(project, tmp_path, mqc):
    out, truth = tmp_path / "out", kit.scene(kit.PAUSING)[1]
    code, printed = mqc("segment", project, "-o", out, "--overlay")
    assert (code, "walk: 11 frames, 3 key frames" in printed) == (0, True), printed
    rows = kit.manifest(out)
    assert [(row["sequence"], int(row["frame"])) for row in rows] == [("walk", frame) for frame in range(11)]
    assert min(overlaps(masks(out), truth)) > 0.9
    assert [frame // 5 for frame in key_frames(out)] == [0, 1, 2]
    pairs = [line.split(",") for line in (out / "key_frames/walk/list.txt").read_text().splitlines()]
    assert pairs == [[row["image"], row["label"]] for row in rows if row["key_frame"] == "1"]
    for (image, label), frame in zip(pairs, key_frames(out), strict=True):
        assert kit.unchanged(out / image).shape == (*truth[0].shape, 3)
        assert set(np.unique(kit.unchanged(out / label))) == {0, 255}
        assert overlaps([kit.read_mask(out / label)], [truth[frame]])[0] > 0.9
    with av.open(out / "overlay/walk.mp4") as video:
        drawn = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    assert len(drawn) == 11
    assert drawn[0][truth[0]][:, 1].mean() > kit.scene(kit.PAUSING)[0][0][truth[0]][:, 1].mean() + 30
    assert json.loads((out / "segment.json").read_text())["options"]["seed"] == 0
    assert "0 files written" in mqc("segment", project, "-o", out, "--overlay")[1]
    assert "isn't empty" in mqc("segment", project, "-o", project.parent / "footage")[1]
    assert "final masks" in mqc("export", project, "-o", out)[1]


def test_what_moves_is_kept_and_masks_count_only_as_the_chosen_reference(with_bystander, tmp_path):
    project, discs, squares = with_bystander
    assert min(overlaps(masks(api.segment(project, tmp_path / "plain").folder), discs)) > 0.9
    edit(project, reference=Reference.MASK)
    api.run(None, project)
    out = api.segment(project, tmp_path / "masked").folder
    assert min(overlaps(masks(out), squares)) > 0.8
    assert {row["reference"] for row in kit.manifest(out)} == {"mask"}
    unaided = api.evaluate(project)
    assert unaided.overall("LIMS scheme on improved flow").s_measure < 0.5


def test_a_run_depends_on_its_seed_and_not_on_masks_cores_or_the_video_before(quick, tmp_path, monkeypatch):
    for seed, name in enumerate("ab"):
        kit.write_clip(tmp_path / "set" / name, WALKING, seed=seed)
    api.run(tmp_path / "set", tmp_path / "both", Settings(n=1))
    both = kit.contents(api.segment(tmp_path / "both", tmp_path / "first").folder / "saliency/b")
    shutil.rmtree(tmp_path / "set/b/masks")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    api.run(tmp_path / "set/b", tmp_path / "alone", Settings(n=1))
    assert kit.contents(api.segment(tmp_path / "alone", tmp_path / "second").folder / "saliency/b") == both
    other = api.segment(tmp_path / "alone", tmp_path / "third", SegmentOptions(seed=1))
    assert kit.contents(other.folder / "saliency/b") != both


def test_excluded_frames_arent_trained_on_and_hand_picks_are_used(project, tmp_path):
    first = key_frames(api.segment(project, tmp_path / "first").folder)
    with api.Project(project, writable=True) as opened, opened.sequence("walk") as sequence:
        for frame in set(range(11)) - {4}:
            sequence.exclude(frame)
        sequence.pick(4, 6)  # Beyond n, so its flow isn't stored.
    out = api.segment(project, tmp_path / "second").folder
    assert key_frames(out) == [4] != first
    assert [kit.manifest(out)[4][column] for column in ("offset", "picked_by")] == ["6", "user"]
    assert min(overlaps(masks(out), kit.scene(kit.PAUSING)[1])) > 0.9

    with api.Project(project, writable=True) as opened, opened.sequence("walk") as sequence:
        sequence.pick(4, 1)  # The disc rests in this flow.
    assert "nothing moves" in api.segment(project, tmp_path / "third").notices[0]
    edit(project, excluded={4: True})
    result = api.segment(project, tmp_path / "fourth")
    assert "without fine-tuning" in result.notices[0]
    assert all(mask.any() for mask in masks(result.folder))


@pytest.mark.parametrize("pictures", [[np.zeros((112, 192, 3), np.uint8)] * 4, kit.scene([900] * 4, pan=3)[0]])
def test_a_clip_with_nothing_salient_gives_empty_masks_and_says_so(quick, tmp_path, mqc, pictures):
    api.run(kit.write_frames(tmp_path / "empty", pictures), tmp_path / "project", Settings(n=1))
    code, printed = mqc("segment", tmp_path / "project", "-o", tmp_path / "out")
    assert (code, "empty: nothing salient was found" in printed) == (0, True)
    rows = kit.manifest(tmp_path / "out")
    assert [(row["outcome"], kit.unchanged(tmp_path / "out" / row["saliency"]).max()) for row in rows] == [
        ("nothing salient", 0)
    ] * 4


def test_a_video_with_bars_a_stride_and_a_cut_gives_maps_at_its_own_size(quick, tmp_path):
    pictures, truth = kit.scene(list(range(50, 86, 3)), size=(256, 160))
    padded = [np.pad(picture, ((24, 24), (0, 0), (0, 0))) for picture in pictures]
    video = kit.write_video(tmp_path / "é, a=b.mp4", padded, options={"crf": "10"})
    api.run(video, tmp_path / "project", Settings(n=1, working_size=96), selection=api.Selection(stride=2))
    edit(tmp_path / "project", cuts={3: True})
    api.run(None, tmp_path / "project")
    out = api.segment(tmp_path / "project", tmp_path / "out").folder
    assert min(overlaps(masks(out), [np.pad(mask, ((24, 24), (0, 0))) for mask in truth[::2]])) > 0.9
    assert [(row["source_frame"], row["shot"]) for row in kit.manifest(out)][2:4] == [("4", "0"), ("6", "1")]
    (listed,) = out.glob("key_frames/*/list.txt")
    assert [[(out / path).is_file() for path in line.split(",")] for line in listed.read_text().split()] == [
        [True] * 2
    ] * 2


def test_a_long_shot_learns_from_a_sample_and_needs_no_room_for_all_its_features(project, tmp_path, monkeypatch):
    monkeypatch.setattr("mqc.segment.scheme.MOST_TRAINING_FRAMES", 4)
    shutil.copytree(project, tmp_path / "copy")
    roomy = api.segment(project, tmp_path / "roomy").folder
    monkeypatch.setattr("mqc.segment.features._MOST_BYTES", 0)
    assert kit.contents(api.segment(tmp_path / "copy", tmp_path / "tight").folder) == kit.contents(roomy)
    assert len(key_frames(roomy)) == 1
    assert min(overlaps(masks(roomy), kit.scene(kit.PAUSING)[1])) > 0.9


def test_stopping_leaves_no_folder_and_a_finished_run_isnt_computed_again(project, tmp_path):
    def stop(progress):
        if progress.stage.endswith("Predicting") and progress.done:
            raise Cancelled

    with pytest.raises(Cancelled):
        api.segment(project, tmp_path / "out", report=stop)
    assert not list(tmp_path.glob("out*"))
    first = kit.contents(api.segment(project, tmp_path / "out").folder)
    with api.Project(project, writable=True), kit.unloadable_models():
        assert kit.contents(api.segment(project, tmp_path / "again").folder) == first


def test_a_changed_frame_is_refused_until_it_is_analyzed_and_then_segmented_anew(project, tmp_path):
    api.segment(project, tmp_path / "first")
    pictures, truth = kit.scene([position + 20 for position in kit.PAUSING])
    kit.write_frames(tmp_path / "footage/walk/frames", pictures)
    with pytest.raises(ExportError, match="has changed since it was analyzed"):
        api.segment(project, tmp_path / "second")
    api.run(None, project)
    assert min(overlaps(masks(api.segment(project, tmp_path / "second").folder), truth)) > 0.9


def test_with_another_color_model_the_shipped_decoder_is_tuned(quick, tmp_path, monkeypatch):
    (tmp_path / "CPD.pth").touch()
    settings = Settings(n=1, color_model="cpd-vgg", color_weights=tmp_path / "CPD.pth")
    api.run(kit.write_clip(tmp_path / "walk", WALKING[:3]), tmp_path / "project", settings)
    asked = []
    spy = replace(listing("color", "dinov2"), factory=lambda weights, **_: asked.append(weights) or kit.RedIsSalient())
    with api.registered(spy):
        assert key_frames(api.segment(tmp_path / "project", tmp_path / "out").folder)
    assert asked == [COLOR_WEIGHTS]
    monkeypatch.setenv("MQC_DINOV2", str(tmp_path))
    assert "rows need DINOv2" in api.evaluate(tmp_path / "project").notes[0]


def test_evaluation_averages_the_runs_that_the_command_writes(project, tmp_path, mqc):
    shutil.copytree(project, tmp_path / "copy")
    code, printed = mqc("evaluate", project, "--seeds", 2)
    assert code == 0
    means = json.loads((project / "evaluation/evaluation.json").read_text())["projects"][0]["groups"][0]["means"]
    for row, options in {
        "LIMS scheme on adjacent flow": SegmentOptions(seed=1, adjacent=True, refine=False),
        "LIMS scheme on improved flow": SegmentOptions(seed=1, refine=False),
        "LIMS scheme refined by SAM 2": SegmentOptions(seed=1),
    }.items():
        out = api.segment(tmp_path / "copy", tmp_path / row, options).folder
        by_seed = means[row]["s_measure_by_seed"]
        assert api.evaluate_maps(tmp_path / "footage/walk", out).overall().s_measure == by_seed[1] != by_seed[0]
        assert re.search(rf"{row}\s+{np.mean(by_seed):.4f} .* {means[row]['frames_a_second']:.1f}", printed)
    assert means["color saliency alone"]["frames_a_second"] > means["LIMS scheme on improved flow"]["frames_a_second"]
    assert "improved over adjacent" in printed


def with_clock(pictures, top):
    """In red, so that the color model marks it too."""
    for second, picture in enumerate(pictures):
        cv2.putText(picture, f"12:04:{17 + 11 * second}", (8, top), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255, 0, 0), 2)
    return pictures


@pytest.mark.parametrize(
    ("positions", "pan", "top", "outcome"),
    [
        ([160] * 4, 0, 22, "still subject"),
        ([900] * 4, 0, 100, "nothing salient"),
        ([900] * 4, 2, 22, "nothing salient"),
    ],
)
def test_a_still_subject_gets_a_mask_and_a_burnt_in_clock_doesnt(quick, tmp_path, positions, pan, top, outcome):
    pictures, truth = kit.scene(positions, size=(320, 200), pan=pan)
    api.run(kit.write_frames(tmp_path / "clip", with_clock(pictures, top)), tmp_path / "project", Settings(n=1))
    out = api.segment(tmp_path / "project", tmp_path / "out").folder
    assert {row["outcome"] for row in kit.manifest(out)} == {outcome}
    assert all((found ^ true).sum() <= 0.1 * true.sum() for found, true in zip(masks(out), truth, strict=True))


def test_an_object_that_fills_the_frame_keeps_its_label(quick, tmp_path):
    pictures, truth = kit.scene([90, 93, 96, 99], pan=0, radius=78)
    api.run(kit.write_frames(tmp_path / "close", pictures), tmp_path / "project", Settings(n=1))
    assert truth[0].mean() > 0.7
    assert min(overlaps(masks(api.segment(tmp_path / "project", tmp_path / "out").folder), truth)) > 0.9


def test_outlining_fills_in_a_frame_on_which_the_object_isnt_found(quick, tmp_path, monkeypatch):
    api.run(kit.write_clip(tmp_path / "walk", WALKING), tmp_path / "project", Settings(n=1))
    reader = FoundObjects._reader

    def blind_on_frame_3(found, tools, frame):
        evidence = reader(found, tools, frame)()
        return lambda: Evidence(*(each * (frame != 3) for each in evidence[:-1]), evidence.flow)

    monkeypatch.setattr(FoundObjects, "_reader", blind_on_frame_3)
    plain = api.segment(tmp_path / "project", tmp_path / "plain", SegmentOptions(refine=False)).folder
    refined = api.segment(tmp_path / "project", tmp_path / "refined").folder
    assert not masks(plain)[3].any()
    assert min(overlaps(masks(refined), kit.scene(WALKING)[1])) > 0.9
    assert kit.contents(refined / "key_frames") == kit.contents(plain / "key_frames")


def test_without_sam_the_error_names_the_plain_scheme_which_still_works(project, tmp_path, mqc):
    def missing(**_):
        raise ModelError("SAM 2.1 isn't on this machine.")

    with api.registered(replace(listing("object", "sam2"), factory=missing)):
        code, printed = mqc("segment", project, "-o", tmp_path / "out")
        assert (code, "SAM 2.1 isn't on this machine" in printed, "--no-refine" in printed) == (1, True, True)
        assert mqc("segment", project, "-o", tmp_path / "out", "--no-refine")[0] == 0
    assert json.loads((tmp_path / "out/segment.json").read_text())["method"] == "the LIMS scheme"


def test_final_masks_as_the_reference_give_a_second_round_and_stay_as_they_were(with_bystander, tmp_path, mqc):
    project, discs, _ = with_bystander
    kit.write_frames(tmp_path / "walk/masks", discs)
    first = kit.manifest(api.export(project, tmp_path / "first").folder)
    assert mqc("run", project, "--reference", "final")[0] == 0
    with kit.unloadable_models():
        second = kit.manifest(api.export(project, tmp_path / "second").folder)
        assert min(overlaps(masks(api.segment(project, tmp_path / "final").folder), discs)) > 0.9
    assert {(row["score_reference"], row["outline"]) for row in second} == {("final", "final")}
    # The color model's map holds the bystander too, which counts against a good flow.
    assert all(float(new["score"]) > float(old["score"]) + 0.05 for old, new in zip(first, second, strict=True))
    evaluation = api.evaluate(project, api.EvaluationOptions(seeds=0))
    rows = ("repaired", "repaired against final masks", "repaired against final masks, by the picture judge")
    assert all(row in evaluation.sequences[0].metrics for row in rows)
    assert mqc("run", project, "--reference", "color")[0] == 0
    third = kit.manifest(api.export(project, tmp_path / "third").folder)
    assert [row | {"mask_quality": ""} for row in third] == first


@pytest.mark.parametrize(("reference", "message"), [("marked", "walk has no marks"), ("box", "no reference 'box'")])
def test_a_reference_that_isnt_there_is_refused(project, mqc, reference, message):
    code, printed = mqc("run", project, "--reference", reference)
    assert (code, message in printed) == (1, True)
