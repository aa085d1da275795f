"""What tells a good final mask from a bad one, for all of a frame's objects together and for each."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from mqc.imaging.arrays import Floats, Labels, Map, Mask
from mqc.imaging.regions import nearest_labels, numbers_in

MASK_FEATURES = 11
PRECISION, RECALL = 1, 2
TOGETHER = 0
"""In an object's place, for all of a frame's."""
_REACH = 6
"""Pixels of the grid within which what a mask lacks counts against its object."""


def surroundings(labels: Labels) -> dict[int, Mask]:
    """The part of the picture on which each object is judged. A whole missed object counts only against all."""
    nearest, distances = nearest_labels(labels)
    own = {number: (nearest == number) & (distances <= _REACH) for number in numbers_in(labels)}
    return {TOGETHER: np.ones(labels.shape, bool), **own}


def mask_features(
    labels: Labels, expected: Map, cues: Sequence[Mask], neighbors: Sequence[Mask], sureness: Mapping[int, float]
) -> dict[int, Floats]:
    """The `cues` are the reference's mask and the motion map's. The `neighbors` are the masks of the frames before
    and after, carried onto this one. All have one size.
    """
    areas, mask = np.bincount(labels.ravel()), labels > 0
    rims = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    ratings = {number: sureness.get(number, 1.0) for number in numbers_in(labels)}
    ratings[TOGETHER] = sum(areas[number] * each for number, each in ratings.items()) / max(int(mask.sum()), 1)
    features = {}
    for number, part in surroundings(labels).items():
        own, likely = mask[part], expected[part] / np.float32(255)
        area, shared = own.sum(), likely[own].sum()
        overlaps = [_overlap(own, each) for each in (likely > 0.5, *(cue[part] for cue in cues))]
        features[number] = np.array(
            [
                max(overlaps),
                (shared + 1) / (area + 1),
                (shared + 1) / (likely.sum() + 1),
                (np.square(likely).sum() + 1) / (likely.sum() + 1),
                min((_overlap(own, each[part]) for each in neighbors), default=1),
                *overlaps,
                ratings[number],
                np.log1p(area) / 10,
                rims[part].sum() / (2 * area + 1),
            ],
            np.float32,
        )
    return features


def _overlap(first: Mask, second: Mask) -> float:
    return float((np.count_nonzero(first & second) + 1) / (np.count_nonzero(first | second) + 1))
