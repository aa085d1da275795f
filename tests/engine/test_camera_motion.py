"""What the camera's motion, and the black round a lens's picture, mustn't be taken for."""

import cv2
import numpy as np
import pytest

import kit
from mqc import api
from mqc.flow.files import read_flow
from mqc.score.davis import region_similarity


def exported(pictures, folder):
    project = api.run(kit.write_frames(folder / "clip", pictures), folder / "project", api.Settings(n=1)).project
    out = api.export(project, folder / "out", api.ExportOptions(layout="plain", flo=True)).folder
    rows = kit.manifest(out)
    return [kit.unchanged(out / row["motion_saliency"]) for row in rows], [read_flow(out / row["flo"]) for row in rows]


@pytest.mark.parametrize(("step", "noise"), [((4, 0), 0), ((-2.5, 1.3), 3)])
def test_a_pure_pan_has_empty_motion_maps_and_keeps_its_flow(quick, tmp_path, step, noise):
    still, random = kit.scene([200], size=(400, 240), radius=40)[0][0], np.random.default_rng(0)
    places = (np.array([[1, 0, -40 - step[0] * frame], [0, 1, -20 - step[1] * frame]], float) for frame in range(4))
    views = [cv2.warpAffine(still, place, (320, 180)) + random.normal(0, noise, (180, 320, 3)) for place in places]
    maps, flows = exported([view.clip(0, 255).astype(np.uint8) for view in views], tmp_path)
    assert not np.any(maps)
    assert np.median(flows, (0, 1, 2)) == pytest.approx(-np.array(step), abs=0.1)


def test_an_object_that_barely_moves_against_a_pan_is_marked_and_the_leaving_edge_is_not(quick, tmp_path):
    pictures, masks = kit.scene([150, 151, 152, 153], size=(320, 180), pan=4)
    for motion_map, mask in zip(exported(pictures, tmp_path)[0], masks, strict=True):
        assert motion_map[mask].mean() > 200
        assert max(motion_map[:, :8].max(), motion_map[:, -8:].max()) < 64


@pytest.mark.parametrize("radius", [88, 110])
def test_the_black_round_a_lens_is_no_part_of_the_scene(quick, tmp_path, radius):
    pictures, masks = kit.scene([150, 158, 166, 174], size=(320, 180), pan=4)
    y, x = np.mgrid[:180, :320]
    distance = np.hypot(x - 170, y - 90)
    maps, flows = exported([picture * (distance < radius)[..., None] for picture in pictures], tmp_path)
    assert min(region_similarity(each > 127, mask) for each, mask in zip(maps, masks, strict=True)) > 0.85
    assert not np.array(flows)[:, distance > radius + 1].any()


def test_an_object_on_a_black_ground_has_no_surround(quick, tmp_path):
    pictures, masks = kit.scene([100, 103, 106, 109], size=(320, 180), pan=0, radius=62)
    maps, _ = exported([picture * mask[..., None] for picture, mask in zip(pictures, masks, strict=True)], tmp_path)
    assert min(each[mask].mean() for each, mask in zip(maps, masks, strict=True)) > 200
