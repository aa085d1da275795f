"""A sequence's frames on the device: read ahead of need, and encoded once for all their candidates."""

from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import Future
from typing import Any

import torch
from torch import Tensor

from mqc.flow.equalize import equalize
from mqc.flow.model import Encoding
from mqc.flow.noise import gray_for_noise_test
from mqc.imaging.arrays import Picture
from mqc.imaging.geometry import Size
from mqc.imaging.tensors import rescale_frames
from mqc.models.model_set import Models

_LEAST_HALVED_SIDE = 32


class Pictures:
    def __init__(self, models: Models, read: Callable[[int], Picture], *, in_order: bool) -> None:
        """`read` may be called from any thread. `in_order` spares a video its seeks."""
        self._models, self._read, self._in_order = models, read, in_order
        self._asked: dict[int, Future[Picture]] = {}
        self._loaded: dict[int, Tensor] = {}
        self._latest: Future[Picture] | None = None

    def ask(self, frames: Iterable[int]) -> None:
        """Starts reading them."""
        for frame in sorted(set(frames) - self._asked.keys()):
            self._latest = self._asked[frame] = self._models.runner.helpers.submit(self._after, self._latest, frame)

    def keep(self, frames: Collection[int]) -> None:
        for held in (self._asked, self._loaded):
            _drop_others(held, frames)

    def picture(self, frame: int) -> Picture:
        self.ask([frame])
        return self._asked[frame].result()

    def batch(self, frames: Sequence[int]) -> Tensor:
        """(B, 3, H, W) uint8, of frames that were asked for."""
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
    """At the estimator's own size, or at half of it. The noise test's gray picture comes first in each."""

    def __init__(self, models: Models, pictures: Pictures, *, halved: bool, spare: int) -> None:
        """`spare` frames are kept beyond those in use."""
        self._models, self._pictures, self._halved, self._spare = models, pictures, halved, spare
        self._held: dict[int, Encoding] = {}

    def make_room(self, frames: Collection[int]) -> list[int]:
        """Returns those of `frames` that are still to be encoded."""
        others = [frame for frame in self._held if frame not in frames]
        _drop_others(self._held, {*frames, *others[-self._spare :]})
        return sorted(frame for frame in frames if frame not in self._held)

    def encode(self, frames: Sequence[int]) -> list[Encoding]:
        pictures = self._pictures.batch(frames)
        grid = self._models.flow_grid(Size(pictures.shape[3], pictures.shape[2]))
        if self._halved:
            grid = Size(*(max(side // 2, min(side, _LEAST_HALVED_SIDE)) for side in grid))
        resized = rescale_frames(pictures, grid.shape)
        encoded = self._models.flow.encode(equalize(resized) if self._models.equalizes else resized)
        by_frame = list(
            zip(*(part.chunk(len(frames)) for part in (gray_for_noise_test(pictures), *encoded)), strict=True)
        )
        self._held.update(zip(frames, by_frame, strict=True))
        return by_frame

    def batch(self, frames: Sequence[int]) -> Encoding:
        if len(frames) == 1:
            return self._held[frames[0]]
        return tuple(torch.cat(parts) for parts in zip(*(self._held[frame] for frame in frames), strict=True))


def _drop_others(held: dict[int, Any], frames: Collection[int]) -> None:
    for frame in [frame for frame in held if frame not in frames]:
        del held[frame]
