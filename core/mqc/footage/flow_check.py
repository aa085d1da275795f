"""Whether imported flows explain their frames.

No error is too large in itself: true flow fails on water and at occlusions, and poor flows are what the program is for.
So each flow competes with its rivals, which are the other ways to read the same files. A right one has no better rival.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from mqc.errors import FootageError
from mqc.flow.files import read_sparse_flow
from mqc.imaging.arrays import Floats, Flow, Mask, Picture
from mqc.imaging.flow_field import warp
from mqc.imaging.geometry import Size, resize

_SAMPLES = 7
_AREA = 480 * 270
_NOISE = 1.5
"""In gray levels, after smoothing."""
_CLEARLY = 2
_LEAST_PIXELS = 50


def check_flows(files: Sequence[Path], picture: Callable[[int], Picture]) -> None:
    """Refuses the frames' flows if one rival wins on most of the sampled frames that show motion."""
    frames = np.unique(np.linspace(0, len(files) - 1, _SAMPLES).round().astype(int)).tolist()
    read = lru_cache(3)(lambda frame: read_sparse_flow(files[frame]))
    wins: Counter[str] = Counter()
    margins: Counter[str] = Counter()
    examples: dict[str, Path] = {}
    telling = 0
    for frame in frames:
        neighbors = {step: read(frame + step) for step in (-1, 0, 1) if 0 <= frame + step < len(files)}
        verdicts = _Pair(picture(frame), picture(frame + 1)).verdicts(neighbors)
        telling += any(verdicts.values())
        for cause, margin in verdicts.items():
            wins[cause] += margin > 0
            margins[cause] += margin
            if margin > 0:
                examples.setdefault(cause, files[frame])
    if causes := [cause for cause, count in wins.items() if count > telling / 2 and count >= min(2, len(frames))]:
        # The last rivals are fitted, and so do about as well as an earlier one that names the cause better.
        best = max(margins[cause] for cause in causes)
        cause = next(cause for cause in causes if margins[cause] >= best - abs(best) / 2)
        raise FootageError(
            f"The flows in {examples[cause].parent}, such as {examples[cause].name}, don't lead from each frame to the "
            f"next. {cause}."
        )


class _Pair:
    """A frame and the next, small and gray."""

    def __init__(self, first: Picture, second: Picture) -> None:
        self._whole = Size.of(first)
        self._size = self._whole.with_area(min(self._whole.area, _AREA), min_side=32)
        grays = [resize(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY), self._size) for each in (first, second)]
        search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        self._estimate: Flow = search.calc(*grays, None)  # type: ignore[call-overload]
        self._first, self._second = (_detail(gray.astype(np.float32)) for gray in grays)

    def verdicts(self, flows: Mapping[int, Flow]) -> dict[str, int]:
        """By cause, the pixels by which its rival beats `flows[0]`, or 0 if neither is clearly better."""
        flow = self._shrunk(flows[0])
        own = self._errors(flow)
        verdicts: dict[str, int] = {}
        for cause, rival in self._rivals(flow, flows):
            other = self._errors(rival)
            won, lost = int(_beats(other, own).sum()), int(_beats(own, other).sum())
            margin = won - lost if max(won, lost) > _CLEARLY * min(won, lost) + _LEAST_PIXELS else 0
            verdicts[cause] = max(margin, verdicts.get(cause, margin))
        return verdicts

    def _rivals(self, flow: Flow, stored: Mapping[int, Flow]) -> Iterator[tuple[str, Flow]]:
        yield "They seem to lead backward", -flow
        for signs in ((1, 1), (1, -1)):
            yield "They seem to be upside down", flow[::-1] * np.array(signs, np.float32)
        yield "Their u and v seem to be swapped", flow[..., ::-1]
        for step, side in ((1, "before"), (-1, "after")):
            yield f"Each seems to belong to the frame {side} its own", self._shrunk(stored.get(step, stored[0]))
        if (size := Size.of(stored[0])) != self._whole:
            cause = f"They are {size}, and seem to be of frames that were cropped or padded from {self._whole}"
            for share in (0, 0.5, 1):
                yield cause, self._shrunk(stored[0], margin_before=share)
        yield (
            "Their vectors seem to have the wrong scale or sign; they must be in the file's pixels",
            self._scaled(flow),
        )
        camera = np.median(self._estimate, axis=(0, 1))
        yield (
            "A mere shift of the picture does better: they may be of other footage, or badly estimated",
            np.broadcast_to(camera, flow.shape),
        )

    def _shrunk(self, flow: Flow, margin_before: float | None = None) -> Flow:
        """Stretched over the frame, or else laid on it pixel for pixel, with that share of the margin before it."""
        covered = Size.of(flow) if margin_before is None else self._whole
        step = np.divide(covered, self._size)
        corner = (margin_before or 0) * np.subtract(Size.of(flow), covered) + (step - 1) / 2
        matrix = np.column_stack([np.diag(step), corner])
        # Averaging would spread the unknown vectors.
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(flow, matrix, self._size, flags=flags, borderValue=(np.nan,) * 2) / step, "f4")

    def _scaled(self, flow: Flow) -> Flow:
        """Each axis by the factor that fits our own estimate, where that explains a change."""
        sure = _beats(self._errors(self._estimate), self._errors(np.zeros_like(flow))) & np.isfinite(flow[..., 0])
        given, estimated = flow[sure], self._estimate[sure]
        return np.asarray(flow * (given * estimated).sum(0) / np.maximum((given**2).sum(0), 1e-12), np.float32)

    def _errors(self, flow: Flow) -> Floats:
        """Around each pixel. NaN where its vector is unknown."""
        known = np.isfinite(flow[..., 0])
        errors = np.abs(warp(self._second, np.nan_to_num(flow)) - self._first) * known
        total, count = (cv2.blur(each.astype(np.float32), (5, 5)) for each in (errors, known))
        return np.where(known, total / np.maximum(count, 0.01), np.float32(np.nan))


def _detail(gray: Floats) -> Floats:
    """Without noise, which any interpolation would lessen, and without changes of lighting."""
    return np.asarray(cv2.GaussianBlur(gray, (0, 0), 1) - cv2.GaussianBlur(gray, (0, 0), 8), np.float32)


def _beats(errors: Floats, others: Floats) -> Mask:
    return _CLEARLY * errors + _NOISE < others
