"""The places where a frame seems wrong, each with its cause and its object."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from mqc.diagnosis.causes import Cause, Diagnosis, Fault
from mqc.diagnosis.regions import excess_of, grown, outline_of
from mqc.imaging.arrays import Floats, Labels
from mqc.imaging.geometry import Size, resize
from mqc.imaging.regions import resize_labels
from mqc.project.objects import Objects
from mqc.project.references import References
from mqc.quality.evidence import grid_of
from mqc.stages.mask_estimates import MaskEstimates

_REACH = 2


class FaultView(NamedTuple):
    cause: Cause
    object: int
    """0 if it touches none, or the objects aren't found yet."""
    contour: Floats
    """A closed line of (x, y) in source pixels."""


def load_faults(
    references: References, objects: Objects, frame: int, labels: Labels | None, diagnosis: Diagnosis | None
) -> list[FaultView]:
    is_of_mask = diagnosis is not None and diagnosis.cause in (Cause.MASK_INCOMPLETE, Cause.MASK_TOO_LARGE)
    if diagnosis is None or not (diagnosis.faults or is_of_mask):
        return []
    crop, faults = references.clip.survey.crop, diagnosis.faults
    labels = None if labels is None else resize_labels(labels, grid_of(crop.size))
    if is_of_mask and labels is not None:
        faults = _of_mask(references, objects, frame, labels)
    return [
        FaultView(cause, _object_at(labels, corners), np.asarray(corners * crop.size + crop[:2], np.float32))
        for cause, corners in ((each.cause, np.array(each.outline, np.float32)) for each in faults)
    ]


def _of_mask(references: References, objects: Objects, frame: int, labels: Labels) -> Sequence[Fault]:
    run = objects.found_run(frame)
    if run is None or (expected := MaskEstimates(references.results.store, run).expected_mask(frame)) is None:
        return ()
    mask = resize((labels > 0) * np.uint8(255), Size.of(expected))
    compared = {Cause.MASK_INCOMPLETE: (expected, mask), Cause.MASK_TOO_LARGE: (mask, expected)}
    return [Fault(cause, outline_of(each.mask)) for cause, maps in compared.items() for each in excess_of(*maps)]


def _object_at(labels: Labels | None, corners: Floats) -> int:
    if labels is None:
        return 0
    inside = cv2.fillPoly(np.zeros(labels.shape, np.uint8), [(corners * Size.of(labels)).astype(np.int32)], (1,))
    touched = labels[grown(inside > 0, _REACH) & (labels > 0)]
    return int(np.bincount(touched).argmax()) if len(touched) else 0
