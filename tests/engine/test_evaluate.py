import csv
import json
import re
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

import kit
from mqc import api
from mqc.api import EvaluationOptions, Settings
from mqc.evaluate.statistics import gain_interval, rank_correlation
from mqc.footage.discover import discover
from mqc.footage.trained_on import DAVIS_HASHES, is_listed
from mqc.imaging.picture_files import read_picture
from mqc.project.edits import Change
from mqc.reference.base import Reference
from mqc.saliency.recipe import trained_sequences
from mqc.score.metrics import Metrics, measure
from mqc.train.data import MaskedFrames
from mqc_resources import MOTION_WEIGHTS

STORED = EvaluationOptions(stored_only=True)
FLOWS_ONLY = EvaluationOptions(seeds=0)
SHORT = [50, 55, 55, 60]


def exported_quality(project, folder, **options):
    api.export(project, folder, api.ExportOptions(repair=False, **options))
    pairs = [
        (kit.unchanged(folder / row["motion_saliency"]), kit.read_mask(folder / row["mask"]))
        for row in kit.manifest(folder)
    ]
    return Metrics.mean([measure(*pair) for pair in pairs[1:-1]])


def picks(project):
    with api.Project(project) as opened, opened.sequence("walk") as sequence:
        return [(frame.pick, frame.proposal) for frame in sequence.review().frames]


def test_the_command_scores_the_exported_maps_and_writes_three_files_that_agree(project, tmp_path, mqc):
    expected = exported_quality(project, tmp_path / "out")
    code, printed = mqc("evaluate", project)
    assert code == 0
    assert re.search(rf"picked\s+{expected.s_measure:.4f}\s+{expected.max_f:.4f}\s+{expected.mae:.4f}", printed)
    with (project / "evaluation/evaluation.csv").open(newline="") as file:
        means = {row["maps"]: float(row["s_measure"]) for row in csv.DictReader(file) if not row["sequence"]}
    assert means["picked"] == pytest.approx(expected.s_measure, abs=1e-6)
    assert means["adjacent"] == means["always offset +1"] < means["picked"] - 0.05
    picks_only = [value for row, value in means.items() if not re.search("color|LIMS|repaired|picture judge", row)]
    assert max(picks_only) == means["best possible pick"]
    (group,) = json.loads((project / "evaluation/evaluation.json").read_text())["projects"][0]["groups"]
    assert {row: figures["s_measure"] for row, figures in group["means"].items()} == pytest.approx(means, abs=1e-6)
    assert group["rank_correlation"]["all_frames"] > 0.5
    assert f"{expected.s_measure:.4f}" in (project / "evaluation/evaluation.html").read_text("utf-8")


def test_the_sweep_equals_real_runs_changes_no_pick_and_is_cached(project, tmp_path, monkeypatch):
    with api.Project(project, writable=True) as opened, opened.sequence("walk") as sequence:
        sequence.pick(4, 1)
    before = picks(project)
    swept = api.evaluate(project, EvaluationOptions(sweep=True, seeds=0))
    assert picks(project) == before
    assert swept.overall("guarded policy, n = 0").s_measure == swept.overall("adjacent").s_measure
    assert swept.overall("guarded policy, n = 4").s_measure == swept.overall().s_measure
    api.run(tmp_path / "footage/walk", tmp_path / "paper", Settings(n=2, policy="paper"))
    assert (
        swept.overall("paper policy, n = 2").s_measure
        == exported_quality(tmp_path / "paper", tmp_path / "out").s_measure
    )
    with kit.unloadable_models():
        again = api.evaluate(project, EvaluationOptions(sweep=True, seeds=0, picture_judge=False))
    assert again.overall("paper policy, n = 8").s_measure == swept.overall("paper policy, n = 8").s_measure


def test_help_gets_labelled_rows_and_leaves_the_others_alone(project):
    before = api.evaluate(project, STORED)
    with api.Project(project, writable=True) as opened, opened.sequence("walk") as sequence:
        sequence.pick(4, 1)
        sequence.apply(Change(thresholds={0: 0.0}, reference=Reference.MASK))
    api.run(None, project, Settings(policy="paper"))
    after = api.evaluate(project, FLOWS_ONLY)
    assert after.overall("guarded policy, n = 4").s_measure == before.overall().s_measure
    assert after.overall("helped by a moved threshold and masks").s_measure < after.overall().s_measure
    api.run(None, project, Settings())
    assert api.evaluate(project, FLOWS_ONLY).overall("with hand picks").s_measure < before.overall().s_measure - 0.02


def test_sequences_that_were_trained_on_are_marked_and_never_pooled(quick, mqc, tmp_path):
    weights = tmp_path / "mine.safetensors"
    save_file(load_file(MOTION_WEIGHTS), weights, {"recipe": json.dumps({"sequences": ["seen"]})})
    for seed, name in enumerate(("seen", "new")):
        kit.write_clip(tmp_path / "set" / name, SHORT, seed=seed)
    api.run(tmp_path / "set", tmp_path / "project", Settings(n=1, motion_weights=weights))
    evaluation = api.evaluate(tmp_path / "project", FLOWS_ONLY)
    assert [(group.trained_on, [each.name for each in group.sequences]) for group in evaluation.groups] == [
        (False, ["new"]),
        (True, ["seen"]),
    ]
    assert evaluation.overall().s_measure == evaluation.groups[0].mean("picked").s_measure
    printed = mqc("evaluate", tmp_path / "project", "--seeds", 0)[1]
    assert "seen (trained on)" in printed
    assert "mean of 2" not in printed
    weights.unlink()
    assert "trained-on sequences may be unmarked" in mqc("evaluate", tmp_path / "project")[1]


def test_only_davis_s_own_boat_was_trained_on(datasets, tmp_path):
    def listed(path, *names):
        return is_listed(discover(path)[0], [names or shipped])

    shipped = trained_sequences(MOTION_WEIGHTS)
    assert {f"DAVIS/{name}" for name in DAVIS_HASHES} == shipped
    for names in (shipped, DAVIS_HASHES):
        assert {each.name for each in discover(datasets / "DAVIS2016") if is_listed(each, [names])} == {*DAVIS_HASHES}
    boat = [read_picture(datasets / f"DAVIS2016/JPEGImages/480p/boat/0000{frame}.jpg") for frame in range(2)]
    repack = kit.write_frames(tmp_path / "test/boat/Imgs", [each[::2, ::2] for each in boat], "boat_{:05d}.jpg")
    assert listed(repack)
    assert listed(kit.write_frames(tmp_path / "davis_test/boat/Imgs", kit.scene(SHORT)[0]))
    assert not listed(kit.write_frames(tmp_path / "mine/JPEGImages/480p/boat", kit.scene(SHORT)[0]))

    own = kit.write_clip(tmp_path / "boat", SHORT)
    name = MaskedFrames.of(discover(own)[0]).name
    assert [listed(own, *names) for names in (shipped, [name], [name, *shipped], ["boat"])] == [False, True, True, True]
    assert not listed(repack, name)
    assert not listed(own, MaskedFrames.of(discover(datasets / "DAVIS2016/JPEGImages/480p/boat")[0]).name)


def test_a_users_bear_is_not_trained_on_and_its_void_is_left_out(quick, tmp_path):
    pictures, masks = kit.scene([50, 55, 55, 60, 65])
    labels = np.array(masks, np.uint8)
    labels[:, :, 150:] = labels[3] = 255
    kit.write_frames(tmp_path / "bear/frames", pictures)
    kit.write_frames(tmp_path / "bear/masks", labels)
    maps = kit.write_frames(tmp_path / "maps", labels > 0)
    api.run(tmp_path / "bear", tmp_path / "project", Settings(n=0))
    given = api.evaluate(tmp_path / "project", EvaluationOptions(maps=maps, stored_only=True))
    for evaluation in (given, api.evaluate_maps(tmp_path / "bear", maps)):
        metrics = evaluation.overall("given maps")
        assert (metrics.s_measure, metrics.max_f, metrics.mae) == pytest.approx((1, 1, 0))
        assert list(evaluation.sequences[0].frames) == [1, 2]
    assert given.overall("color saliency alone").s_measure > 0.9


def test_a_videos_masks_and_maps_may_count_from_one(quick, tmp_path):
    pictures, masks = kit.scene([40, 60, 80, 100])
    video = kit.write_video(tmp_path / "walk.mp4", pictures)
    (kit.write_frames(tmp_path / "masks", [masks[0], *masks]) / "00000.png").unlink()
    maps = kit.write_frames(tmp_path / "maps", masks)
    assert api.evaluate_maps(video, maps, masks=tmp_path / "masks").overall().mae == 0
    api.run(video, tmp_path / "project", Settings(n=0), masks=tmp_path / "masks", reference_maps=tmp_path / "masks")
    with api.Project(tmp_path / "project") as project, project.sequence("walk") as sequence:
        assert np.array_equal([sequence.clip.mask(frame) for frame in range(4)], masks)
        assert sequence.clip.imported_maps.files[0].name == "00001.png"


def test_without_masks_only_agreement_is_reported_with_its_caveat(quick, mqc, tmp_path):
    api.run(kit.write_clip(tmp_path / "walk", SHORT, masks=False), tmp_path / "project")
    code, printed = mqc("evaluate", tmp_path / "project")
    assert code == 0
    assert "the very thing that picking maximizes" in printed
    assert "maxF" not in printed
    adjacent, picked = map(float, re.search(r"walk\s+4\s+(\S+)\s+(\S+)", printed).groups())
    assert adjacent < picked


def test_a_judge_rescores_the_same_picks(project, tmp_path):
    same = api.evaluate(project, EvaluationOptions(judge=MOTION_WEIGHTS, stored_only=True))
    assert same.overall("picked, by the judge").s_measure == pytest.approx(same.overall().s_measure, abs=2e-3)
    tensors = load_file(MOTION_WEIGHTS)
    save_file(
        tensors | {name: -tensors[name] for name in ("head.weight", "head.bias")}, tmp_path / "contrary.safetensors"
    )
    contrary = api.evaluate(project, EvaluationOptions(judge=tmp_path / "contrary.safetensors", stored_only=True))
    assert contrary.overall("picked, by the judge").s_measure < 0.2
    assert contrary.overall().s_measure == same.overall().s_measure


def test_any_folder_of_maps_is_scored_with_or_without_a_project(project, tmp_path, mqc):
    footage = tmp_path / "footage/walk"
    shutil.copytree(footage / "masks", tmp_path / "maps/method/walk")
    assert api.evaluate_maps(footage, tmp_path / "maps").overall().s_measure == pytest.approx(1)
    expected = exported_quality(project, tmp_path / "out").s_measure
    given = api.evaluate(project, EvaluationOptions(maps=tmp_path / "out", stored_only=True))
    assert given.overall("given maps").s_measure == expected
    (tmp_path / "maps/method/walk/00004.png").unlink()
    code, printed = mqc("evaluate", footage, "--maps", tmp_path / "maps", "-o", tmp_path / "report")
    assert code == 1
    assert "the first is frame 00004's" in printed


def test_projects_are_compared_in_quality_time_and_storage(project, tmp_path, mqc):
    api.run(tmp_path / "footage/walk", tmp_path / "baseline", Settings(n=0))
    printed = mqc("evaluate", project, tmp_path / "baseline", "--stored-only", "-o", tmp_path / "report")[1]
    rows = re.findall(
        r"n = (\d)\s+1\s+(\S+)(?:\s+\S+){4}\s+\d+ s\s+(\S+) MB", printed.partition("Projects compared")[2]
    )
    (full, baseline) = np.array(rows, float)
    assert (full > baseline).all()
    assert "Projects compared" in (tmp_path / "report/evaluation.html").read_text("utf-8")


def test_the_page_stands_alone_and_keeps_names_as_text(quick, tmp_path):
    name = "=<img src=x>&[red]"
    api.run(kit.write_clip(tmp_path / name, SHORT), tmp_path / "project", Settings(n=1))
    page = api.write_report([api.evaluate(tmp_path / "project", FLOWS_ONLY)], tmp_path / "report")
    links, texts = [], []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            links.extend(value for key, value in attributes if key in ("src", "href"))

        def handle_data(self, data):
            texts.append(data)

    Reader().feed(page.read_text("utf-8"))
    assert [link[:23] for link in links] == ["data:image/jpeg;base64,"] * 2
    assert name in texts
    assert f"'{name}" in page.with_suffix(".csv").read_text("utf-8")


def test_evaluation_is_let_in_beside_a_writer(project):
    with api.Project(project, writable=True):
        assert "best possible pick" in api.evaluate(project, FLOWS_ONLY).groups[0].rows


def test_the_interval_is_that_of_the_mean_gain():
    gains = torch.randn(100, generator=torch.Generator().manual_seed(0)).numpy() + 3
    assert gain_interval(gains) == pytest.approx(gains.mean() + np.array([-1.96, 1.96]) * gains.std() / 10, abs=0.01)
    assert gain_interval([0.1]) is None


def test_rank_correlation_shares_ranks_among_ties():
    assert rank_correlation([1, 2, 3], [1, 10, 1000]) == pytest.approx(1)
    assert rank_correlation([1, 2, 2, 3], [4, 3, 2, 1]) == pytest.approx(-(0.9**0.5))
    assert rank_correlation([1, 1], [1, 2]) is None
