"""What videos, frame folders and multi-page TIFFs all offer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Protocol, TypedDict

from mqc.imaging.arrays import Picture
from mqc.imaging.geometry import Size
from mqc.imaging.stretch import Stretch
from mqc.progress import Report

THUMBNAIL = Size(128, 72)
SURVEY_RULES = 3
"""Part of every stamp. Raise it when the same footage would give another survey, so that stored ones are retaken."""


class Decoding(TypedDict, total=False):
    """Where pictures depend on more than their checksums tell: how they differ from the decoder's default."""

    stretch: list[float]
    matrix: str
    deinterlace: str


def stretch_of(decoding: Decoding | None) -> Stretch | None:
    return Stretch(*decoding["stretch"]) if decoding and "stretch" in decoding else None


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
    """Gives a source's pictures by number. Any thread may `read`, once the scan is over."""

    @property
    def declared_count(self) -> int:
        """A guess, for estimates: videos' headers lie."""

    @property
    def rate(self) -> float: ...

    @property
    def pixel_aspect(self) -> float:
        """An upright pixel's width over its height, once the scan is over."""

    @property
    def stems(self) -> list[str] | None:
        """The frames' own names, if they have any."""

    @property
    def index(self) -> VideoIndex | None:
        """What a video's scan found, so that it can seek."""

    def times(self, numbers: range) -> list[float]:
        """When each frame is shown, in seconds from any start. Past the last frame, they go on at its pace."""

    def stamp(self) -> str:
        """Differs when the footage may have changed."""

    def choose_decoding(self, report: Report) -> Decoding | None:
        """For later scans and reads. It looks at all the footage, so that another range gives the same pictures."""

    def scan(self, start: int, stop: int | None) -> Iterator[ScannedFrame]:
        """Every frame in order. It raises FootageError at the first that can't be read."""

    def read(self, number: int) -> Picture: ...

    def close(self) -> None: ...
