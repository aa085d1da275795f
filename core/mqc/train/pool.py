"""A window over a stream of training samples. They are costly to make, so each is used several times."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, default_collate

from mqc.errors import MqcError
from mqc.progress import Progress, Report

Make = Callable[[np.random.Generator], tuple[NDArray[Any], ...]]
"""Makes one sample. It runs in other processes, so it must pickle."""

_CHUNK = 16
_FIRST_SAMPLES = 256
# The last samples must still be drawn a few times.
_ARRIVAL_SHARE = 0.9


@dataclass(frozen=True, kw_only=True)
class Sampling:
    samples: int
    window: int
    """How many of the latest are kept, in the device's memory."""
    workers: int
    """Processes that make them. The result doesn't depend on it."""

    def part(self, share: float) -> "Sampling":
        samples, window, workers = (math.ceil(share * count) for count in (self.samples, self.window, self.workers))
        return Sampling(samples=samples, window=window, workers=workers)


class _Chunks(Dataset[list[Tensor] | MqcError]):
    def __init__(self, make: Make, seed: Sequence[int], count: int) -> None:
        self._make, self._seed, self._count = make, seed, count

    def __getitem__(self, start: int) -> list[Tensor] | MqcError:
        indices = range(start, min(start + _CHUNK, self._count))
        try:
            return list(default_collate([self._make(np.random.default_rng([*self._seed, i])) for i in indices]))
        except MqcError as error:  # Raised in a worker, it would arrive wrapped in a traceback.
            return error


def _use_one_thread(worker: int) -> None:
    cv2.setNumThreads(0)


class SamplePool:
    """What a step draws depends only on the seed and the step, so a resumed run sees the same samples."""

    def __init__(
        self,
        make: Make,
        sampling: Sampling,
        *,
        steps: int,
        seed: Sequence[int],
        device: torch.device,
        report: Report,
        finish: Callable[[list[Tensor]], list[Tensor]] = list,
    ) -> None:
        """`finish` does the part of the work that belongs on the device."""
        self._chunks = _Chunks(make, seed, sampling.samples)
        self._sampling, self._steps, self._device, self._report, self._finish = sampling, steps, device, report, finish
        self._slots = (min(sampling.window, sampling.samples) // _CHUNK + 2) * _CHUNK
        self._stream: Iterator[list[Tensor] | MqcError] | None = None
        self._fields: list[Tensor] = []
        self._made = 0

    def draw(self, step: int, random: np.random.Generator, count: int) -> list[Tensor]:
        total = self._sampling.samples
        newest = min(total, _FIRST_SAMPLES + int(total * step / (_ARRIVAL_SHARE * self._steps)))
        oldest = max(newest - self._sampling.window, 0)
        starting = self._stream is None
        if self._stream is None:
            self._made = oldest - oldest % _CHUNK
            self._stream = self._open()
        while self._made < newest:
            if starting:
                self._report(Progress("Making samples", max(self._made - oldest, 0), newest - oldest))
            self._store(next(self._stream))
        chosen = torch.from_numpy(random.integers(oldest, newest, count) % self._slots)
        return [field[chosen.to(self._device, non_blocking=True)] for field in self._fields]

    def _open(self) -> Iterator[list[Tensor] | MqcError]:
        starts, workers = range(self._made, self._sampling.samples, _CHUNK), self._sampling.workers
        return iter(DataLoader(self._chunks, None, sampler=starts, num_workers=workers, worker_init_fn=_use_one_thread))

    def _store(self, chunk: list[Tensor] | MqcError) -> None:
        if isinstance(chunk, MqcError):
            raise chunk
        parts = self._finish([part.to(self._device) for part in chunk])
        self._fields = self._fields or [part.new_empty(self._slots, *part.shape[1:]) for part in parts]
        start = self._made % self._slots
        for field, part in zip(self._fields, parts, strict=True):
            field[start : start + len(part)] = part
        self._made += _CHUNK
