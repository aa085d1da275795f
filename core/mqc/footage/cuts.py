"""Finding scene cuts, dissolves and repeated frames, from thumbnails."""

import cv2
import numpy as np

from mqc.footage.blends import Blend, BlendFinder
from mqc.imaging.arrays import Floats, Map, Picture
from mqc.imaging.flow_field import warp
from mqc.imaging.picture_files import histogram

_SAME_PICTURE = 8
_BLANK = 16
# On DAVIS train, neighboring frames mismatch by at most 0.55, and unrelated ones by at least 0.72.
CUT_MISMATCH = 0.65
_ABOVE_NEIGHBORS = 0.3
_NEIGHBORS = 3
_EXPOSURE_CHANGE = 1.2


class ChangeFinder:
    def __init__(self) -> None:
        self.repeats: list[int] = []
        """Frames that show the same picture as the one before, up to noise."""
        self._mismatches: dict[int, float] = {}
        self._anchor: Picture | None = None
        self._last_shown: Picture | None = None
        self._blends = BlendFinder()
        self._dissolves: list[Blend] = []

    def add(self, number: int, thumbnail: Picture) -> None:
        # Comparing with the run's first frame lets slow motion add up to a change.
        if self._anchor is not None and cv2.absdiff(self._anchor, thumbnail).max() <= _SAME_PICTURE:
            self.repeats.append(number)
            return
        self._anchor = thumbnail
        # Passing over blank frames makes a fade through black or white a cut, if another scene follows.
        if np.ptp(_gray(thumbnail)) <= _BLANK:
            self._blends = BlendFinder()
            return
        if self._last_shown is not None:
            self._mismatches[number] = _mismatch_at_any_exposure(self._last_shown, thumbnail)
        self._last_shown = thumbnail
        for blend, first in self._blends.add(number, thumbnail):
            if _mismatch_at_any_exposure(first, thumbnail) > CUT_MISMATCH:
                self._dissolves.append(blend)
                break

    def cuts(self) -> list[int]:
        """The frames that start a new shot. A dissolve is seen from many pairs of ends, and gives one cut."""
        spans = {cut: (cut - 1, cut) for cut in self._hard_cuts()}
        for blend in sorted(self._dissolves, key=lambda blend: blend.detail):
            if not any(blend.first < cut <= blend.last or a < blend.turn <= b for cut, (a, b) in spans.items()):
                spans[blend.turn] = blend.first, blend.last
        return sorted(spans)

    def _hard_cuts(self) -> list[int]:
        """Violent motion mismatches for many frames, and a cut for one."""
        values = list(self._mismatches.values())
        cuts = []
        for position, (number, value) in enumerate(self._mismatches.items()):
            around = values[max(0, position - _NEIGHBORS) : position]
            around += values[position + 1 : position + 1 + _NEIGHBORS]
            if value > CUT_MISMATCH and value - np.median(around or [0]) > _ABOVE_NEIGHBORS:
                cuts.append(number)
        return cuts


def _mismatch_at_any_exposure(first: Picture, second: Picture) -> float:
    """A flash clips the highlights and a dropout the shadows, so the other picture is given the same loss."""
    value = mismatch(first, second)
    darker, brighter = sorted((first, second), key=lambda picture: float(picture.mean()))
    if value > CUT_MISMATCH and brighter.mean() > _EXPOSURE_CHANGE * darker.mean():
        return min(value, mismatch(_exposed_as(darker, brighter), brighter))
    return value


def _exposed_as(picture: Picture, model: Picture) -> Picture:
    """Histogram matching, for each channel."""
    matched = np.empty_like(picture)
    for channel in range(3):
        counts = histogram(picture[..., channel])
        ranks = np.cumsum(counts) - counts // 2 - 1
        matched[..., channel] = np.sort(model[..., channel], axis=None)[ranks][picture[..., channel]]
    return matched


def mismatch(first: Picture, second: Picture) -> float:
    """One less the correlation of two thumbnails' detail after following the motion; exposure doesn't change it."""
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    search.setFinestScale(0)
    search.setVariationalRefinementIterations(0)
    before, after = _gray(first), _gray(second)
    flow = search.calc(before, after, None)  # type: ignore[call-overload]
    # Unsmoothed flow can bend almost any picture into any other.
    detail, warped = _detail(before), warp(_detail(after), np.asarray(cv2.blur(flow, (15, 15)), np.float32))
    return float(1 - ((detail * warped).sum() + 1) / (np.linalg.norm(detail) * np.linalg.norm(warped) + 1))


def _gray(picture: Picture) -> Map:
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8)


def _detail(gray: Map) -> Floats:
    """Band-passed and of even contrast, so that a few strong edges, such as bars', don't decide."""
    image = gray.astype(np.float32)
    band = cv2.GaussianBlur(image, (0, 0), 0.7) - cv2.GaussianBlur(image, (0, 0), 2.5)
    return np.asarray(band / (cv2.GaussianBlur(np.abs(band), (0, 0), 3) + 1), np.float32)
