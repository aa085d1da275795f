"""Where a sequence's frames and masks are, and which of them to use."""

from dataclasses import dataclass
from pathlib import Path

from mqc.arguments import store_plainly
from mqc.errors import FootageError

MAX_FRAMES = 1_000_000
SPLITS = TRAIN, VAL, TEST = "train", "val", "test"
"""Those that a person can put a sequence in. A data set's lists may name others."""


@dataclass(frozen=True, kw_only=True)
class Source:
    name: str
    path: Path
    """A video, or a folder of frames."""
    masks: Path | None = None
    masks_given: bool = False
    """Whether the user named the masks, which then outrank any that are found."""
    dataset: str | None = None
    """The name of the data set's folder, or `DAVIS` or `SegTrack` for those layouts."""
    split: str | None = None
    reference_maps: Path | None = None
    """A folder of the user's own saliency maps."""
    flows: Path | None = None
    """A folder of the user's own adjacent flows."""


@dataclass(frozen=True, kw_only=True)
class Selection:
    """A range of source frames, numbered from 0; `stop` is left out, as in Python."""

    start: int = 0
    stop: int | None = None
    stride: int = 1

    def __post_init__(self) -> None:
        store_plainly(self)
        if self.start < 0 or self.stride < 1:
            raise FootageError(f"The start ({self.start}) must be 0 or more and the stride ({self.stride}) 1 or more.")
        if self.stop is not None and self.stop <= self.start:
            raise FootageError(f"The stop ({self.stop}) must come after the start ({self.start}).")

    def of(self, count: int) -> range:
        return range(count)[self.start : self.stop : self.stride]
