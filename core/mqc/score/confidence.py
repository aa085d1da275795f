"""How decided a map is."""

from typing import Any


def confidence(maps: Any) -> Any:
    """The mean of a map's values, weighted by themselves: 1 for a black and white map, and 0 for an empty one.

    `maps` is uint8, (H, W) or (B, H, W), as an array or as a tensor on any device.
    """
    values = maps.astype("int64") if hasattr(maps, "astype") else maps.int()
    return (values * values).sum((-2, -1)) / (255 * values.sum((-2, -1))).clip(min=1)
