"""The places where two maps of a frame's objects disagree."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from mqc.imaging.arrays import Map, Mask
from mqc.imaging.regions import pieces_of

_LEAST_DIFFERENCE = 80
_LEAST_SHARE = 0.02
_MOST_REGIONS = 8

Outline = list[tuple[float, float]]
"""Corners, from 0 to 1 across the picture without its bars."""


class Excess(NamedTuple):
    mask: Mask
    share: float
    """Of all that either map marks."""


def excess_of(first: Map, second: Map) -> Iterator[Excess]:
    """The largest regions that the `first` marks and the `second` doesn't."""
    difference = cv2.subtract(first, second)
    pieces = pieces_of(np.asarray(difference > _LEAST_DIFFERENCE))
    shares = np.bincount(pieces.ravel(), difference.ravel())[1:] / max(int(np.maximum(first, second).sum()), 1)
    for index in np.argsort(-shares, kind="stable")[:_MOST_REGIONS]:
        if shares[index] >= _LEAST_SHARE:
            yield Excess(pieces == index + 1, float(shares[index]))


def outline_of(mask: Mask) -> Outline:
    """Of one piece. It runs just outside it, so that a thin one can be seen."""
    contours, _ = cv2.findContours(grown(mask, 1).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    corners = (cv2.approxPolyDP(max(contours, key=len), 0.7, closed=True)[:, 0] + 0.5) / mask.shape[::-1]
    return [(x, y) for x, y in corners.round(3).tolist()]


def grown(mask: Mask, pixels: int) -> Mask:
    return np.asarray(cv2.dilate(mask.view(np.uint8), np.ones((2 * pixels + 1,) * 2, np.uint8)), np.bool_)
