"""Finding the frames that are a blend of an earlier and a later one, as in the middle of a dissolve."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from mqc.imaging.arrays import Floats, Picture
from mqc.imaging.geometry import Size, resize

_MOST_DETAIL = {1: 0.8, 2: 0.8, 3: 0.8, 4: 0.8, 6: 0.8, 8: 0.8, 12: 0.75}
"""By the reach from the middle frame to either end. Over a long one, a moving camera can pass for a dissolve."""
_LEAST_DETAIL = 0.6
"""No mix loses more, but a fade out and in does."""
_COARSE = Size(32, 18)
"""So that both shots may move meanwhile."""
_MOST_UNEXPLAINED = 0.5


@dataclass(frozen=True)
class Blend:
    first: int
    last: int
    turn: int
    """The first frame that is more like the last than like the first."""
    detail: float
    """The middle frame's, against the ends'. Unrelated pictures mix to 0.71, while motion and fades leave 1."""


@dataclass(frozen=True)
class _Frame:
    number: int
    thumbnail: Picture
    coarse: Floats
    detail: float
    """Its root mean square."""


class BlendFinder:
    """Finds dissolves and fades, while holding only the last few thumbnails."""

    def __init__(self) -> None:
        self._recent: deque[_Frame] = deque(maxlen=2 * max(_MOST_DETAIL) + 1)

    def add(self, number: int, thumbnail: Picture) -> list[tuple[Blend, Picture]]:
        """The blends that end at this frame, the plainest first, each with its first thumbnail."""
        gray = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY).astype(np.float32)
        band = cv2.GaussianBlur(gray, (0, 0), 0.7) - cv2.GaussianBlur(gray, (0, 0), 2.5)
        coarse = resize(thumbnail, _COARSE).astype(np.float32).ravel()
        self._recent.append(_Frame(number, thumbnail, coarse, float(band.std())))
        blends = [found for reach in _MOST_DETAIL if 2 * reach < len(self._recent) and (found := self._blend(reach))]
        return sorted(blends, key=lambda found: found[0].detail)

    def _blend(self, reach: int) -> tuple[Blend, Picture] | None:
        first, middle, after, last = (self._recent[place] for place in (-1 - 2 * reach, -1 - reach, -reach, -1))
        change, so_far = last.coarse - first.coarse, middle.coarse - first.coarse
        share = min(max(float(so_far @ change / (change @ change + 1)), 0.3), 0.7)
        detail = middle.detail / ((1 - share) * first.detail + share * last.detail + 1e-3)
        is_mix = np.linalg.norm(so_far - share * change) < _MOST_UNEXPLAINED * np.linalg.norm(change)
        if not (is_mix and _LEAST_DETAIL < detail < _MOST_DETAIL[reach]):
            return None
        return Blend(first.number, last.number, (middle if share >= 0.5 else after).number, detail), first.thumbnail
