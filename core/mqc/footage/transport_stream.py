"""Telling a join of two MPEG transport streams from lost data. FFmpeg marks both alike, as the packet counter jumps."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from av import Packet, VideoStream

_SYNC = 0x47
# Blu-ray and AVCHD files put four bytes before each packet.
_PACKET_SIZES = (188, 192)
_SEARCHED_PACKETS = 5000
# FFmpeg's parser puts the mark up to two frames before the jump.
_MARK_LEAD = 2


def with_damage(packets: Iterator["Packet[VideoStream]"], path: Path) -> Iterator[tuple["Packet[VideoStream]", bool]]:
    """Each of one track's packets, and whether data is missing from it."""
    for packet in packets:
        near = list(chain([packet], islice(packets, _MARK_LEAD if packet.is_corrupt else 0)))
        joined = packet.is_corrupt and any(each.is_keyframe and _counter_jumps(path, each.pos) for each in near)
        yield from ((each, each.is_corrupt and not joined) for each in near)


def _counter_jumps(path: Path, position: int | None) -> bool:
    """Whether the jump is exactly at `position`, where a frame starts. Lost data ends anywhere."""
    if position is None:
        return False
    with path.open("rb") as file:
        for size in _PACKET_SIZES:
            before = min(position // size, _SEARCHED_PACKETS)
            file.seek(position - before * size)
            data = file.read((before + 1) * size)
            first, *earlier = (data[start : start + 4] for start in range(size - 188, len(data) - 3, size)[::-1])
            if all(header[0] == _SYNC for header in (first, *earlier[:2])):
                same_track = (header for header in earlier if _track(header) == _track(first))
                return any((first[3] - header[3]) % 16 != 1 for header in islice(same_track, 1))
    return False


def _track(header: bytes) -> int:
    return int.from_bytes(header[1:3]) & 0x1FFF
