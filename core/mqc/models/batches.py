"""How work is cut up for a device: large batches on a GPU, and one item to each core on a CPU."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

import cv2
import torch

from mqc.errors import ModelError
from mqc.models.devices import free_memory, is_lack_of_memory
from mqc.threads import thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")
Work = Callable[[Sequence[Item]], list[Result]]
"""Gives one result for each item."""

_GPU_FRAMES = 48
_GPU_BATCH = 384
_HEAVY_CPU_BATCH = 2
_HEAVY_GPU_BATCH = 16
# Estimates of what an item takes, for each pixel of its frame. Learned flow takes far more than the default models.
_BYTES_A_PIXEL, _HEAVY_BYTES_A_PIXEL = 200, 2000
_LEAST_PIXELS = 854 * 480
"""The models enlarge smaller frames to their own grids, so those take no less."""
_USED_SHARE = 0.5
_setting_threads = threading.Lock()


class BatchRunner:
    """Runs a model in batches, for one thread. On a CPU a result doesn't depend on its batch or the cores."""

    def __init__(self, device: torch.device, *, light: bool = True) -> None:
        """Models that aren't `light` may be large, or keep state, and get small batches in turn."""
        self.device = device
        threads, on_cpu = thread_count(), device.type == "cpu"
        self.parallel = on_cpu and light
        light_step = 2 * threads if on_cpu else _GPU_FRAMES
        self.frames_a_step = light_step if light else _HEAVY_CPU_BATCH if on_cpu else _HEAVY_GPU_BATCH
        self._largest = _HEAVY_CPU_BATCH if on_cpu else _GPU_BATCH if light else _HEAVY_GPU_BATCH
        self._bytes_a_pixel = _BYTES_A_PIXEL if light else _HEAVY_BYTES_A_PIXEL
        self._limits: dict[str, int] = {}
        self.threads = ThreadPoolExecutor(threads, initializer=_use_one_core if self.parallel else None)
        """For decoding and encoding, and on a CPU for the models too."""

    def each(self, work: Callable[..., Result], *columns: Iterable[Any]) -> list[Result]:
        """As `map`, for items that can't share a batch. Gradients are left on."""
        try:
            return list((self._on_each_core if self.parallel else map)(work, *columns))
        except RuntimeError as error:
            if _is_out_of_memory(error):
                raise ModelError(
                    f"{self.device} has too little free memory. Free some, or use --device cpu."
                ) from error
            raise

    def run(self, kind: str, work: Work[Item, Result], items: Sequence[Item], pixels: int = 0) -> list[Result]:
        """All of `work`, in inference mode. Each item is a picture of so many `pixels`, or a pair of them."""
        return self.in_batches(kind, partial(self.infer, work), items, pixels)

    def infer(self, work: Work[Item, Result], batch: Sequence[Item]) -> list[Result]:
        """One batch, in inference mode: at once, or an item to each core."""
        work = torch.inference_mode()(work)
        if self.parallel:
            return list(self._on_each_core(lambda item: work([item])[0], batch))
        return work(batch) if batch else []

    def in_batches(self, kind: str, step: Work[Item, Result], items: Sequence[Item], pixels: int) -> list[Result]:
        """`step` runs on this thread. Out of memory, the batches of this `kind` are halved from then on."""
        results: list[Result] = []
        largest = len(items) if self.parallel else self._largest
        if items and self.device.type != "cpu":  # A Mac swaps before it reports a lack.
            item_bytes = self._bytes_a_pixel * max(pixels, _LEAST_PIXELS)
            largest = min(largest, max(int(_USED_SHARE * free_memory(self.device) / item_bytes), 1))
        while batch := items[len(results) : len(results) + min(self._limits.get(kind, largest), largest)]:
            try:
                results += step(batch)
            except RuntimeError as error:
                if not _is_out_of_memory(error):
                    raise
                if len(batch) == 1:
                    raise ModelError(
                        f"{self.device} has too little free memory for a single frame. "
                        "Free some, lower --working-size, or use --device cpu. What is done is kept."
                    ) from error
                self._limits[kind] = len(batch) // 2
                torch.cuda.empty_cache()  # cuBLAS and cuSOLVER can't take from what torch holds in reserve.
        return results

    def _on_each_core(self, work: Callable[..., Result], *columns: Iterable[Any]) -> Iterator[Result]:
        if cv2.getNumThreads() > 1:  # It has one count for the whole process, which `mqc.api` puts back.
            cv2.setNumThreads(1)
        return self.threads.map(work, *columns)


def _is_out_of_memory(error: RuntimeError) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or is_lack_of_memory(str(error))


def _use_one_core() -> None:
    """The pool's threads keep the cores busy, and threads within a call would only get in their way."""
    with _setting_threads:
        default = torch.get_num_threads()
        torch.set_num_threads(1)
        # That also set the count with which the caller's own new threads start. Another thread puts it back.
        other = threading.Thread(target=torch.set_num_threads, args=(default,))
        other.start()
        other.join()
