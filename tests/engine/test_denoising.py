"""What an exported flow holds where the pixels can't tell, and what its picture shows."""

import json

import cv2
import numpy as np
import pytest

import kit
from mqc import api
from mqc.api import ExportOptions, Settings
from mqc.flow.background import STEPS_A_GRAY_LEVEL, deviation, small_gray
from mqc.flow.files import read_flow
from mqc.imaging.picture_files import read_picture
from mqc.imaging.render import velocity_picture

SIZE = (320, 180)
WALL = np.s_[:60]


def hallway(count, *, pan=0):
    """A disc below a plain wall, with sensor noise. It moves 4 px a frame over the ground."""
    pictures, masks = kit.scene(range(80, 80 + 4 * count, 4), size=SIZE, pan=pan, radius=24)
    random = np.random.default_rng(0)
    for picture in pictures:
        picture[WALL] = 150
        picture[:] = (picture + random.normal(0, 3, picture.shape)).clip(0, 255)
    return pictures, masks


def analyzed(pictures, folder, **selection):
    clip = kit.write_frames(folder / "clip", pictures)
    return api.run(clip, folder / "project", Settings(n=0), selection=selection).project


def exported(project, folder, **options):
    rows = kit.manifest(api.export(project, folder, ExportOptions(**{"layout": "plain", "flo": True} | options)).folder)
    return [read_flow(folder / row["flo"]) for row in rows], [
        read_picture(folder / row["flow_picture"]) for row in rows
    ]


def far_from(mask):
    return cv2.dilate(mask.astype(np.uint8), np.ones((25, 25))) == 0


@pytest.mark.parametrize("count", [2, 10])
def test_a_fixed_cameras_noisy_background_is_still_and_white(quick, tmp_path, count):
    pictures, masks = hallway(count)
    flows, colored = exported(analyzed(pictures, tmp_path), tmp_path / "out")
    for flow, picture, mask in zip(flows, colored, masks, strict=True):
        assert flow[far_from(mask)].any(1).mean() < 0.02
        assert picture[far_from(mask)].min() > 240
        assert np.median(flow[mask], 0) == pytest.approx([4, 0], abs=0.2)


def test_a_plain_wall_takes_the_motion_of_a_panning_camera(quick, tmp_path):
    flows, _ = exported(analyzed(hallway(3, pan=2)[0], tmp_path), tmp_path / "out")
    assert np.abs(np.array(flows)[:, :45] - [-2, 0]).max() < 0.3


def test_a_small_mover_that_the_motion_map_misses_keeps_its_flow(quick, tmp_path):
    pictures, _ = hallway(10)
    for frame, picture in enumerate(pictures):
        picture[160:172, 290 - frame : 302 - frame] = kit.texture(5, 12, 12) // 2
    flows, _ = exported(analyzed(pictures, tmp_path), tmp_path / "out")
    assert kit.unchanged(tmp_path / "out/motion_saliency/clip/00005.png")[166, 291] < 128
    assert flows[5][166, 291] == pytest.approx([-1, 0], abs=0.3)


def test_scenery_at_another_depth_keeps_its_own_motion(quick, tmp_path):
    near, far = (kit.texture(seed, 340, 180) for seed in (1, 2))
    pictures = [
        np.vstack([far[:110, frame : frame + 320], near[110:, 3 * frame : 3 * frame + 320]]) for frame in range(3)
    ]
    flow = exported(analyzed(pictures, tmp_path), tmp_path / "out")[0][0]
    assert np.abs(flow[:100, 10:] - [-1, 0]).mean() < 0.1
    assert np.abs(flow[120:, 10:] - [-3, 0]).mean() < 0.1


def test_the_background_of_a_slow_pan_shows_the_object_and_not_its_ghosts():
    pictures, masks = kit.scene(range(60, 280, 25), size=SIZE, pan=2, radius=20)
    grays = [small_gray(picture) for picture in pictures]
    levels = cv2.resize(deviation(grays[4], grays[:4] + grays[5:]), SIZE) / STEPS_A_GRAY_LEVEL
    assert np.percentile(levels[far_from(masks[4])], 99) < 8 < np.median(levels[masks[4]])


def test_no_background_is_made_of_frames_that_cannot_be_aligned():
    blank = np.zeros((144, 256), np.uint8)
    assert (deviation(blank, [blank] * 8) == 255).all()


def test_a_range_that_grows_exports_what_a_fresh_run_does(quick, tmp_path):
    pictures, _ = hallway(10)
    analyzed(pictures, tmp_path / "grown", stop=4)
    grown, fresh = (analyzed(pictures, tmp_path / name, stop=10) for name in ("grown", "fresh"))
    assert np.array_equal(exported(grown, tmp_path / "a")[0], exported(fresh, tmp_path / "b")[0])


def test_a_few_wild_vectors_do_not_wash_a_picture_out():
    flow = np.zeros((256, 448, 2), np.float32)
    flow[100:160, 100:160], flow[8:16, 8:16] = (3, 0), (200, 0)
    assert velocity_picture(flow, 1)[130, 130, 1] < 100


def test_a_small_object_that_outruns_a_pan_stays_visible():
    flow = np.full((256, 448, 2), (3, 0), np.float32)
    flow[100:110, 100:110] = (9, 0)
    picture = velocity_picture(flow, 1).astype(int)
    assert picture[0, 0, 1] - picture[105, 105, 1] > 60


def test_pictures_can_leave_out_the_cameras_motion_and_the_vectors_never_do(quick, tmp_path, mqc):
    pictures, masks = kit.scene([150, 152, 154], size=SIZE, pan=8)
    project, out = analyzed(pictures, tmp_path), tmp_path / "out"
    flows, whole = exported(project, out)
    assert mqc("export", project, "-o", out, "--no-camera")[0] == 0
    assert json.loads((out / "export.json").read_text())["options"]["camera"] is False
    same_flows, relative = exported(project, out)
    assert np.array_equal(flows, same_flows)
    background = far_from(masks[0])
    assert np.median(whole[0][background].min(1)) < 30
    assert np.percentile(relative[0][background].min(1), 5) > 250
    assert np.median(relative[0][masks[0]], 0) == pytest.approx([255, 0, 0], abs=60)
