"""The reference that motion maps are scored against, how far a map overlaps it, and how decided a map is."""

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
    """Intersection over union, (B,)."""
    moving = binarize(motion_maps)
    return (moving & references).sum((1, 2)) / (moving | references).sum((1, 2)).clamp(min=1)


def confidence(maps: Tensor) -> Tensor:
    """The mean of a map's values, weighted by themselves, (B,): 1 for a black and white map, and 0 for an empty one."""
    values = maps.int()
    return (values * values).sum((1, 2)) / (255 * values.sum((1, 2))).clamp(min=1)
