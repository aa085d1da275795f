"""The backbone's features of a shot's views: computed once, and kept in a temporary file of bounded size."""

import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load, save
from torch import Tensor, nn

from mqc.errors import ModelError, MqcError
from mqc.imaging.arrays import Floats, Picture
from mqc.imaging.geometry import Size, resize
from mqc.imaging.tensors import normalize, rescale_frames, to_batch
from mqc.models.batches import BatchRunner, Item, Result, Work
from mqc.models.devices import mixed_precision
from mqc.saliency.color import DinoColorModel
from mqc.segment.views import View, whole_view

_MOST_FRAMES_A_STEP = 24
_MOST_BYTES = 1_200_000_000


class Encoded(NamedTuple):
    features: Tensor
    """(h, w, C) float16."""
    picture: Tensor
    """(H, W, 3) uint8."""


class Frames(NamedTuple):
    read: Callable[[int], Picture]
    size: Size
    working_size: Size
    features: Callable[[int], NDArray[np.float16] | None]
    """Those that the analysis kept of a whole frame. Any thread may ask."""


def decoder_inputs(batch: Sequence[Encoded]) -> tuple[Tensor, Tensor]:
    features, pictures = (torch.stack(parts).permute(0, 3, 1, 2) for parts in zip(*batch, strict=True))
    return features.float(), normalize(pictures)


def _by_size(
    runner: BatchRunner, kind: str, work: Work[Item, Result], items: Sequence[Item], sizes: Sequence[Size]
) -> list[Result]:
    """On a GPU, items of one size share a batch. On a CPU each has a core of its own anyway."""
    groups: dict[Size | None, list[int]] = {}
    for place, size in enumerate(sizes):
        groups.setdefault(None if runner.parallel else size, []).append(place)
    results: dict[int, Result] = {}
    for places in groups.values():
        batch = [items[place] for place in places]
        results.update(zip(places, runner.run(kind, work, batch), strict=True))
    return [results[place] for place in range(len(items))]


class Features:
    """The color model's features of a shot's views, for one thread."""

    def __init__(self, model: DinoColorModel, runner: BatchRunner, frames: Frames) -> None:
        read, size, self._frames = frames.read, frames.size, frames
        self.model, self.runner, self.size = model, runner, size
        self.frames_a_step = min(runner.frames_a_step, _MOST_FRAMES_A_STEP)
        self.read = lru_cache(self.frames_a_step)(read)
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._places: dict[View, tuple[int, int]] = {}
        self._costs: dict[View, float] = {}
        self._paid: set[View] = set()
        self._saved_seconds = 0.0

    def get(self, views: Sequence[View]) -> list[Encoded]:
        self._saved_seconds += sum(self._costs.get(view, 0) for view in set(views) - self._paid)
        lacking = [view for view in dict.fromkeys(views) if view not in self._places]
        start = time.perf_counter()
        # Frames are read here and in order, which spares a video its seeks.
        parts = [(view, self.read(view.frame)[view.box.slices]) for view in lacking]
        encoded_parts = _by_size(self.runner, "views", self._encode, parts, [view.size for view in lacking])
        fresh = dict(zip(lacking, encoded_parts, strict=True))
        seconds = time.perf_counter() - start
        for view, encoded in fresh.items():
            if self._keep(view, encoded):
                self._costs[view] = seconds / len(fresh)
        self._paid.update(view for view in views if view in self._costs)
        return [fresh[view] if view in fresh else self._kept(view) for view in views]

    def decode(self, decoder: nn.Module, encoded: Sequence[Encoded]) -> list[Floats]:
        """Each view's logits (h, w)."""

        def work(batch: Sequence[Encoded]) -> list[Floats]:
            inputs = decoder_inputs(batch)
            with mixed_precision(self.runner.device):
                logits: Tensor = decoder(*inputs)
            if logits.isnan().any():
                raise ModelError("The color model gave NaN. Its weights may be damaged.")
            return list(logits[:, 0].float().cpu().numpy())

        sizes = [Size(each.picture.shape[1], each.picture.shape[0]) for each in encoded]
        return _by_size(self.runner, "close_ups", work, encoded, sizes)

    def settle(self) -> float:
        """Ends a run, and returns the seconds that it was spared by the runs before it."""
        saved, self._saved_seconds = self._saved_seconds, 0.0
        self._paid.clear()
        return saved

    def seconds_of(self, views: Sequence[View]) -> list[float]:
        """What each took to read and encode, for those that are kept."""
        return [self._costs[view] for view in views if view in self._costs]

    def close(self) -> None:
        with suppress(OSError):  # On a full disk it would hide the error that says so.
            self._file.close()

    def _encode(self, batch: Sequence[tuple[View, Picture]]) -> list[Encoded]:
        """Whole frames are resized as the analysis does it, so its features of them are the same."""
        device, frames = self.runner.device, self._frames
        are_whole = [view == whole_view(view.frame, self.size) for view, _ in batch]
        parts = [
            resize(part, frames.working_size) if whole else part
            for (_, part), whole in zip(batch, are_whole, strict=True)
        ]
        pictures = torch.cat([rescale_frames(to_batch([part], device), batch[0][0].size.shape) for part in parts])
        kept = frames.features(batch[0][0].frame) if are_whole == [True] and pictures.is_cpu else None
        features = self.model.backbone(normalize(pictures)).half() if kept is None else to_batch([kept], device)
        return [
            Encoded(*(each.permute(1, 2, 0).contiguous() for each in pair))
            for pair in zip(features, pictures, strict=True)
        ]

    def _keep(self, view: View, encoded: Encoded) -> bool:
        try:
            if (start := self._file.seek(0, 2)) > _MOST_BYTES:
                return False
            self._places[view] = start, self._file.write(save(encoded._asdict()))
            self._file.flush()
        except OSError as error:
            raise MqcError(
                f"Can't keep features in {tempfile.gettempdir()}: {error.strerror}. Name another folder with TMPDIR."
            ) from error
        return True

    def _kept(self, view: View) -> Encoded:
        start, length = self._places[view]
        self._file.seek(start)
        return Encoded(**{name: each.to(self.runner.device) for name, each in load(self._file.read(length)).items()})
