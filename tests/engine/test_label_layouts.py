"""Labels for other tools: COCO's run lengths, read by pycocotools, and YOLO's polygons."""

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from pycocotools.coco import COCO

import kit
from mqc import api
from mqc.api import ExportOptions, Settings
from mqc.export.layouts import LAYOUTS
from mqc.score.davis import region_similarity

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning:pycocotools")
WALKING = [40, 45, 50, 55]


@pytest.fixture
def marked(quick, tmp_path):
    """A project with the objects 1 and 9, and each frame's mask of their numbers."""
    project = tmp_path / "project"
    api.run(kit.write_frames(tmp_path / "two of_them", kit.decoy_scene(WALKING)[0]), project, Settings(n=0))
    api.mark(project, 0, points=[(40, 56)])
    api.mark(project, 0, points=[(160, 30)], object=9)
    api.run(None, project)
    out = api.export(project, tmp_path / "tmo", ExportOptions(layout="tmo", labels="final")).folder
    masks = []
    for row in kit.manifest(out):
        with Image.open(out / row["mask"]) as file:
            masks.append(np.array(file))
    return project, masks


def filled(line, shape):
    kind, *values = line.split()
    corners = np.array(values, float).reshape(-1, 2)
    assert (kind, len(corners) >= 3, 0 <= corners.min() <= corners.max() <= 1) == ("0", True, True)
    return cv2.fillPoly(np.zeros(shape, np.uint8), [(corners * shape[::-1]).astype(np.int32)], 1) > 0


def test_coco_holds_each_marked_object_as_an_instance(marked, tmp_path, mqc):
    project, masks = marked
    assert mqc("export", project, "-o", tmp_path / "out", "--layout", "coco")[0] == 0
    coco = COCO(tmp_path / "out/annotations/instances_train.json")
    for image, mask in zip(coco.imgs.values(), masks, strict=True):
        assert kit.unchanged(tmp_path / "out/images/train" / image["file_name"]).shape[:2] == mask.shape
        assert (image["height"], image["width"]) == mask.shape
        found = {each["attributes"]["track_id"]: each for each in coco.imgToAnns[image["id"]]}
        assert list(found) == [1, 9]
        for number, annotation in found.items():
            own = (mask == number).astype(np.uint8)
            assert np.array_equal(coco.annToMask(annotation), own)
            assert (annotation["area"], annotation["bbox"]) == (own.sum(), list(cv2.boundingRect(own)))
    assert {row["mask_origin"] for row in kit.manifest(tmp_path / "out")} == {"model"}


def test_coco_has_the_same_instances_as_polygons_for_label_studio(marked, tmp_path):
    out = api.export(marked[0], tmp_path / "out", ExportOptions(layout="coco")).folder
    exact, polygons = (COCO(out / path) for path in ("annotations/instances_train.json", "label-studio/train.json"))
    for first, second in zip(exact.anns.values(), polygons.anns.values(), strict=True):
        assert isinstance(second["segmentation"], list)
        assert region_similarity(exact.annToMask(first) > 0, polygons.annToMask(second) > 0) > 0.9


def test_an_update_takes_an_excluded_frame_out_of_the_annotations(marked, tmp_path):
    out = api.export(marked[0], tmp_path / "out", ExportOptions(layout="coco")).folder
    with api.Project(marked[0], writable=True) as project, project.sequence(project.names[0]) as sequence:
        sequence.exclude(1)
    api.export(marked[0], out)
    coco = COCO(out / "annotations/instances_train.json")
    assert [image["frame"] for image in coco.imgs.values()] == [0, 2, 3]
    assert [image["file_name"] for image in coco.imgs.values()] == sorted(path.name for path in out.glob("images/*/*"))
    assert len(coco.anns) == 6


def test_yolo_holds_a_polygon_for_each_marked_object(marked, tmp_path):
    project, masks = marked
    out = api.export(project, tmp_path / "out", ExportOptions(layout="yolo")).folder
    described = yaml.safe_load((out / "data.yaml").read_text())
    assert described == {"train": ["images/train"], "val": ["images/train"], "names": {0: "object"}}
    for image, mask in zip(sorted(out.glob("images/train/*")), masks, strict=True):
        lines = (out / "labels/train" / f"{image.stem}.txt").read_text().splitlines()
        assert np.array_equal([filled(line, mask.shape) for line in lines], [mask == 1, mask == 9])


def polygons(objects):
    return LAYOUTS["yolo"].trees[0].mask_format(objects).decode().splitlines()


def test_a_polygon_keeps_holes_and_parts():
    ring = cv2.circle(np.zeros((80, 120), np.uint8), (40, 40), 25, 1, 10)
    ring[30:50, 90:110] = 1
    (line,) = polygons(ring)
    assert 0 < np.count_nonzero(filled(line, ring.shape) != ring) < 25  # The line that joins the parts.


@given(arrays(np.uint8, (6, 8), elements=st.integers(0, 2)))
def test_a_polygon_covers_its_object_however_ragged(objects):
    numbers = np.unique(objects[objects > 0])
    for number, line in zip(numbers, polygons(objects), strict=True):
        assert filled(line, objects.shape)[objects == number].all()
