"""The reference that motion maps are scored against, and how far a map overlaps it."""

from torch import Tensor

_OBJECT_PEAK = 128


def binarize(maps: Tensor) -> Tensor:
    """uint8 (B, H, W), stretched to 0…1 and cut at half."""
    low, high = maps.amin((1, 2), keepdim=True).short(), maps.amax((1, 2), keepdim=True).short()
    return 2 * maps.short() > low + high


def reference_masks(maps: Tensor) -> Tensor:
    """A map that peaks under half has no object: stretching it would invent one."""
    return binarize(maps) & (maps.amax((1, 2), keepdim=True) >= _OBJECT_PEAK)


def overlap(motion_maps: Tensor, references: Tensor) -> Tensor:
    """The share of the reference that a map marks, less the share of the rest that it marks (Youden's J), (B,).

    A map that holds the object and more overlaps it, and one that marks everything doesn't.
    """
    moving = binarize(motion_maps)
    inside, outside = (
        (moving & part).sum((1, 2)) / part.sum((1, 2)).clamp(min=1) for part in (references, ~references)
    )
    return inside - outside
