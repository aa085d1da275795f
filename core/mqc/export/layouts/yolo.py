"""Ultralytics' segmentation labels: a line for each object, with its class and one polygon."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from mqc.export.layout import Content, Layout, Naming, Sample, Tree
from mqc.export.mask_formats import object_masks
from mqc.export.splits import (
    UNLABELED,
    frames_by_split,
    is_test_split,
)
from mqc.imaging.arrays import Floats, Map
from mqc.imaging.geometry import Size

_LEAST_CORNERS = 3


def _polygons(objects: Map) -> bytes:
    lines = []
    for mask in object_masks(objects).values():
        corners = (_one_polygon(mask) + 0.5) / Size.of(mask)
        lines.append(" ".join(["0", *(f"{value:.6f}" for value in corners.flat)]) + "\n")
    return "".join(lines).encode()


def _one_polygon(mask: Map) -> Floats:
    """Its corners (x, y). The format knows no parts or holes, so the shortest line leads to each, and back."""
    contours = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    polygon, *others = sorted((each[:, 0].astype(np.float32) for each in contours), key=len, reverse=True)
    for other in others:
        nearest = min(cv2.BFMatcher().match(other, polygon), key=lambda pair: pair.distance)
        start, joint = nearest.queryIdx, nearest.trainIdx
        polygon = np.concatenate([polygon[: joint + 1], other[start:], other[: start + 1], polygon[joint:]])
    return np.resize(polygon, (max(len(polygon), _LEAST_CORNERS), 2))


def _description(samples: Mapping[str, Sequence[Sample]]) -> dict[str, str]:
    """Ultralytics refuses a data set that lacks either split."""
    training = [split for split in samples if not is_test_split(split) and not split.endswith(UNLABELED)]
    held_out = sorted(
        (split for split in samples if is_test_split(split) and not split.endswith(UNLABELED)), reverse=True
    )
    note = "" if training and held_out else "# train and val are the same frames, so a score on val means nothing.\n"
    folders = (
        ", ".join(f"images/{split}" for split in each) for each in (training or held_out, held_out[:1] or training)
    )
    return {"data.yaml": note + "train: [{}]\nval: [{}]\nnames:\n  0: object\n".format(*folders)}


LAYOUT = Layout(
    purpose="labels as polygons, for Ultralytics and Label Studio",
    naming=Naming.SORTABLE,
    needs_masks=True,
    defaults={"labels": "final"},
    index=_description,
    trees=(
        Tree(
            frames=frames_by_split,
            paths={
                Content.IMAGE: "images/{split}/{sequence}_{number}.jpg",
                Content.MASK: "labels/{split}/{sequence}_{number}.txt",
            },
            mask_format=_polygons,
        ),
    ),
)
