"""DINOv2's features of whole frames, kept from the analysis until the frames are segmented."""

import io
from contextlib import suppress
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from mqc.cache.series import Series
from mqc.files import free_bytes
from mqc.keys import digest

Features = NDArray[np.float16]
"""(h, w, C)."""

_MOST_FRAMES = 1500
"""Of a whole project. Each takes a megabyte."""
_SPARE_BYTES = 10e9


class KeptFeatures:
    """Any thread may use them. They only save time, so one that can't be written or read is passed over."""

    def __init__(self, color_maps: Series) -> None:
        self._maps, self._folder = color_maps, color_maps.store.cache.path.with_name("features")

    def room(self) -> int:
        """For how many more frames."""
        held = sum(1 for _ in self._folder.glob("*"))
        return max(_MOST_FRAMES - held, 0) if free_bytes(self._folder) > _SPARE_BYTES else 0

    def put(self, frame: int, features: Features) -> None:
        with suppress(OSError):
            self._folder.mkdir(exist_ok=True)
            np.savez(self._folder / self._name(frame), features)  # A zip file has a checksum.

    def get(self, frame: int) -> Features | None:
        with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile):
            content = (self._folder / self._name(frame)).read_bytes()
            return np.asarray(np.load(io.BytesIO(content))["arr_0"], np.float16)
        return None

    def drop(self, frames: range) -> None:
        for frame in frames:
            with suppress(OSError):
                (self._folder / self._name(frame)).unlink()

    def _name(self, frame: int) -> str:
        return f"{digest(self._maps.address((frame, 0)))}.npz"
