"""A frame's objects together: one saliency map, and the object that each pixel belongs to."""

from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from mqc.imaging.arrays import Labels, Map
from mqc.imaging.geometry import Size, box_round, resize
from mqc.imaging.regions import renumbered
from mqc.marks.masks import SURE_LOGIT
from mqc.objects.masks import BoxedMask, levels_of

_MOST_COVERED = 0.75
"""What is left of a mask that others cover more is only their rim."""


class Rank(IntEnum):
    """Who gets a pixel that two objects claim. Among equals, the surer does."""

    BEHIND = 0
    """It takes nothing from the found objects."""
    FOUND = 1
    SPLIT_OFF = 2
    """It was marked on a found object."""
    DRAWN = 3
    """A person gave this very mask."""


class Layer(NamedTuple):
    object: int
    """0 takes its pixels out."""
    mask: BoxedMask
    rank: Rank = Rank.FOUND


class Composite(NamedTuple):
    saliency: Map
    owners: Labels
    """Also of the faint pixels round a mask."""

    def labels(self, numbers: Mapping[int, int] | None = None) -> Labels:
        """With each owner's number, if `numbers` are given."""
        owners = np.asarray(self.owners * (self.saliency > 127), np.uint16)
        return owners if numbers is None else renumbered(owners, numbers)


def compose(layers: Iterable[Layer], picture: Size, size: Size) -> Composite:
    best = np.full(size.shape, -SURE_LOGIT, np.float32)
    owners, ranks = np.zeros(size.shape, np.uint16), np.zeros(size.shape, np.uint8)
    for number, mask, rank in sorted(layers, key=lambda layer: -layer.rank):
        box = mask.box.scaled(picture, size)
        logits, so_far = resize(mask.logits, box.size), best[box.slices]
        taken, own = (ranks[box.slices] > np.uint8(rank)) & (so_far > 0), logits > 0
        if np.count_nonzero(taken & own) <= _MOST_COVERED * np.count_nonzero(own):
            wins = (logits > so_far) & ~taken
            np.copyto(so_far, logits, where=wins)
            owners[box.slices][wins], ranks[box.slices][wins] = number, rank
    saliency = np.zeros(size.shape, np.uint8)
    if seen := box_round(owners > 0):
        saliency[seen.slices] = levels_of(best[seen.slices]) * (owners[seen.slices] > 0)
    # Scores and trainers stretch a map, which would turn a faint one into an object.
    saliency *= saliency.max() > 127
    return Composite(saliency, owners * (saliency > 0))
