"""How work is cut up for a device: large batches on a GPU, and one item to each core on a CPU."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import cv2
import torch

from mqc.errors import ModelError
from mqc.threads import thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")

_GPU_FRAMES = 48
_GPU_BATCH = 384
_HEAVY_CPU_BATCH = 2
_HEAVY_GPU_BATCH = 16


class BatchRunner:
    """One thread may call it. On a CPU a result doesn't depend on its batch, or on the number of cores."""

    def __init__(self, device: torch.device, *, light: bool = True) -> None:
        """Only the default models are `light`. Others may be large, or keep state, and get small batches in turn."""
        self.device = device
        threads, on_cpu = thread_count(), device.type == "cpu"
        self.parallel = on_cpu and light
        self.frames_a_step = (
            (2 * threads if self.parallel else _HEAVY_CPU_BATCH)
            if on_cpu
            else _GPU_FRAMES
            if light
            else _HEAVY_GPU_BATCH
        )
        self._largest = _HEAVY_CPU_BATCH if on_cpu else _GPU_BATCH if light else _HEAVY_GPU_BATCH
        self._limits: dict[str, int] = {}
        self.helpers = ThreadPoolExecutor(threads, initializer=_use_one_core if self.parallel else None)
        """For decoding and encoding, and on a CPU for the models too."""

    def each(self, work: Callable[..., Result], *columns: Iterable[Any]) -> list[Result]:
        """As `map`, for items that can't share a batch. Gradients are left on."""
        try:
            return list((self.helpers.map if self.parallel else map)(work, *columns))
        except torch.OutOfMemoryError as error:
            raise ModelError(f"{self.device} has too little free memory. Free some, or use --device cpu.") from error

    def run(self, kind: str, work: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item]) -> list[Result]:
        """`work` gives one result for each item. Out of memory, the batches of this `kind` are halved from then on."""
        work = torch.inference_mode()(work)
        if self.parallel:
            return list(self.helpers.map(lambda item: work([item])[0], items))
        results: list[Result] = []
        while batch := items[len(results) : len(results) + self._limits.get(kind, self._largest)]:
            try:
                results += work(batch)
            except RuntimeError as error:
                # MPS has no error type of its own for this.
                if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
                    raise
                if len(batch) == 1:
                    raise ModelError(
                        f"{self.device} has too little free memory for a single frame. "
                        "Free some, lower --working-size, or use --device cpu. What is done is kept."
                    ) from error
                self._limits[kind] = len(batch) // 2
        return results


def _use_one_core() -> None:
    """The helpers keep the cores busy, and threads within a call would only get in their way."""
    torch.get_num_threads()  # A thread's first call sets its count, and would undo ours.
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
