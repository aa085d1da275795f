"""An estimate of long work, shown before it starts."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Cost:
    frames: int
    seconds: float
    size: int
    free: int

    @property
    def fits(self) -> bool:
        return self.size <= self.free

    def __str__(self) -> str:
        room = f"{_bytes(self.size)} ({_bytes(self.free)} free)"
        return f"{self.frames:,} frames: about {duration_text(self.seconds)} and {room}."


def duration_text(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def _bytes(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{max(1, round(count / 1e6))} MB"
