"""The quality estimate, the review list that follows from it, and what exports and evaluations say of them."""

import json

import numpy as np
import pytest
import torch

import kit
from mqc import api
from mqc.errors import ExportError, ModelError
from mqc.project.review_list import SEVERAL_CAUSES, ListedFrame, State, causes_of, entries_of, main_cause
from mqc.quality import network
from mqc.quality.evidence import Judged, Sight, frame_evidence, with_judged
from mqc.quality.mask_features import TOGETHER, mask_features
from mqc.score.metrics import measure


@pytest.fixture
def stranded(quick, tmp_path):
    api.run(kit.write_clip(tmp_path / "walk", kit.LONG_PAUSE), tmp_path / "stranded", api.Settings(n=1))
    return tmp_path / "stranded"


def to_review(project):
    with api.Project(project) as opened, opened.sequence(opened.names[0]) as sequence:
        return [frame.frame for frame in sequence.review().frames if frame.needs_review]


def column(export, name, kind=str):
    return [kind(row[name]) if row[name] else None for row in kit.manifest(export)]


def test_a_good_clip_has_nothing_to_review_though_frames_are_flagged(project, mqc):
    printed = mqc("run", project)[1]
    assert "3 flagged" in printed
    assert "0 to review\nNo frame needs review.\n" in printed


def test_blank_maps_are_right_where_there_is_no_object(quick, tmp_path):
    api.run(kit.write_frames(tmp_path / "empty", kit.scene([900] * 4)[0]), tmp_path / "project")
    final = api.segment(tmp_path / "project", tmp_path / "final").folder
    assert {(row["quality"], row["mask_quality"], row["needs_review"]) for row in kit.manifest(final)} == {
        ("1.0", "1.0", "0")
    }


def test_a_run_ends_with_the_frames_to_review_and_why(stranded, mqc):
    printed = " ".join(mqc("run", stranded)[1].split())
    assert "worst first: 3–6 (object at rest). 4 of 10 frames need review: object at rest (4)." in printed


def test_the_manifest_says_truly_how_good_each_exported_map_is(stranded, tmp_path):
    masks = kit.scene(kit.LONG_PAUSE)[1]
    for name, options in {"default": {}, "control": {"adjacent": True}}.items():
        with kit.unloadable_models():
            api.export(stranded, out := tmp_path / name, api.ExportOptions(layout="plain", **options))
        maps = (kit.unchanged(out / path) for path in column(out, "motion_saliency"))
        truths = np.array([measure(*pair).s_measure for pair in zip(maps, masks, strict=True)])
        assert np.abs(column(out, "quality", float) - truths).mean() < 0.08
        assert column(out, "needs_review", int) == list(truths < 0.75)
    assert [column(tmp_path / "default", "cause")[frame] for frame in (0, 4)] == [None, "object at rest"]
    assert set(column(out, "mask_quality")) == {None}


def test_a_frame_leaves_the_list_when_it_is_accepted_excluded_or_fixed(stranded):
    assert to_review(stranded) == kit.STRANDED
    with api.Project(stranded, writable=True) as project, project.sequence("walk") as sequence:
        sequence.accept(3)
        sequence.exclude(4)
    assert to_review(stranded) == [5, 6]
    assert api.run(None, stranded, api.Settings(n=4)).sequences["walk"].to_review == 0


def test_the_least_quality_leaves_frames_out_of_training_and_an_update_keeps_it(stranded, mqc, tmp_path):
    out = tmp_path / "out"
    code, printed = mqc("export", stranded, "-o", out, "--layout", "tmo", "--min-quality", 0.7)
    assert (code, "4 frames are under the least quality" in " ".join(printed.split())) == (0, True)
    assert [frame for frame, path in enumerate(column(out, "image")) if not path] == kit.STRANDED
    assert np.flatnonzero(column(out, "excluded", int)).tolist() == kit.STRANDED
    mqc("export", stranded, "-o", out)
    assert sum(column(out, "excluded", int)) == 4
    mqc("export", stranded, "-o", out, "--min-quality", 0)
    assert all(column(out, "image"))
    for wrong in (75, -1, float("nan"), "high"):
        with pytest.raises(ExportError, match="from 0 to 1"):
            api.ExportOptions(min_quality=wrong)


def test_final_masks_and_their_objects_get_estimates_that_outlast_a_run_and_a_rename(project, tmp_path):
    final = api.segment(project, tmp_path / "final").folder
    estimates = column(final, "mask_quality", float)
    assert min(estimates) > 0.7
    assert min(float(row["quality"]) for row in kit.manifest(final, "objects.csv")) > 0.7
    api.run(None, project)
    api.export(project, tmp_path / "out", api.ExportOptions(layout="plain", labels="final-only"))
    assert column(tmp_path / "out", "mask_quality", float) == estimates
    api.rename_object(project, 1, "disc")
    with api.Project(project) as opened, opened.sequence("walk") as sequence:
        assert [frame.mask_quality.together for frame in sequence.review().frames] == estimates
    assert api.objects(project)[0].quality > 0.7


def test_the_evaluation_says_how_good_the_estimate_was(stranded, mqc):
    assert "How good the quality estimate is" in mqc("evaluate", stranded, "--no-picture-judge")[1]
    report = json.loads((stranded / "evaluation/evaluation.json").read_text())
    figures = report["projects"][0]["groups"][0]["quality_estimate"]
    flows = figures["exported flows"]
    assert (flows["frames"], flows["bad"], flows["listed_that_are_bad"], flows["bad_that_are_listed"]) == (8, 4, 1, 1)
    assert figures["final masks"]["frames"] == 8


def disc(x, radius=20):
    rows, columns = np.mgrid[:112, :192]
    return np.hypot(columns - x, rows - 56) < radius


@torch.inference_mode()
def test_the_model_ranks_maps_and_masks_by_how_wrong_they_are():
    model, truth = network.load(torch.device("cpu")), disc(90)
    sights = [
        Sight(*[mask * np.uint8(255)] * 2, np.float32(mask[..., None] * [2, 0]), picture[..., 0].copy())
        for picture, mask in zip(*kit.scene([90, 88, 92], pan=0, radius=20), strict=True)
    ]
    shared, worse = frame_evidence(*sights, None), [truth, truth & disc(105), truth & disc(120), disc(150)]
    judged = (Judged(each * np.uint8(255), sights[0].velocity, sights[2].gray, False) for each in worse)
    evidence = torch.from_numpy(np.stack([with_judged(shared, sights[0].gray, each) for each in judged]))
    expected = model.expected_masks(evidence)
    features = [
        mask_features(each.astype(np.uint16), expected[0].numpy(), [truth] * 2, [each], {})[TOGETHER] for each in worse
    ]
    for estimates in (model.flow_quality(evidence, expected), model.mask_quality(torch.from_numpy(np.stack(features)))):
        assert estimates[0] > 0.85
        assert estimates[0] > estimates[1] > max(estimates[2:])
        assert max(estimates[2:]) < 0.65


def test_damaged_weights_are_an_error(monkeypatch, tmp_path):
    (damaged := tmp_path / "quality.safetensors").write_bytes(b"nothing")
    monkeypatch.setattr(network, "QUALITY_WEIGHTS", damaged)
    with pytest.raises(ModelError, match=r"quality\.safetensors"):
        network.load.__wrapped__(torch.device("cpu"))


def listed(*rows):
    return [ListedFrame("clip", frame, quality, [State.TO_REVIEW], cause) for frame, quality, cause in rows]


def test_a_run_of_like_frames_is_one_entry_and_the_worst_comes_first():
    frames = listed((1, 0.7, "blur"), (2, 0.6, "blur"), (3, 0.4, "rest"), (4, 0.7, "blur"), (20, 0.5, "blur"))
    assert [(each.span, each.worst.frame) for each in entries_of(frames)] == [("3", 3), ("20", 20), ("1–4", 2)]
    assert main_cause(causes_of(frames)) == "blur"
    assert main_cause(causes_of(frames[1:3])) == SEVERAL_CAUSES
