"""Data sets whose masks don't mean what they seem to: MOTS's, YouTube-VOS's, and empty ones."""

import json

import numpy as np
import pytest
from PIL import Image

import kit
from mqc import api
from mqc.api import ExportOptions, Settings

pytestmark = pytest.mark.usefixtures("quick")

POSITIONS = [40, 45, 50, 55, 60]
PICTURES, MASKS = kit.scene(POSITIONS, pan=0)
SIGN = np.zeros_like(MASKS[0])
SIGN[kit.SIGN] = True


def exported_masks(clip, tmp_path, **options):
    api.run(clip, tmp_path / "project", Settings(n=0))
    out = api.export(tmp_path / "project", tmp_path / "out", ExportOptions(layout="tmo", **options)).folder
    return [(row["mask_origin"], row["mask"] and kit.unchanged(out / row["mask"]).any(2)) for row in kit.manifest(out)]


def scores(mqc, clip, maps, tmp_path):
    kit.write_frames(tmp_path / "maps", maps)
    code, printed = mqc("evaluate", clip, "--maps", tmp_path / "maps", "-o", tmp_path / "report")
    assert code == 0
    report = json.loads((tmp_path / "report/evaluation.json").read_text())
    return report["projects"][0]["groups"][0]["sequences"][0], " ".join(printed.split())


@pytest.mark.parametrize("object_id", [1, 2001, 40_000])
def test_the_ignore_region_of_mots_is_void(mqc, tmp_path, object_id):
    truth = [mask & (frame != 2) for frame, mask in enumerate(MASKS)]
    kit.write_frames(tmp_path / "clip/frames", PICTURES)
    kit.write_frames(tmp_path / "clip/masks", [np.where(SIGN, 10_000, object_id * m).astype(np.uint16) for m in truth])
    assert np.array_equal([mask for _, mask in exported_masks(tmp_path / "clip", tmp_path)], truth)
    assert scores(mqc, tmp_path / "clip", [mask | SIGN for mask in truth], tmp_path)[0]["maps"]["given maps"]["j"] == 1


def test_16_bit_ids_are_all_objects_however_small_or_far_apart(tmp_path):
    labels = [mask * np.uint16(60_001) for mask in MASKS]
    for label in labels:
        label[kit.SIGN], label[100, :50] = 300, 7
    kit.write_frames(tmp_path / "clip/frames", PICTURES)
    kit.write_frames(tmp_path / "clip/masks", labels)
    assert np.array_equal([mask for _, mask in exported_masks(tmp_path / "clip", tmp_path)], np.array(labels) > 0)


def with_newcomer(folder, *, first_stays):
    """A second red object comes at frame 3, whose mask holds only that."""
    pictures = [
        picture.copy() for picture in (PICTURES if first_stays else kit.scene([40, 10, -20, -50, -80], pan=0)[0])
    ]
    for picture in pictures[3:]:
        picture[SIGN] = (200, 50, 40)
    kit.write_frames(folder / "JPEGImages/clip", pictures)
    (folder / "Annotations/clip").mkdir(parents=True)
    for frame, label in ((0, MASKS[0] * np.uint8(1)), (3, SIGN * np.uint8(2))):
        image = Image.fromarray(label)
        image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
        image.save(folder / f"Annotations/clip/{frame:05d}.png")
    return folder


def test_a_mask_of_only_the_new_object_is_no_label_and_no_reference(mqc, tmp_path):
    masks = exported_masks(with_newcomer(tmp_path / "valid", first_stays=True), tmp_path, labels="final")
    assert [origin for origin, _ in masks] == ["true"] + ["model"] * 4
    assert masks[3][1][MASKS[3]].mean() > 0.9
    assert mqc("run", tmp_path / "project", "--reference", "mask")[0] == 0
    rows = kit.manifest(api.export(tmp_path / "project", tmp_path / "again").folder)
    assert [row["reference"] for row in rows] == ["mask"] + ["color"] * 4
    assert "has 1 masks" in " ".join(mqc("evaluate", tmp_path / "valid", "--maps", tmp_path / "out")[1].split())


def test_a_mask_is_whole_if_the_earlier_object_has_left(tmp_path):
    masks = exported_masks(with_newcomer(tmp_path / "valid", first_stays=False), tmp_path)
    assert [origin for origin, _ in masks] == ["true", "", "", "true", ""]
    assert np.array_equal(masks[3][1], SIGN)


def test_the_report_says_why_empty_masks_lower_max_f(mqc, tmp_path):
    clip = kit.write_clip(tmp_path / "clip", [50, 55, 60, 65, 300, 300, 300])
    reason = "maxF can't exceed 0.600 on clip (2 of 5 empty)"
    sequence, printed = scores(mqc, clip, kit.scene([50, 55, 60, 65, 300, 300, 300])[1], tmp_path)
    assert (sequence["maps"]["given maps"]["max_f"], sequence["empty_masks"]) == (pytest.approx(0.6), 2)
    assert reason in printed
    assert "0.600 on clip (2 of 5 empty)" in (tmp_path / "report/evaluation.html").read_text("utf-8")
    api.run(clip, tmp_path / "project", Settings(n=0))
    assert reason in " ".join(mqc("evaluate", tmp_path / "project", "--stored-only")[1].split())
