"""Training samples that are costly to make, kept on disk so that a stopped run goes on."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mqc.errors import ModelError
from mqc.files import free_bytes
from mqc.progress import Progress, Report, batches

Samples = dict[str, NDArray[Any]]
_CHUNK = 8


def cached_samples(
    folder: Path,
    *,
    count: int,
    fields: Mapping[str, np.dtype[Any]],
    make: Callable[[Sequence[int]], Samples],
    stage: str,
    report: Report,
) -> Samples:
    """Memory-mapped arrays of `count` samples. `make` computes the samples with the given indices."""
    folder.mkdir(parents=True, exist_ok=True)
    counter = folder / "done"
    done = counter.stat().st_size if counter.exists() else 0
    needed = (count - done) * sum(field.itemsize for field in fields.values())
    # A memory map on a full disk kills the process with no message.
    if needed > (free := free_bytes(folder)):
        raise ModelError(f"Training needs {needed / 1e9:.1f} GB in {folder}, which has {free / 1e9:.1f} GB free.")
    samples: Samples = {
        name: np.memmap(folder / name, field.base, "r+" if done else "w+", shape=(count, *field.shape))
        for name, field in fields.items()
    }
    for chunk in batches(range(done, count), _CHUNK):
        report(Progress(stage, chunk[0], count))
        for name, values in make(chunk).items():
            samples[name][chunk[0] : chunk[-1] + 1] = values
        with counter.open("ab") as file:  # One byte a sample: an append can't lose the earlier count.
            file.write(bytes(len(chunk)))
    report(Progress(stage, count, count))
    return samples
