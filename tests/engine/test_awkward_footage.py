"""Inputs that have broken other flow tools."""

import json
import math

import cv2
import numpy as np
import pytest
import torch

import kit
from mqc import api
from mqc.api import ExportOptions, Selection, Settings
from mqc.flow.dis import OpenCvDis, dis_grid
from mqc.flow.sharpen import Sharpened
from mqc.footage.cuts import ChangeFinder
from mqc.footage.listing import list_images
from mqc.footage.reader import THUMBNAIL
from mqc.imaging.geometry import Box, resize
from mqc.imaging.picture_files import read_picture, write_image

pytestmark = pytest.mark.usefixtures("quick")


@pytest.fixture
def exported(tmp_path):
    """Analyzes pictures, exports them plainly, and returns the manifest with its paths made whole."""

    def run(pictures, settings=None, selection=None, **options):
        api.run(kit.write_frames(tmp_path / "clip", pictures), tmp_path / "project", settings, selection=selection)
        api.export(tmp_path / "project", tmp_path / "out", ExportOptions(layout="plain", flo=True, **options))
        paths = ("flow_picture", "motion_saliency", "color_saliency", "flo")
        return [row | {name: tmp_path / "out" / row[name] for name in paths} for row in kit.manifest(tmp_path / "out")]

    return run


def flo(path):
    return cv2.readOpticalFlow(str(path))


def assert_finite(rows):
    assert all(math.isfinite(float(row[name])) for row in rows for name in ("adjacent_score", "avg_sm", "score"))


@pytest.mark.parametrize("size", [(494, 685), (854, 480), (48, 48), (1281, 721), (600, 17), (21, 15)])
def test_exports_have_exactly_the_sources_size(exported, size):
    rows = exported(kit.scene([size[0] // 2, size[0] // 2 + 3], size=size, radius=min(size) / 4)[0])
    assert_finite(rows)
    for row in rows:
        assert {
            kit.unchanged(row[name]).shape[:2] for name in ("flow_picture", "motion_saliency", "color_saliency")
        } == {size[::-1]}
        assert flo(row["flo"]).shape == (*size[::-1], 2)
        assert np.isfinite(flo(row["flo"])).all()


@pytest.mark.parametrize(("sigma", "black"), [(0, False), (2, False), (6, False), (0, True), (4, True)])
def test_still_frames_give_white_flow_and_empty_maps(exported, sigma, black):
    random, still = np.random.default_rng(0), kit.scene([90], size=(320, 180))[0][0] * (not black)
    rows = exported([(still + random.normal(0, sigma, still.shape)).clip(0, 255).astype(np.uint8) for _ in range(4)])
    assert_finite(rows)
    for row in rows:
        assert kit.unchanged(row["flow_picture"]).min() >= 250
        assert not kit.unchanged(row["motion_saliency"]).any()
        assert row["picked_by"] == "adjacent"


def test_doubled_frames_are_repaired(exported):
    rows = exported([picture for picture in kit.scene([50, 55, 60, 65])[0] for _ in range(2)])
    assert all(float(row["adjacent_score"]) < 0.55 for row in rows[::2])
    assert all(float(row["score"]) > 0.85 for row in rows)


def test_a_twenty_frame_freeze_is_repaired(exported):
    pictures = kit.scene([50, 55, 60, 65, 70])[0]
    rows = exported([*pictures[:2], *[pictures[2]] * 20, *pictures[3:]], Settings(n=2))
    assert all(float(row["score"]) > 0.85 for row in rows)
    assert abs(int(rows[11]["offset"])) >= 10
    assert kit.unchanged(rows[11]["flow_picture"]).min() < 30


def test_a_known_translation_has_the_right_vectors_in_the_stated_unit(exported, tmp_path):
    ground = kit.texture(3, 700, 420)
    # The picture moves 2 px right and 1 px up in each source frame.
    pictures = [ground[frame : frame + 360, 40 - 2 * frame : 680 - 2 * frame] for frame in range(9)]
    exported(pictures, Settings(n=0, working_size=180), Selection(stride=2))
    with api.Project(tmp_path / "project", writable=True) as project, project.sequence("clip") as sequence:
        sequence.pick(3, -3)
    for raw, expected in ((False, (4, -2)), (True, (-12, 6))):
        folder = api.export(
            tmp_path / "project", tmp_path / str(raw), ExportOptions(layout="plain", flo=True, raw=raw)
        ).folder
        row = kit.manifest(folder)[3]
        assert (row["offset"], row["source_frame"], row["source"]) == ("-3", "6", "00006.png")
        assert np.median(flo(folder / row["flo"]), axis=(0, 1)) == pytest.approx(expected, abs=0.1)
        assert ("per exported frame" in json.loads((folder / "export.json").read_text())["flow_unit"]) != raw


@pytest.mark.parametrize("bad", [math.nan, math.inf, 1e12])
@pytest.mark.parametrize("policy", ["guarded", "paper"])
def test_a_models_nan_or_huge_flow_is_never_picked(exported, bad, policy):
    class BadBackward(OpenCvDis):
        def estimate(self, first, second):
            flows = super().estimate(first, second)
            flows[torch.median(flows[:, 0].flatten(1), 1).values > 0, :, 5, 5] = bad
            return flows

    with api.registered(api.Listing("flow", "bad", lambda weights, device: Sharpened(BadBackward()), grid=dis_grid)):
        rows = exported(kit.scene([50, 55, 55, 55, 60])[0], Settings(n=2, policy=policy, flow="bad"))
    assert_finite(rows)
    assert [int(row["offset"]) > 0 for row in rows] == [True] * 4 + [False]
    assert (rows[4]["picked_by"], float(rows[4]["score"])) == ("adjacent", 0)
    assert kit.unchanged(rows[4]["flow_picture"]).min() == 255


@pytest.mark.parametrize("place", [np.s_[-1, 40:90], np.s_[30:70, -1], np.s_[:0]])
def test_an_object_on_the_last_line_or_none_at_all_gives_finite_scores(exported, place):
    pictures = kit.scene([-500] * 3)[0]
    for picture in pictures:
        picture[place] = (255, 0, 0)
    assert_finite(exported(pictures))


@pytest.mark.parametrize("count", [2, 3, 13])
def test_no_frame_is_lost_or_repeated_at_any_length(exported, count):
    pictures, masks = kit.scene(range(40, 40 + 8 * count, 8))
    rows = exported(pictures, Settings(n=4 if count < 4 else 0))
    assert [row["source"] for row in rows] == [f"{frame:05d}.png" for frame in range(count)]
    for row, mask in zip(rows, masks, strict=True):
        assert ((kit.unchanged(row["color_saliency"]) > 127) != mask).mean() < 0.01


def test_a_range_and_a_stride_keep_the_source_numbers(exported):
    rows = exported(kit.scene(range(40, 100, 5))[0], Settings(n=0), Selection(start=2, stop=9, stride=3))
    assert [(row["frame"], row["source_frame"]) for row in rows] == [("0", "2"), ("1", "5"), ("2", "8")]


def test_black_bars_change_no_score_and_come_back_in_the_export(exported, tmp_path):
    pictures = kit.scene([50, 55, 60])[0]
    plain = api.run(kit.write_frames(tmp_path / "plain", pictures), tmp_path / "other", Settings(n=0))
    rows = exported([np.pad(picture, ((20, 20), (31, 30), (0, 0))) for picture in pictures], Settings(n=0))
    assert float(rows[0]["avg_sm"]) == pytest.approx(plain.sequences["plain"].avg_sm, abs=1e-5)
    flow = flo(rows[0]["flo"])
    assert flow.shape == (152, 253, 2)
    assert not flow[:20].any()
    assert flow[20 + 56, 31 + 50] == pytest.approx((4, 0), abs=0.3)


def test_an_object_on_black_is_not_taken_for_bars(exported, tmp_path):
    pictures, masks = kit.scene([90, 96, 102], pan=0)
    exported([picture * mask[..., None] for picture, mask in zip(pictures, masks, strict=True)], Settings(n=0))
    described = json.loads((tmp_path / "out/export.json").read_text())["sequences"][0]
    assert described["analyzed_area"] == {"left": 0, "top": 0, "width": 192, "height": 112}


def dim_bands(count, place):
    """Bands of 12 levels above and below, in which a small square of 23 moves, or stays."""
    pictures = kit.scene(range(150, 150 + 4 * count, 4), size=(320, 120))[0]
    pictures = [np.pad(picture, ((30, 30), (0, 0), (0, 0)), constant_values=12) for picture in pictures]
    for frame, picture in enumerate(pictures):
        picture[165:173, place(frame) : place(frame) + 8] = 23
    return pictures


@pytest.mark.parametrize("turn", [np.asarray, np.rot90])
@pytest.mark.parametrize("place", [lambda frame: 40 + 3 * frame, lambda frame: 40 + 9 * (frame == 3)])
def test_dim_bands_with_something_moving_in_them_are_kept(tmp_path, turn, place):
    with kit.opened(kit.write_frames(tmp_path, map(turn, dim_bands(5, place)))) as clip:
        assert clip.survey.crop.size == clip.survey.size


def test_noisy_flickering_and_compressed_bars_are_still_cropped(tmp_path):
    random = np.random.default_rng(0)
    pictures = [
        (picture + random.normal(-8 * (frame % 2), 2, (*picture.shape[:2], 1))).clip(0, 255).astype(np.uint8)
        for frame, picture in enumerate(dim_bands(20, lambda _: 320))
    ]
    with kit.opened(kit.write_video(tmp_path / "a.mp4", pictures, options={"crf": "30"})) as clip:
        assert clip.survey.crop == pytest.approx(Box(0, 30, 320, 120), abs=1)


def test_no_candidate_crosses_a_cut_and_each_shot_has_its_own_mean(exported, tmp_path):
    shots = [
        kit.scene(positions, seed=seed)[0]
        for seed, positions in enumerate([[50, 55, 60, 60], [100], [130, 125, 120, 115]])
    ]
    rows = exported([picture for shot in shots for picture in shot], candidates=True)
    assert "".join(row["shot"] for row in rows) == "000012222"
    assert len({row["avg_sm"] for row in rows}) == 3
    assert (rows[4]["offset"], rows[4]["score"]) == ("0", "")
    assert not flo(rows[4]["flo"]).any()
    for candidate in kit.manifest(tmp_path / "out", "candidates.csv"):
        frame = int(candidate["frame"])
        assert rows[frame + int(candidate["offset"])]["shot"] == rows[frame]["shot"]


def test_cuts_are_found_in_spliced_real_clips_and_fast_motion_is_none(datasets):
    finder, number, truth = ChangeFinder(), 0, []
    for folder in sorted((datasets / "DAVIS2016/JPEGImages/480p").iterdir()):
        truth.append(number)
        for path in list_images(folder)[10:22]:
            finder.add(number, resize(read_picture(path), THUMBNAIL))
            number += 1
    right = len(set(finder.cuts()) & set(truth))
    assert right / len(finder.cuts()) >= 0.95
    assert right / len(truth[1:]) >= 0.95


@pytest.mark.parametrize("name", ["bear", "drift-turn", "kite-walk", "train"])
def test_a_flash_is_no_cut_and_hides_none(datasets, name):
    root = datasets / "DAVIS2016/JPEGImages/480p"
    pictures = [read_picture(path) for folder in (name, "bus") for path in list_images(root / folder)[10:16]]
    for flashes in ([0], [3], [2, 3], [5], [6]):
        finder = ChangeFinder()
        for number, picture in enumerate(pictures):
            finder.add(number, resize(cv2.convertScaleAbs(picture, alpha=4 if number in flashes else 1), THUMBNAIL))
        assert finder.cuts() == [6], flashes


def test_the_most_violent_camera_in_davis_makes_no_cut(datasets):
    finder = ChangeFinder()
    for number, path in enumerate(list_images(datasets / "DAVIS2016/JPEGImages/480p/motocross-jump")):
        finder.add(number, resize(read_picture(path), THUMBNAIL))
    assert finder.cuts() == []


@pytest.mark.parametrize(
    "spoil", [lambda path: path.write_bytes(b"broken"), lambda path: write_image(path, kit.texture(0, 50, 50))]
)
def test_a_bad_frame_is_named_and_finished_work_is_kept(mqc, tmp_path, spoil, monkeypatch):
    pictures = kit.scene(range(50, 85, 5))[0]
    folder = kit.write_frames(tmp_path / "clip", pictures)
    spoil(folder / "00004.png")
    code, printed = mqc("run", folder, "-o", tmp_path / "project", "-n", 0)
    assert code == 1
    assert "00004.png" in printed
    assert "clip: 4 frames" in printed
    assert "00004.png" in mqc("export", tmp_path / "project", "-o", tmp_path / "out")[1]
    assert [row["source_frame"] for row in kit.manifest(tmp_path / "out")] == ["0", "1", "2", "3"]

    write_image(folder / "00004.png", pictures[4])
    colored = []
    monkeypatch.setattr(
        kit.RedIsSalient, "features", lambda _, frames: colored.append(len(frames)) or (frames.float(),)
    )
    assert mqc("run", tmp_path / "project")[0] == 0
    assert sum(colored) == 3
