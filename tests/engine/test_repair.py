"""Repair against true flow, and what a project and its export make of it."""

import cv2
import numpy as np
import pytest
import torch

import kit
from mqc import api
from mqc.analysis.engine import Engine
from mqc.api import EvaluationOptions, ExportOptions
from mqc.flow.dis import OpenCvDis
from mqc.flow.files import read_flow
from mqc.imaging.tensors import to_batch
from mqc.project.edits import Change
from mqc.project.notices import notices_of
from mqc.project.output import Output
from mqc.reference.base import Reference
from mqc.repair.compose import repair_flows

CPU = torch.device("cpu")
WALK = [50, 55, 55, 60, 65]
PICTURES, MASKS = kit.scene([200, 212], size=(512, 288), pan=2, radius=50)
TRUE_FLOW = np.where(MASKS[0][..., None], (10, 0), (-2, 0)).astype(np.float32)
EDGE = cv2.morphologyEx(MASKS[0].view(np.uint8), cv2.MORPH_GRADIENT, np.ones((17, 17), np.uint8)) > 0


def estimated(pictures=PICTURES):
    model = OpenCvDis()
    flows = model.estimate(*(model.encode(to_batch([picture], CPU)) for picture in pictures))
    return flows[0].permute(1, 2, 0).numpy()


def repaired(flow, outline, pictures=PICTURES, moving=MASKS[0]):
    maps = (torch.from_numpy(each * np.uint8(255))[None] for each in (outline, moving))
    flows = repair_flows(*(to_batch([each], CPU) for each in (*pictures, flow)), *maps)
    return flows[0].permute(1, 2, 0).numpy()


def error(flow, where=...):
    return np.linalg.norm(flow - TRUE_FLOW, axis=2)[where].mean()


@pytest.mark.parametrize("shift", [0, 3])
def test_repair_halves_the_error_at_the_edge_even_with_an_outline_that_is_a_little_off(shift):
    flow = estimated()
    better = repaired(flow, np.roll(MASKS[0], shift, 0))
    assert error(better, EDGE) < 0.5 * error(flow, EDGE)
    assert error(better) < error(flow)


def test_a_part_of_the_object_that_the_estimator_lost_is_recovered():
    lost = MASKS[0] & (np.arange(288)[:, None] < 115)
    flow = np.where(lost[..., None], np.float32([-2, 0]), TRUE_FLOW)
    assert error(repaired(flow, MASKS[0], moving=MASKS[0] & ~lost), lost) < 0.25 * error(flow, lost)


def test_a_part_that_the_outline_misses_keeps_its_motion():
    missed = MASKS[0] & (np.arange(288)[:, None] < 115)
    assert error(repaired(TRUE_FLOW, MASKS[0] & ~missed), missed) < 1


def test_a_true_flow_stays_true():
    assert error(repaired(TRUE_FLOW, MASKS[0])) < 0.03


@pytest.mark.parametrize("with_the_object", [False, True])
def test_an_outline_on_something_still_adds_no_motion(with_the_object):
    still = np.roll(MASKS[0], 200, 1)
    flow = repaired(estimated(), still | (MASKS[0] & with_the_object))
    assert error(flow, still) < 0.1
    assert error(flow, MASKS[0]) <= error(estimated(), MASKS[0]) + 0.01


@pytest.mark.parametrize("size", [(33, 21), (40, 300), (191, 113)])
def test_each_flow_of_a_batch_is_repaired_as_it_is_alone_whatever_its_size_and_outline(size):
    random = torch.Generator().manual_seed(0)
    frames = [to_batch([kit.texture(seed + row, *size) for row in range(3)], CPU) for seed in (0, 5)]
    flows = torch.randn(3, 2, *size[::-1], generator=random)
    maps = torch.randint(256, (3, 20, 30), generator=random, dtype=torch.uint8)
    maps[0], maps[1] = 0, 255
    together = repair_flows(*frames, flows, maps, maps)
    alone = [repair_flows(*(each[row, None] for each in (*frames, flows, maps, maps))) for row in range(3)]
    assert torch.equal(together[0], flows[0])
    assert (together - torch.cat(alone)).abs().max() < 0.01


def exported(project, folder, **options):
    """The manifest, and each frame's vectors."""
    rows = kit.manifest(api.export(project, folder, ExportOptions(layout="plain", flo=True, **options)).folder)
    return rows, [(folder / row["flo"]).read_bytes() for row in rows]


def column(rows, name):
    return [row[name] for row in rows]


@pytest.fixture
def clip(quick, tmp_path):
    return kit.write_clip(tmp_path / "walk", WALK)


def test_a_default_run_exports_repaired_flows_that_are_truer_and_changes_no_pick_or_score(project, tmp_path):
    (rows, _), (plain, _) = exported(project, tmp_path / "a"), exported(project, tmp_path / "b", repair=False)
    assert {(row["repaired"], row["outline"]) for row in rows} == {("1", "color")}
    assert {(row["repaired"], row["outline"]) for row in plain} == {("0", "")}
    assert all(column(rows, name) == column(plain, name) for name in ("offset", "score", "adjacent_score", "avg_sm"))
    steady, masks = [row for row in rows if row["offset"] == "1"], kit.scene(kit.PAUSING)[1]
    truth = [np.where(masks[int(row["frame"])][..., None], (4, 0), (-1, 0)) for row in steady]
    after, before = (
        np.abs([read_flow(tmp_path / out / row["flo"]) for row in steady] - np.array(truth)) for out in "ab"
    )
    assert after.mean() < before.mean()


def test_no_repair_the_baselines_and_the_control_set_are_unrepaired(clip, tmp_path, mqc):
    project = tmp_path / "project"
    assert "5 repaired" in mqc("run", clip, "-o", project)[1]
    picks = exported(project, tmp_path / "picks", repair=False)[1]
    assert set(column(exported(project, tmp_path / "control", adjacent=True)[0], "repaired")) == {"0"}
    for name, options in {"off": ["--no-repair"], "paper": ["--policy", "paper"], "none": ["-n", 0]}.items():
        assert "repaired" not in mqc("run", project, "--reset", *options)[1]
        rows, flows = exported(project, tmp_path / name)
        assert set(column(rows, "repaired")) == {"0"}
        assert name != "off" or flows == picks


def test_true_masks_never_shape_a_flow(project, tmp_path):
    rows, flows = exported(project, tmp_path / "a")
    kit.write_frames(tmp_path / "footage/walk/masks", kit.scene(kit.PAUSING, radius=30)[1])
    with api.Project(project, writable=True) as opened, opened.sequence("walk") as sequence:
        sequence.apply(Change(reference=Reference.MASK))
        for row in rows:
            sequence.pick(int(row["frame"]), int(row["offset"]))
    api.run(None, project)
    masked, same = exported(project, tmp_path / "b")
    assert {(row["score_reference"], row["outline"]) for row in masked} == {("mask", "color")}
    assert same == flows


def test_imported_maps_give_the_outline_and_a_distrusted_one_repairs_nothing(clip, tmp_path):
    maps = kit.scene(WALK)[1]
    maps[3] = np.roll(maps[3], 90, 1)
    api.run(clip, tmp_path / "project", reference_maps=kit.write_frames(tmp_path / "maps", maps))
    rows, flows = exported(tmp_path / "project", tmp_path / "a")
    assert column(rows, "outline") == ["imported"] * 3 + ["", "imported"]
    plain = exported(tmp_path / "project", tmp_path / "b", repair=False)[1]
    assert [one == other for one, other in zip(flows, plain, strict=True)] == [False, False, False, True, False]


def test_repair_is_turned_off_for_a_range_and_that_is_undone(project, tmp_path):
    before, plain = exported(project, tmp_path / "a")[1], exported(project, tmp_path / "b", repair=False)[1]
    with api.Project(project, writable=True) as opened, opened.sequence("walk") as sequence:
        undo = sequence.apply(Change(repair_off={1: True, 2: True}))
    api.run(None, project)
    rows, flows = exported(project, tmp_path / "c")
    assert column(rows, "repaired")[:4] == ["1", "0", "0", "1"]
    assert flows == [before[0], *plain[1:3], *before[3:]]
    with api.Project(project, writable=True) as opened, opened.sequence("walk") as sequence:
        assert notices_of(sequence, sequence.review()) == []
        sequence.apply(undo)
    assert exported(project, tmp_path / "d")[1] == before


def test_a_hand_pick_is_repaired_alike_by_the_export_and_for_showing(project, tmp_path):
    with api.Project(project, writable=True) as opened, opened.sequence("walk") as sequence:
        sequence.pick(8, -4)
        rows, on_demand = exported(project, tmp_path / "a")
        frame = sequence.review().frames[8]
        assert Output.of(sequence.references, frame).stored() is None
        assert Engine("cpu").analysis(sequence).keep_repair(frame, -4)
        assert Output.of(sequence.references, frame).stored()
    assert (rows[8]["offset"], rows[8]["repaired"]) == ("-4", "1")
    assert exported(project, tmp_path / "b")[1] == on_demand


def test_the_evaluation_scores_the_repaired_maps_that_are_exported_and_judges_the_pictures(project, tmp_path):
    evaluation = api.evaluate(project, EvaluationOptions(seeds=0))
    api.export(project, tmp_path / "out")
    as_exported = api.evaluate_maps(tmp_path / "footage/walk", tmp_path / "out").overall()
    assert evaluation.overall("repaired").s_measure == pytest.approx(as_exported.s_measure)
    assert evaluation.overall("repaired").s_measure != evaluation.overall("picked").s_measure
    # The stand-in marks red, which is the color of motion to the right.
    judged = [
        evaluation.overall(f"{row}, by the picture judge").s_measure for row in ("adjacent", "picked", "repaired")
    ]
    assert judged[0] < min(judged[1:])
    assert judged[1] != judged[2]
