"""The backbone's features of a shot's views: computed once, and kept in a temporary file of bounded size."""

import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple, Protocol, TypeVar

import torch
from safetensors.torch import load, save
from torch import Tensor, nn

from mqc.errors import ModelError, MqcError
from mqc.imaging.arrays import Floats, Picture
from mqc.imaging.geometry import Size
from mqc.imaging.tensors import normalize, rescale_frames, to_batch
from mqc.models.devices import mixed_precision
from mqc.saliency.color import DinoColorModel
from mqc.segment.views import View

Result = TypeVar("Result")

_MOST_BYTES = 1_200_000_000


class ViewRunner(Protocol):
    device: torch.device
    frames_a_step: int

    def each(self, work: Callable[..., Result], *columns: Iterable[Any]) -> list[Result]: ...


class Encoded(NamedTuple):
    features: Tensor
    """(h, w, C) float16."""
    picture: Tensor
    """(H, W, 3) uint8."""

    def inputs(self) -> tuple[Tensor, Tensor]:
        """For the decoder."""
        return self.features[None].permute(0, 3, 1, 2).float(), normalize(self.picture[None].permute(0, 3, 1, 2))


@torch.no_grad()
def decode(decoder: nn.Module, encoded: Encoded) -> Floats:
    """Logits (h, w)."""
    with mixed_precision(encoded.features.device):
        logits: Tensor = decoder(*encoded.inputs())
    if logits.isnan().any():
        raise ModelError("The color model gave NaN. Its weights may be damaged.")
    return logits[0, 0].float().cpu().numpy()


class Features:
    """One thread may call it."""

    def __init__(self, model: DinoColorModel, runner: ViewRunner, read: Callable[[int], Picture], size: Size) -> None:
        """`read` gives a frame of `size`."""
        self.model, self.runner, self.size = model, runner, size
        self.frames_a_step = min(runner.frames_a_step, 12)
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
        parts = [self.read(view.frame)[view.box.slices] for view in lacking]
        fresh = dict(zip(lacking, self.runner.each(self._encode, parts, lacking), strict=True))
        seconds = time.perf_counter() - start
        for view, encoded in fresh.items():
            if self._keep(view, encoded):
                self._costs[view] = seconds / len(fresh)
        self._paid.update(view for view in views if view in self._costs)
        return [fresh[view] if view in fresh else self._kept(view) for view in views]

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

    @torch.no_grad()
    def _encode(self, part: Picture, view: View) -> Encoded:
        picture = rescale_frames(to_batch([part], self.runner.device), view.size.shape)
        features = self.model.backbone(normalize(picture))
        return Encoded(*(each[0].permute(1, 2, 0).contiguous() for each in (features.half(), picture)))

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
