"""What videos and frame folders both offer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from mqc.arrays import Picture
from mqc.geometry import Size

THUMBNAIL = Size(128, 72)


@dataclass(frozen=True, kw_only=True)
class ScannedFrame:
    number: int
    size: Size
    checksum: int
    thumbnail: Picture
    picture: Callable[[], Picture]
    """Converting a video's frame costs more than decoding it, so it waits to be asked."""


@dataclass
class VideoIndex:
    timestamps: list[int | None] = field(default_factory=list)
    checksums: list[int] = field(default_factory=list)
    keyframes: list[int] = field(default_factory=list)


class Reader(Protocol):
    """Any thread may `read`, once the scan is over."""

    @property
    def declared_count(self) -> int:
        """A guess, for estimates: videos' headers lie."""

    @property
    def rate(self) -> float: ...

    @property
    def stems(self) -> list[str] | None:
        """The frames' own names, if they have any."""

    @property
    def index(self) -> VideoIndex | None:
        """What a video's scan found, so that it can seek."""

    def stamp(self) -> str:
        """Differs when the footage may have changed."""

    def scan(self, start: int, stop: int | None) -> Iterator[ScannedFrame]:
        """Every frame in order. It raises FootageError at the first that can't be read."""

    def read(self, number: int) -> Picture: ...

    def close(self) -> None: ...
