"""Final masks as an export's labels."""

import json

import numpy as np
import pytest
from PIL import Image

import kit
from mqc import api
from mqc.api import ExportOptions, Settings
from mqc.errors import ExportError

WALKING = [40, 45, 50, 55]


def labels(export, column="mask"):
    found = []
    for row in kit.manifest(export):
        with Image.open(export / row[column]) as file:
            found.append(np.array(file))
    return found


@pytest.fixture(scope="module")
def bare_video(tmp_path_factory):
    """Its project, segmented, and the final masks."""
    folder = tmp_path_factory.mktemp("bare")
    with kit.quick_models():
        api.run(kit.write_video(folder / "walk.mp4", kit.scene(WALKING)[0]), folder / "project", Settings(n=1))
        final = api.segment(folder / "project", folder / "final").folder
    return folder / "project", [kit.unchanged(path) > 127 for path in sorted(final.glob("saliency/*/*.png"))]


@pytest.mark.parametrize(
    ("layout", "value"),
    (
        dict.fromkeys(["tmo", "matnet", "hfan", "plain"], 1)
        | dict.fromkeys(["lims", "fsnet", "transflow", "dpa", "samba", "isomer"], 255)
    ).items(),
)
def test_every_layout_gets_a_frame_and_a_final_mask_for_every_frame(bare_video, tmp_path, mqc, layout, value):
    project, final = bare_video
    with kit.unloadable_models():
        code, printed = mqc("export", project, "-o", tmp_path / "out", "--layout", layout, "--labels", "final")
    assert (code, "inference only" in printed) == (0, False), printed
    rows = kit.manifest(tmp_path / "out")
    assert np.array_equal(labels(tmp_path / "out"), np.array(final) * value)
    assert {(row["mask_origin"], row["split"]) for row in rows} == {("model", "train")}
    assert all((tmp_path / "out" / row[column]).is_file() for row in rows[:-1] for column in ("image", "flow_picture"))
    assert json.loads((tmp_path / "out/export.json").read_text())["options"]["labels"] == "final"


def test_true_masks_stay_unless_they_are_to_be_replaced(quick, tmp_path):
    clip, corner = kit.write_clip(tmp_path / "walk", WALKING, masks=False), np.zeros(kit.SIZE[::-1], bool)
    corner[:20, :20] = True
    kit.write_frames(clip / "masks", [corner], "00002.png")
    api.run(clip, tmp_path / "project", Settings(n=1))
    for choice, origins in (("final", ["model", "model", "true", "model"]), ("final-only", ["model"] * 4)):
        out = api.export(tmp_path / "project", tmp_path / "out", ExportOptions(layout="tmo", labels=choice)).folder
        assert [row["mask_origin"] for row in kit.manifest(out)] == origins
        assert [np.array_equal(mask, corner) for mask in labels(out)] == [origin == "true" for origin in origins]
    assert np.array_equal(kit.unchanged(clip / "masks/00002.png") > 0, corner)
    with pytest.raises(ExportError, match="no labels 'all'"):
        ExportOptions(labels="all")


def test_each_marked_object_has_its_index_where_the_trainer_has_indices(quick, tmp_path):
    pictures, discs = kit.decoy_scene(WALKING)
    api.run(kit.write_frames(tmp_path / "two", pictures), tmp_path / "project", Settings(n=1))
    api.mark(tmp_path / "project", 0, points=[(40, 56)])
    api.mark(tmp_path / "project", 0, points=[(160, 30)], object=9)
    api.run(None, tmp_path / "project")
    for layout, sign in (("tmo", 9), ("hfan", 1)):
        out = api.export(tmp_path / "project", tmp_path / layout, ExportOptions(layout=layout, labels="final")).folder
        for mask, disc in zip(labels(out), discs, strict=True):
            assert (np.median(mask[disc]), np.median(mask[kit.SIGN]), mask[0, 0]) == (1, sign, 0)
    assert kit.unchanged(tmp_path / "tmo/Annotations/480p/two/00000.png")[30, 160].tolist() == [0, 0, 192]


def test_empty_labels_and_model_made_labels_in_a_test_split_are_told(quick, tmp_path):
    kit.write_frames(tmp_path / "set/JPEGImages/480p/empty", kit.scene([900] * 3)[0])
    (tmp_path / "set/ImageSets").mkdir()
    (tmp_path / "set/ImageSets/val.txt").write_text("empty\n")
    api.run(tmp_path / "set", tmp_path / "project", Settings(n=0), split="val")
    told = []
    api.export(tmp_path / "project", tmp_path / "out", ExportOptions(labels="final"), notify=told.append)
    assert "3 masks in the split val are model-made" in told[0]
    assert "nothing salient" in told[-1]


@pytest.mark.parametrize("choice", [{"seed": 7}, {"refine": False}])
def test_the_masks_that_the_user_made_are_exported_and_the_project_is_left_alone(quick, tmp_path, choice):
    def made(name):
        final = api.segment(project, tmp_path / name, api.SegmentOptions(**choice)).folder
        return [kit.unchanged(path) > 127 for path in sorted(final.glob("saliency/*/*.png"))]

    project = api.run(kit.write_clip(tmp_path / "walk", WALKING, masks=False), tmp_path / "project").project
    options, seen, stored = ExportOptions(layout="hfan", labels="final"), made("seen"), kit.contents(project)
    with kit.unloadable_models():
        assert np.array_equal(labels(api.export(project, tmp_path / "a", options).folder), seen)
    assert kit.contents(project) == stored

    with api.Project(project, writable=True) as opened, opened.sequence("walk") as sequence:
        sequence.pick(1, -1 if sequence.review().frames[1].pick.offset == 1 else 1)
    plan = api.export(project, tmp_path / "b", options)
    assert "segmented again" in plan.notices[0]
    with kit.unloadable_models():
        assert np.array_equal(labels(plan.folder), made("again"))


def test_a_lost_object_gets_no_label_and_one_that_left_or_is_gone_gets_an_empty_one(quick, tmp_path):
    def exported(name):
        api.run(None, project)
        plan = api.export(project, tmp_path / name, ExportOptions(layout="tmo", labels="final"))
        assert len({len(list(plan.folder.glob(f"{tree}/*/*/*"))) for tree in ("JPEG[I]*", "JPEGF*", "Annot*")}) == 1
        files = [row["mask"] for row in kit.manifest(plan.folder)]
        return [kit.unchanged(plan.folder / file).any() if file else None for file in files], " ".join(plan.notices)

    pictures = kit.scene([150, 155, 900, 900, 165, 190, 900], pan=0)[0]
    project = api.run(kit.write_frames(tmp_path / "hides", pictures), tmp_path / "project", Settings(n=0)).project
    api.mark(project, 0, points=[(150, 56)])
    present, told = exported("lost")
    assert present == [True, True, None, None, True, True, False]
    assert "lost on frames 2, 3," in told
    assert "5 (mask unsure)" in told
    api.mark(project, 2, gone=True)
    assert exported("gone")[0] == [True, True, False, False, True, True, False]
