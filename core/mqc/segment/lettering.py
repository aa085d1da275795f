"""Burnt-in lettering, such as a clock. It changes, or stays put while the scene pans, and so seems to move."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import cv2
import numpy as np

from mqc.imaging.arrays import Map, Mask, Picture
from mqc.imaging.geometry import Box, Size, resize
from mqc.segment.cues import Cues

# Lengths are in pixels of a picture with this area, and contrasts in gray levels.
_AREA = 640 * 360
# The higher one sets lettering apart from busy scenery.
_STROKE_CONTRASTS = (45, 100)
_WORD = (31, 7)
_LEAST_STROKE_SHARE = 0.3
_MARGIN = 10
_CHANGE = 25
# In shares of the picture's height.
_BAND = 0.22
_TALLEST = 0.12
_LEAST_LASTING = 0.8
_LEAST_COVERED = 0.7


@dataclass(frozen=True)
class Lettering:
    place: Mask
    changes_alone: bool
    """Whether it is all that ever changes. Any other motion is then the estimator's noise."""

    def erased(self, saliency: Map) -> Map:
        """Without the pieces that lie on it. An object that passes behind it stays whole."""
        count, pieces = cv2.connectedComponents((saliency > 64).view(np.uint8))
        covered = resize(self.place.view(np.uint8), Size.of(saliency)).ravel()
        on_it = np.bincount(pieces.ravel(), covered, count) > _LEAST_COVERED * np.bincount(pieces.ravel(), None, count)
        return np.where(on_it.take(pieces.astype(np.intp)), np.uint8(0), saliency)

    def removed_from(self, cues: Cues) -> Cues:
        if cues.marked:
            return cues
        motion = np.zeros_like(cues.motion) if self.changes_alone else self.erased(cues.motion)
        return replace(cues, color=self.erased(cues.color), motion=motion)


class LetteringSearch:
    """Finds burnt-in text: lines of dense strokes that keep their place through a shot."""

    def __init__(self, picture: Size) -> None:
        self._size = size = picture.with_area(min(picture.area, _AREA))
        self._darkest, self._brightest = np.full(size.shape, 255, np.uint8), np.zeros(size.shape, np.uint8)
        self._lettered, self._frames = np.zeros((*size.shape, len(_STROKE_CONTRASTS)), np.int32), 0

    def add(self, picture: Picture) -> None:
        small = resize(picture, self._size)
        contrast = reduce(np.maximum, cv2.split(cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((1, 3), np.uint8))))
        strokes = cv2.merge([(contrast > least) * np.uint8(255) for least in _STROKE_CONTRASTS])
        self._lettered += cv2.blur(strokes, _WORD) > 255 * _LEAST_STROKE_SHARE
        smooth = cv2.blur(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), (3, 3))
        self._darkest, self._brightest = np.minimum(self._darkest, smooth), np.maximum(self._brightest, smooth)
        self._frames += 1

    def found(self) -> Lettering | None:
        """Scenery can look like text, so a line in the middle of the picture counts only if nothing else changes."""
        lasting = [each > _LEAST_LASTING * self._frames for each in np.moveaxis(self._lettered, 2, 0)]
        lines, height = [line for each in lasting for line in _lines(each)], self._size.height
        outer = [each for each in lines if each.top + each.height <= _BAND * height or each.top >= (1 - _BAND) * height]
        changed = self._brightest - self._darkest > _CHANGE
        for place in (self._place(outer), *(self._place([line]) for line in lines)):
            if changed[place].any() and not changed[~place].any():
                return Lettering(place, changes_alone=True)
        return Lettering(self._place(outer), changes_alone=False) if outer else None

    def _place(self, lines: Sequence[Box]) -> Mask:
        place = np.zeros(self._size.shape, bool)
        across = _WORD[0] + _MARGIN  # The digits at a line's end may change too often to be part of it.
        for line in lines:
            grown = Box(line.left - across, line.top - _MARGIN, line.width + 2 * across, line.height + 2 * _MARGIN)
            place[grown.within(self._size).slices] = True
        return place


def _lines(lettered: Mask) -> list[Box]:
    boxes = [Box(*row[:4]) for row in cv2.connectedComponentsWithStats(lettered.view(np.uint8))[2][1:].tolist()]
    return [box for box in boxes if box.height <= min(_TALLEST * lettered.shape[0], box.width / 2)]
