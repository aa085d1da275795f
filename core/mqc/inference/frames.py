"""A sequence's frames on the device: read ahead of need, and encoded once for all their candidates."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import Future
from typing import Any

import torch
from torch import Tensor

from mqc.flow import background
from mqc.flow.equalize import equalize
from mqc.flow.noise import gray_for_noise_test
from mqc.imaging.arrays import Map, Picture
from mqc.imaging.geometry import Size
from mqc.imaging.tensors import rescale_frames
from mqc.models.interfaces import Encoding
from mqc.models.model_set import Models


class _RecentFrames:
    """Those in use, and the `spare` that were used last before them."""

    def __init__(self, spare: int) -> None:
        self._spare = spare
        self._frames: list[int] = []

    def use(self, frames: Collection[int]) -> set[int]:
        """Returns all that are to be kept."""
        self._frames = [*[frame for frame in self._frames if frame not in frames][-self._spare :], *sorted(frames)]
        return set(self._frames)


class FrameCache:
    def __init__(self, models: Models, read: Callable[[int], Picture], *, in_order: bool, spare: int) -> None:
        """`read` may be called from any thread. `in_order` spares a video its seeks."""
        self._models, self._read, self._in_order = models, read, in_order
        self._recent = _RecentFrames(spare)
        self._expected: set[int] = set()
        self._asked: dict[int, Future[Picture]] = {}
        self._loaded: dict[int, Tensor] = {}
        self._latest: Future[Picture] | None = None

    def expect(self, frames: Iterable[int]) -> None:
        """These are read ahead, and kept until others are expected."""
        self._expected = set(frames)
        self.use(())

    def use(self, frames: Collection[int]) -> None:
        """Starts reading them, and lets go of older ones."""
        kept = self._recent.use(frames) | self._expected
        for held in (self._asked, self._loaded):
            _drop_others(held, kept)
        for frame in sorted({*frames, *self._expected} - self._asked.keys()):
            self._latest = self._asked[frame] = self._models.runner.threads.submit(self._after, self._latest, frame)

    def picture(self, frame: int) -> Picture:
        """Of a frame in use."""
        return self._asked[frame].result()

    def batch(self, frames: Sequence[int]) -> Tensor:
        """(B, 3, H, W) uint8, of frames in use."""
        for frame in frames:
            if frame not in self._loaded:
                picture = torch.from_numpy(self._asked[frame].result())
                self._loaded[frame] = picture.to(self._models.device, non_blocking=self._models.device.type == "cuda")
        return torch.stack([self._loaded[frame] for frame in frames]).permute(0, 3, 1, 2)

    def _after(self, earlier: Future[Picture] | None, frame: int) -> Picture:
        if earlier and self._in_order:
            earlier.exception()  # Only to wait. It was queued first, so it is running or done.
        return self._read(frame)


class Encodings:
    """Frames as the flow model encodes them, at its own size. The noise test's gray picture comes first in each."""

    def __init__(self, models: Models, cache: FrameCache, *, spare: int) -> None:
        self._models, self._cache = models, cache
        self._recent = _RecentFrames(spare)
        self._held: dict[int, Encoding] = {}

    def use(self, frames: Collection[int]) -> None:
        """Encodes those that aren't yet, and lets go of older ones."""
        _drop_others(self._held, self._recent.use(frames))
        self._models.runner.infer(self._encode, sorted(frame for frame in frames if frame not in self._held))

    def batch(self, frames: Sequence[int]) -> Encoding:
        if len(frames) == 1:
            return self._held[frames[0]]
        return tuple(torch.cat(parts) for parts in zip(*(self._held[frame] for frame in frames), strict=True))

    def _encode(self, frames: Sequence[int]) -> list[Encoding]:
        pictures = self._cache.batch(frames)
        grid = self._models.flow_grid(Size(pictures.shape[3], pictures.shape[2]))
        resized = rescale_frames(pictures, grid.shape)
        encoded = self._models.flow.encode(equalize(resized) if self._models.equalizes else resized)
        parts = [part.chunk(len(frames)) for part in (gray_for_noise_test(pictures), *encoded)]
        by_frame = list(zip(*parts, strict=True))
        self._held.update(zip(frames, by_frame, strict=True))
        return by_frame


class SmallGrays:
    """Frames as the background is modeled on them."""

    def __init__(self, models: Models, cache: FrameCache) -> None:
        self._models, self._cache = models, cache
        self._recent = _RecentFrames(2 * background.REACH)
        self._held: dict[int, Map] = {}

    def of(self, frames: Collection[int]) -> Mapping[int, Map]:
        _drop_others(self._held, self._recent.use(frames))
        self._cache.use(lacking := sorted(frame for frame in frames if frame not in self._held))
        grays = self._models.runner.threads.map(background.small_gray, map(self._cache.picture, lacking))
        self._held.update(zip(lacking, grays, strict=True))
        return self._held


def _drop_others(held: dict[int, Any], frames: Collection[int]) -> None:
    for frame in [frame for frame in held if frame not in frames]:
        del held[frame]
