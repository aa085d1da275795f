"""Choosing a video file's main track."""

from collections import Counter
from contextlib import suppress
from itertools import islice

import av
from av import VideoStream
from av.container import InputContainer

# Tracks are interleaved by time, so the start of a file shows how they compare.
_PACKETS_COUNTED = 5000
_ABOUT_EQUAL = 0.9


def video_tracks(container: InputContainer) -> list[VideoStream]:
    """Without the covers that are marked as such."""
    return [track for track in container.streams.video if not track.disposition & av.stream.Disposition.attached_pic]


def main_track(container: InputContainer) -> VideoStream:
    """The moving track with the most pixels, or the first of equal ones. It reads packets from `container`."""
    tracks = video_tracks(container)
    counts = Counter[int]()
    with suppress(av.FFmpegError):  # The scan names the damage.
        counts.update(
            packet.stream_index for packet in islice(container.demux(*tracks), _PACKETS_COUNTED) if packet.size
        )
    moving = [track for track in tracks if counts[track.index] > 1 and track.cctx is not None]
    pixels = [track.cctx.width * track.cctx.height * counts[track.index] for track in moving]
    largest = (track for track, own in zip(moving, pixels, strict=True) if own >= _ABOUT_EQUAL * max(pixels))
    return next(largest, tracks[0])
