"""The user's own flows and maps, and a compared flow model."""

import shutil

import cv2
import numpy as np
import pytest

import kit
from mqc import api
from mqc.api import ExportOptions, Selection, Settings
from mqc.flow.files import read_flow

POSITIONS = [50, 55, 60, 65, 70]
BAD = 2


def true_flows():
    flows = [np.where(mask[..., None], (4, 0), (-1, 0)).astype(np.float32) for mask in kit.scene(POSITIONS)[1][:-1]]
    flows[BAD] = np.roll(flows[BAD], 90, 1)
    return flows


def write_flo(path, flow):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.writeOpticalFlow(f"{path}.flo", flow)


def write_kitti(path, flow):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(f"{path}.png", np.dstack([np.ones(flow.shape[:2]), flow[..., ::-1] * 64 + 2**15]).astype(np.uint16))


def write_doubled(path, flow):
    write_flo(path, 2 * flow.repeat(2, 0).repeat(2, 1))


@pytest.fixture
def clip(quick, tmp_path):
    return kit.write_clip(tmp_path / "walk", POSITIONS)


@pytest.mark.parametrize(
    ("write", "name"), [(write_flo, "{0:05d}"), (write_kitti, "walk/flow_{0}"), (write_doubled, "{0:05d}_{1:05d}")]
)
def test_own_flows_are_scored_and_only_the_bad_one_is_replaced(clip, tmp_path, write, name):
    for frame, flow in enumerate(true_flows()):
        write(tmp_path / "flows" / name.format(frame, frame + 1), flow)
    api.run(clip, tmp_path / "project", Settings(n=2), adjacent_flows=tmp_path / "flows")
    rows = kit.manifest(
        api.export(tmp_path / "project", tmp_path / "out", ExportOptions(layout="plain", flo=True)).folder
    )
    assert [row["picked_by"] == "auto" for row in rows[:-1]] == [frame == BAD for frame in range(4)]
    assert float(rows[BAD]["adjacent_score"]) < 0.5 < 0.8 < float(rows[BAD]["score"])
    api.export(tmp_path / "project", tmp_path / "picks", ExportOptions(layout="plain", flo=True, repair=False))
    assert np.abs(read_flow(tmp_path / "picks" / rows[0]["flo"]) - true_flows()[0]).max() < 0.01
    assert rows[0]["repaired"] == "1"
    assert np.abs(read_flow(tmp_path / "out" / rows[0]["flo"]) - true_flows()[0]).mean() < 0.01


def test_changed_flows_are_scored_anew_and_reset_goes_back_to_the_model(clip, tmp_path, mqc):
    def summary(*options):
        return mqc("run", clip, "-o", tmp_path / "project", "-n", 0, *options)[1].splitlines()[1]

    for frame, flow in enumerate(true_flows()):
        write_flo(tmp_path / f"flows/{frame}", flow)
    own, imported = summary(), summary("--adjacent-flows", tmp_path / "flows")
    assert summary() == imported != own
    write_flo(tmp_path / "flows/0", np.zeros_like(flow))
    assert summary() not in (imported, own)
    assert summary("--reset") == own


@pytest.mark.parametrize(
    ("spoil", "options", "reason"),
    [
        (lambda folder: (folder / "0.flo").rename(folder / "4.flo"), {}, "numbered 1 to 4, but the frames 0 to 4"),
        (lambda folder: (folder / "2.flo").unlink(), {}, "the first is frame 00002"),
        (
            lambda folder: (folder / "1.flo").write_bytes((folder / "1.flo").read_bytes()[:999]),
            {},
            r"1\.flo is cut short",
        ),
        (lambda folder: (folder / "1.flo").write_bytes(b""), {}, r"1\.flo isn't a \.flo"),
        (lambda folder: None, {"selection": Selection(stride=2)}, "stride of 1"),
    ],
)
def test_flows_that_dont_fit_are_refused(clip, tmp_path, spoil, options, reason):
    for frame, flow in enumerate(true_flows()):
        write_flo(tmp_path / f"flows/{frame}", flow)
    spoil(tmp_path / "flows")
    with pytest.raises(api.MqcError, match=reason):
        api.run(clip, tmp_path / "project", adjacent_flows=tmp_path / "flows", **options)


def test_colored_pictures_are_not_taken_for_kitti_flows(clip, tmp_path):
    with pytest.raises(api.MqcError, match="isn't a KITTI flow"):
        api.run(clip, tmp_path / "project", adjacent_flows=clip / "frames")


def test_unknown_vectors_take_the_median(tmp_path):
    flow = np.full((4, 5, 2), (3, -2), np.float32)
    flow[0, 0], flow[1, 1] = 1e9, np.nan
    write_flo(tmp_path / "holes", flow)
    assert (read_flow(tmp_path / "holes.flo") == (3, -2)).all()


def test_own_maps_become_the_reference_and_get_a_row_of_their_own(quick, tmp_path):
    pictures, masks = kit.scene([50, 55, 55, 60])
    kit.write_frames(tmp_path / "walk/frames", [picture[..., ::-1] for picture in pictures])  # Nothing is red.
    kit.write_frames(tmp_path / "walk/masks", masks)
    kit.write_frames(tmp_path / "maps", [mask[::2, ::2] * np.uint8(200) for mask in masks], "{}.jpg")
    api.run(tmp_path / "walk", tmp_path / "project", reference_maps=tmp_path / "maps")
    row = kit.manifest(api.export(tmp_path / "project", tmp_path / "out").folder)[1]
    assert (row["reference"], row["picked_by"]) == ("imported", "auto")
    evaluation = api.evaluate(tmp_path / "project", api.EvaluationOptions(seeds=0))
    assert evaluation.overall("helped by imported maps").s_measure > evaluation.overall().s_measure + 0.1
    shutil.rmtree(tmp_path / "maps")
    with pytest.raises(api.MqcError, match="maps doesn't exist"):
        api.run(None, tmp_path / "project")


def test_a_compared_model_scores_as_it_does_alone_and_changes_no_pick(clip, tmp_path):
    told = []
    compared = api.run(clip, tmp_path / "both", Settings(n=1, flow="dis", compare_flow="dis-torch"), notify=told.append)
    alone = {flow: api.run(clip, tmp_path / flow, Settings(n=1, flow=flow)).sequences for flow in ("dis", "dis-torch")}
    assert compared.sequences == alone["dis"] != alone["dis-torch"]
    assert told[-2] == f"walk: with dis-torch, avgSM {alone['dis-torch']['walk'].avg_sm:.3f}"
