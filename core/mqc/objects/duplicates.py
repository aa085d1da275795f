"""Found objects that turn out to be one: a part was found by itself, and SAM then outlined the whole of it twice."""

from collections.abc import Callable, Mapping
from itertools import combinations
from statistics import median

from mqc.imaging.geometry import Box
from mqc.objects.masks import BoxedMask

_SAMPLED_FRAMES = 9
_LEAST_INSIDE = 0.5


def distinct_numbers(bounds: Mapping[int, Mapping[int, Box]], mask: Callable[[int, int], BoxedMask]) -> dict[int, int]:
    """New numbers from 1, in the same order. `bounds` and `mask` are by object and frame."""
    same = {number: number for number, own in bounds.items() if own}
    by_size = sorted(same, key=lambda number: -sum(box.size.area for box in bounds[number].values()))
    for whole, part in combinations(by_size, 2):
        frames = sorted(bounds[part])
        shared = sum(frame in bounds[whole] and bounds[whole][frame].overlaps(bounds[part][frame]) for frame in frames)
        if same[part] == part and 2 * shared > len(frames):
            sampled = frames[:: len(frames) // _SAMPLED_FRAMES + 1]
            if median(mask(part, frame).overlap(mask(whole, frame))[1] for frame in sampled) > _LEAST_INSIDE:
                same[part] = same[whole]
    order = list(dict.fromkeys(same.values()))
    return {number: order.index(kept) + 1 for number, kept in same.items()}
