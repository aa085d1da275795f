"""One object's mask on one frame."""

from typing import NamedTuple

import cv2
import numpy as np

from mqc.imaging.arrays import Floats, Map, Mask
from mqc.imaging.geometry import Box, Size, box_round, resize
from mqc.marks.masks import SURE_LOGIT

_LOGITS = (2 * np.arctanh(np.clip((np.arange(256) - 127.5) / 127.5, -0.999999, 0.999999))).astype(np.float32)


def levels_of(logits: Floats) -> Map:
    return np.asarray(128 + 127.5 * np.tanh(logits / 2), np.uint8)


class BoxedMask(NamedTuple):
    """Logits, on a grid of any size, over a box of the picture without its bars. The object lies within the box."""

    box: Box
    logits: Floats

    @classmethod
    def of_map(cls, saliency: Map, own: Mask) -> "BoxedMask":
        """The `own` pixels of a map of the whole picture."""
        if (box := box_round(own)) is None:
            return NOT_SEEN
        return cls(box, np.where(own[box.slices], _LOGITS[saliency[box.slices]], np.float32(-SURE_LOGIT)))

    @classmethod
    def of_mask(cls, mask: Mask) -> "BoxedMask":
        return cls.of_map(mask * np.uint8(255), mask)

    @property
    def bounds(self) -> Box | None:
        """Round the object itself. None where it isn't seen."""
        if (found := box_round(self.logits > 0)) is None:
            return None
        return found.scaled(Size.of(self.logits), self.box.size).shifted(*self.box[:2])

    def over(self, view: Box, size: Size) -> Floats:
        """Its logits over another box."""
        scale = np.divide(size, view.size)
        corner, extent = np.subtract(self.box[:2], view[:2]) * scale, np.multiply(self.box.size, scale)
        logits = resize(self.logits, Size(*np.minimum(np.ceil(extent), Size.of(self.logits)).astype(int).tolist()))
        step = np.divide(extent, Size.of(logits))
        matrix = np.column_stack([np.diag(step), corner + step / 2 - 0.5])
        warped = cv2.warpAffine(logits, matrix, size, borderMode=cv2.BORDER_REPLICATE)
        (left, top), (right, bottom) = (np.rint(each).astype(int).clip(0) for each in (corner, corner + extent))
        placed = np.full(size.shape, -SURE_LOGIT, np.float32)
        placed[top:bottom, left:right] = warped[top:bottom, left:right]
        return placed

    def overlap(self, other: "BoxedMask") -> tuple[float, float]:
        """The intersection over the union, which is 1 if neither is seen, and the share of this one that is in both."""
        own, others = self.bounds, other.bounds
        if not (own and others and own.overlaps(others)):
            return float(own is others), 0
        view = own.joined(others)
        first, second = (each.over(view, Size(128, 128)) > 0 for each in (self, other))
        both, either, area = (int(np.count_nonzero(each)) for each in (first & second, first | second, first))
        return both / max(either, 1), both / max(area, 1)


NOT_SEEN = BoxedMask(Box(0, 0, 1, 1), np.full((1, 1), -SURE_LOGIT, np.float32))
