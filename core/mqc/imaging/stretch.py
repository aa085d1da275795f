"""Bringing samples of more than 8 bits to 8. Such files rarely use the range of their type."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_USUAL_WHITES = (1, 255, 1023, 4095, 16383, 65535)
_TAIL_PERCENT = 0.1
# A value this many times the width of the bulk away from it is a dead pixel, a fill value or a glint.
_OUTLIER_DISTANCE = 2
_BULK_SAMPLES = 100_000


class Stretch(NamedTuple):
    """The sample values that become 0 and 255."""

    black: float
    white: float

    def apply(self, samples: NDArray[Any]) -> NDArray[np.uint8]:
        """NaN becomes black."""
        exact = samples.astype(np.promote_types(samples.dtype, np.float32))
        levels = (exact.clip(self.black, self.white) - self.black) * (255 / (self.white - self.black))
        return np.asarray(np.rint(np.nan_to_num(levels)), np.uint8)


WHOLE_16_BITS = Stretch(0, 65535)


def value_range(samples: NDArray[Any]) -> tuple[float, float]:
    """One picture's least and greatest value, without outliers."""
    values = samples[np.isfinite(samples)] if samples.dtype.kind == "f" else samples.ravel()
    if not values.size:
        return 0, 0
    low, high = float(values.min()), float(values.max())
    # Fill values can cover much of a picture, so the two extremes have no say in where the bulk is.
    inner = values[(values > low) & (values < high)]
    if inner.size:
        some = inner[:: inner.size // _BULK_SAMPLES + 1].astype(np.float64)
        first, last = np.percentile(some, [_TAIL_PERCENT, 100 - _TAIL_PERCENT])
        if reach := _OUTLIER_DISTANCE * (last - first):
            kept = values[(values >= first - reach) & (values <= last + reach)]
            return float(kept.min()), float(kept.max())
    return low, high


def stretch_for(ranges: Iterable[tuple[float, float]]) -> Stretch:
    """One for all the pictures whose `value_range`s these are, so that brightness stays constant in time.

    Values that fill over half of a usual range, such as 12 bits or 0 to 1, are shown on that range.
    """
    ranges = list(ranges)
    # A blank frame, as from a thermal camera's shutter, says nothing about the others.
    ranges = [(low, high) for low, high in ranges if low < high] or ranges or [(0, 0)]
    low, high = min(low for low, _ in ranges), max(high for _, high in ranges)
    for white in _USUAL_WHITES:
        if low >= 0 and high <= white and (high - low > white / 2 or low == high):
            return Stretch(0, white)
    return Stretch(low, high if high > low else low + abs(low))


def stretch_for_maps(peak: float) -> Stretch:
    """Zero stays zero, as a map's levels mean something. Resampling may push a probability a little past 1."""
    if peak < 2:
        return Stretch(0, 1)
    return Stretch(0, next((white for white in _USUAL_WHITES if white / 2 < peak <= white), peak))
