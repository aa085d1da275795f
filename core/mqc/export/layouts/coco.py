"""COCO's instance annotations, with run-length masks. An object keeps its number as its track."""

import json
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from pycocotools import mask as run_lengths

from mqc.export.layout import Content, Layout, Naming, Sample, Tree
from mqc.export.mask_formats import object_masks, polygon_of
from mqc.export.splits import frames_by_split
from mqc.imaging.arrays import Labels

_CATEGORY = {"id": 1, "name": "object", "supercategory": ""}


def _instances(objects: Labels) -> list[dict[str, Any]]:
    found = []
    for number, mask in object_masks(objects).items():
        runs = run_lengths.encode(np.asfortranarray(mask))
        found.append(
            {
                "category_id": _CATEGORY["id"],
                "segmentation": {"size": runs["size"], "counts": runs["counts"].decode()},
                "polygon": polygon_of(mask),
                "area": int(run_lengths.area(runs)),
                "bbox": run_lengths.toBbox(runs).tolist(),
                "iscrowd": 0,
                "attributes": {"track_id": number},
            }
        )
    return found


def _annotations(samples: Sequence[Sample], *, as_polygons: bool) -> str:
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image, sample in enumerate(samples, 1):
        name = PurePosixPath(sample.paths[Content.IMAGE]).name
        place = {"sequence": sample.sequence, "frame": sample.number}
        images.append({"id": image, "file_name": name, **sample.size._asdict(), **place})
        for instance in sample.instances or ():
            annotations.append(annotation := {"id": len(annotations) + 1, "image_id": image, **instance})
            polygon = annotation.pop("polygon")
            if as_polygons:
                annotation["segmentation"] = [polygon.ravel().tolist()]
    about = {"info": {"description": "manifest.csv says which masks are model-labelled."}, "licenses": []}
    return json.dumps({**about, "categories": [_CATEGORY], "images": images, "annotations": annotations})


def _index(samples: Mapping[str, Sequence[Sample]]) -> dict[str, str]:
    """Label Studio can't read run lengths, so it gets a file of its own."""
    return {
        path.format(split): _annotations(listed, as_polygons=as_polygons)
        for path, as_polygons in (("annotations/instances_{}.json", False), ("label-studio/{}.json", True))
        for split, listed in samples.items()
    }


LAYOUT = Layout(
    purpose="labels as COCO instances, for CVAT, Label Studio and detectors",
    naming=Naming.SORTABLE,
    needs_masks=True,
    defaults={"labels": "final"},
    index=_index,
    instances=_instances,
    trees=(Tree(frames=frames_by_split, paths={Content.IMAGE: "images/{split}/{sequence}_{number}.jpg"}),),
)
