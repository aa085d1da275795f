"""Ultralytics' segmentation labels: a line for each object, with its class and one polygon."""

from collections.abc import Mapping, Sequence

from mqc.export.layout import Content, Layout, Naming, Sample, Tree
from mqc.export.mask_formats import object_masks, polygon_of
from mqc.export.splits import UNLABELED, frames_by_split, is_test_split
from mqc.imaging.arrays import Labels
from mqc.imaging.geometry import Size


def _polygons(objects: Labels) -> bytes:
    lines = []
    for mask in object_masks(objects).values():
        corners = polygon_of(mask) / Size.of(mask)
        lines.append(" ".join(["0", *(f"{value:.6f}" for value in corners.flat)]) + "\n")
    return "".join(lines).encode()


def _description(samples: Mapping[str, Sequence[Sample]]) -> dict[str, str]:
    """Ultralytics refuses a data set that lacks train or val."""
    labeled = [split for split in samples if not split.endswith(UNLABELED)]
    training = [split for split in labeled if not is_test_split(split)]
    held_out = sorted(filter(is_test_split, labeled), reverse=True)[:1]  # val, if there is a test too.
    lines = [] if training and held_out else ["# train and val are the same frames, so a score on val means nothing."]
    for key, splits in (("train", training or held_out), ("val", held_out or training)):
        lines.append(f"{key}: [{', '.join(f'images/{split}' for split in splits)}]")
    return {"data.yaml": "\n".join([*lines, "names:", "  0: object", ""])}


LAYOUT = Layout(
    purpose="labels as polygons, for Ultralytics",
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
