"""Everything that LIMS's loader needs of an export."""

import re

import kit

DATASETS = ("davis_test", "Segtrack-v2", "Visal", "Easy-35", "VOS_test_png")
SPECIAL_NAMES = ("bird_of_paradise", "snow_leopards")
COLUMNS = {"sequence", "frame", "source", "source_frame", "adjacent_score", "avg_sm", "low_quality", "offset"}
COLUMNS |= {"score", "picked_by", "reference", "flow_picture", "motion_saliency"}


def check_lims_export(root, *, dataset, frames, masks, excluded=0):
    assert dataset in DATASETS
    suffix = ".png" if dataset in ("Easy-35", "VOS_test_png") else ".jpg"
    mask_folder = "GT_object_level" if dataset == "Easy-35" else "ground-truth"
    expected, masks_found = set(), 0
    images = sorted(root.glob(f"frames/{dataset}/*/Imgs/*{suffix}"))
    assert len(images) == frames
    for image in images:
        sequence, stem = image.parts[-3], image.stem
        assert re.fullmatch(r"\d+" if dataset == "Easy-35" else rf"{re.escape(sequence)}_\d+", stem)
        assert dataset == "Easy-35" or sequence in SPECIAL_NAMES or stem.count("_") == 1
        assert not re.search("mv|sec|T1|_thi|=", stem)
        flow = root / f"flow/{dataset}/{sequence}/Imgs/{stem}.jpg"
        motion = root / f"motion_saliency/{dataset}/{sequence}/{stem}.png"
        shape, saliency = kit.unchanged(image).shape, kit.unchanged(motion)
        assert kit.unchanged(flow).shape == shape
        assert (saliency.shape, saliency.dtype) == (shape[:2], "uint8")
        assert not saliency.any() or min((saliency == 0).sum(), (saliency == 255).sum()) >= 2
        expected |= {image, flow, motion}
        if (mask := image.parents[1] / mask_folder / f"{stem}.png").exists():
            assert kit.unchanged(mask).shape == shape[:2]
            expected.add(mask)
            masks_found += 1
    assert masks_found == masks
    present = {path for top in ("frames", "flow", "motion_saliency") for path in (root / top).rglob("*")}
    assert present == expected | {folder for path in expected for folder in path.parents if root in folder.parents[1:]}

    assert len(kit.manifest(root)) == frames + excluded
    rows = [row for row in kit.manifest(root) if row["excluded"] == "0"]
    assert len(rows) == frames
    assert rows[0].keys() >= COLUMNS
    for row in rows:
        assert {root / row["flow_picture"], root / row["motion_saliency"]} <= expected
        assert row["picked_by"] in ("adjacent", "auto", "user")
        assert row["low_quality"] == str(int(float(row["adjacent_score"]) <= float(row["avg_sm"]) + 1e-6))
