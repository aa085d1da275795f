"""The walk-throughs of docs/window.md, step by step, on the real models."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint

import kit
from driver import CONTROL
from mqc import api
from mqc_gui.views.export_dialog import FinalMapsDialog

pytestmark = pytest.mark.walk_through


@pytest.fixture(autouse=True)
def _patience(monkeypatch):
    monkeypatch.setattr("driver.PATIENCE", 1_800_000)
    monkeypatch.setattr("mqc_gui.controllers.exports._ASK_PAST_SECONDS", 3600)


def exported_score(user, source, folder):
    user.press("Ctrl+Return")
    maps = next((user.export(folder) / "motion_saliency").iterdir())
    return api.evaluate_maps(source, maps).overall().s_measure


@pytest.mark.parametrize(
    ("clip", "cause", "box", "least"),
    [
        ("SegTrackv2/JPEGImages/birdfall", "Reference doubtful", ((74, 73), (98, 104)), 0.9),
        ("DAVIS2016/JPEGImages/480p/libby", "Parallax", ((288, 166), (572, 352)), 0.9),
    ],
)
def test_the_first_sentence_names_the_cause_and_its_advice_helps(
    new_window, datasets, tmp_path, clip, cause, box, least
):
    user = new_window()
    user.open(datasets / clip)
    assert user.workspace.explanation.text().startswith(f"{cause}: ")
    before = exported_score(user, datasets / clip, tmp_path / "before")
    user.click(user.buttons["remedy"])
    user.press("Home")
    user.sweep(*box)
    user.press("B")
    assert user.workspace.review_list.count.text() == "No frames to review."
    after = exported_score(user, datasets / clip, tmp_path / "after")
    print(clip, before, after)
    assert after > max(before, least)


def test_monkeydog(new_window, datasets, tmp_path):
    truth = [sorted((datasets / f"SegTrackv2/GroundTruth/monkeydog/{animal}").iterdir()) for animal in "21"]

    def overlaps():
        """Of the dog and the monkey, by frame."""
        labels = [np.array(Image.open(each)) for each in sorted(tmp_path.glob("out/objects/*/*.png"))]
        pairs = [
            [(own == number, kit.read_mask(file)) for own, file in zip(labels, files, strict=True)]
            for number, files in enumerate(truth, 1)
        ]
        return np.array(
            [[(a & b).sum() / (a | b).sum() if (a | b).any() else np.nan for a, b in each] for each in pairs]
        )

    user = new_window()
    user.open(datasets / "SegTrackv2/JPEGImages/monkeydog")
    user.press("B", "Ctrl+G", "Ctrl+Shift+F")
    user.fill(user.dialog(FinalMapsDialog).folder, tmp_path / "out")
    user.click(user.dialog(FinalMapsDialog).export_button)
    before = overlaps()
    user.press("Home")
    user.choose_objects(2)
    user.sweep((49, 139), (127, 177))
    user.choose_objects(1)
    boxes = {0: (119, 127, 202, 195), 10: (104, 108, 205, 183), 27: (233, 132, 315, 193), 29: (288, 138, 315, 172)}
    for frame, box in boxes.items():
        user.go(frame)
        user.sweep(box[:2], box[2:])
    user.click(user.buttons["update_export"])
    after = overlaps()
    print(np.nanmean(before, 1), np.nanmean(after, 1), np.nanmin(after - before))
    assert min(np.nan_to_num(after, nan=1).mean(1)) >= 0.8  # As DAVIS counts a frame that an animal has left.
    assert min(np.nanmean(after, 1) - np.nanmean(before, 1)) > 0.05
    assert np.nanmin(after - before) > -0.05


def test_wild(new_window, datasets, tmp_path):
    user = new_window()
    user.open(datasets / "Wild")
    user.press("Ctrl+D")
    page = user.window.overview
    user.click(page.buttons["segment_all"])
    header, column = page.table.horizontalHeader(), [each.title for each in page.model.columns].index("Masks")
    user.click(header.viewport(), QPoint(header.sectionViewportPosition(column) + 12, 6))
    for row in range(3):
        user.click_row(page.table, row, 1, CONTROL)
    worst = page.selected()
    user.click(page.for_selected["Exclude"])
    exported = {row["sequence"] for row in kit.manifest(user.export(tmp_path / "out"))}
    assert (len(exported), exported & set(worst), "ucsd-freeway" in worst) == (10, set(), True)
