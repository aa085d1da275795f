"""A video file. One sequential decode numbers its frames, and every later read is checked against it."""

import math
import os
import threading
from bisect import bisect_right
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import partial
from itertools import dropwhile, islice, pairwise
from pathlib import Path
from typing import cast

import av
from av import VideoFrame, VideoStream
from av.container import InputContainer
from av.format import Flags

from mqc.errors import FootageError
from mqc.footage.deinterlace import FILTER, deinterlaced
from mqc.footage.reader import SURVEY_RULES, Decoding, ScannedFrame, VideoIndex, stretch_of
from mqc.footage.tracks import main_track, video_tracks
from mqc.footage.transport_stream import with_damage
from mqc.footage.video_frame import Converter, Orientation, checksum, is_untagged_hd, may_need_stretch
from mqc.imaging.arrays import Picture
from mqc.imaging.geometry import Size
from mqc.imaging.picture_files import check_size
from mqc.imaging.stretch import WHOLE_16_BITS, stretch_for, value_range
from mqc.keys import digest, file_stamps
from mqc.progress import Progress, Report

# Decoders reorder at most 16 frames.
_REORDERING = 16
# Seconds by which an intact file's last packet may fall short of its declared end.
_END_SLACK = 0.25
_RECENT_PIXELS = 40_000_000
_MOST_RECENT = 32
# Frames wait on those that they refer to, so a few more threads than cores keep the cores busy.
_LEAST_THREADS = 6
_INTERLACING_SAMPLES = 5
# Seconds. In a format whose clock may jump, FFmpeg too takes a longer gap for a jump.
_CLOCK_JUMP = 10


class VideoReader:
    stems = None

    def __init__(self, path: Path, index: VideoIndex | None = None, decoding: Decoding | None = None) -> None:
        """Without the `index` of an earlier scan, `scan` must come before `read`."""
        self.path = path
        self.index = index or VideoIndex()
        self._stretch = stretch_of(decoding)
        self._deinterlaces = "deinterlace" in (decoding or {})
        self._container, self._stream = _open(path)
        self._track = self._stream.index
        self.rate = float(self._stream.guessed_rate or 24)
        self._stored_aspect = float(self._stream.sample_aspect_ratio or 1)
        self._tick = float(self._stream.time_base or 0)
        self._longest_gap = _CLOCK_JUMP if Flags.ts_discont in Flags(self._container.format.flags) else math.inf
        seconds = (self._container.duration or 0) / av.time_base
        self.declared_count = self._stream.frames or round(seconds * self.rate)
        self._converter: Converter | None = None
        self._frames: Iterator[VideoFrame] = iter(())
        self._next: int | None = None
        self._wanted: int | None = None
        self._recent: dict[int, VideoFrame] = {}
        self._last: int | None = None
        self._lock = threading.Lock()
        self._closed = False

    @property
    def pixel_aspect(self) -> float:
        turned = self._converter is not None and self._converter.orientation.transposed
        return 1 / self._stored_aspect if turned else self._stored_aspect

    def times(self, numbers: range) -> list[float]:
        """By the timestamps, or at the steady rate if they are missing, out of order or jump."""
        stamps = self.index.timestamps[numbers[0] : numbers[-1] + 1]
        known = [stamp * self._tick for stamp in stamps if stamp is not None]
        gaps = [later - earlier for earlier, later in pairwise(known)]
        if len(known) < len(stamps) or not gaps or min(gaps) <= 0 or max(gaps) > self._longest_gap:
            return [number / self.rate for number in numbers]
        beyond = [known[-1] + gaps[-1] * (count + 1) for count in range(numbers[-1] + 1 - numbers[0] - len(known))]
        return [*known, *beyond][:: numbers.step]

    def stamp(self) -> str:
        return digest(file_stamps([self.path]), av.library_versions["libavcodec"], SURVEY_RULES)

    def choose_decoding(self, report: Report) -> Decoding | None:
        self._rewind()
        decoding, ranges, converter = Decoding(), [], Converter(Orientation())
        with suppress(FootageError):  # The scan names the damage.
            for number, frame in enumerate(self._decode_intact()):
                if is_untagged_hd(frame):
                    decoding["matrix"] = "bt709"
                if not may_need_stretch(frame):
                    break
                report(Progress("Measuring levels", number, self.declared_count if number < self.declared_count else 0))
                ranges.append(value_range(converter.samples(frame)))
        if ranges and (stretch := stretch_for(ranges)) != WHOLE_16_BITS:
            decoding["stretch"] = list(stretch)
        self._deinterlaces = self._is_interlaced()
        if self._deinterlaces:
            decoding["deinterlace"] = FILTER
        self._stretch, self._converter = stretch_of(decoding), None
        return decoding or None

    def scan(self, start: int, stop: int | None) -> Iterator[ScannedFrame]:
        self._rewind()
        self._next, self._recent = None, {}
        index = self.index = VideoIndex()
        for number, frame in enumerate(islice(self._decode_intact(), stop)):
            index.timestamps.append(frame.pts)
            index.checksums.append(checksum(frame))
            if frame.key_frame:
                index.keyframes.append(number)
            converter = self._converter_for(frame)
            if number >= start:
                yield ScannedFrame(
                    number=number,
                    size=converter.orientation.size(Size(frame.width, frame.height)),
                    checksum=index.checksums[-1],
                    thumbnail=converter.thumbnail(frame),
                    picture=partial(converter.picture, frame),
                )

    def read(self, number: int) -> Picture:
        with self._lock:
            if self._closed:  # A read ahead may outlive its sequence.
                raise FootageError(f"{self.path} is closed.")
            return self._read(number)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._release()

    def _is_interlaced(self) -> bool:
        """By the flags of frames from all over the video, as a recording may begin with a progressive part."""
        self._rewind()
        self._wanted = None
        start, duration = self._container.start_time or 0, self._container.duration or 0
        with suppress(av.FFmpegError):  # A raw stream can't seek.
            for sample in range(_INTERLACING_SAMPLES if duration else 1):
                if sample:
                    self._container.seek(start + duration * sample // _INTERLACING_SAMPLES)
                if any(frame.interlaced_frame for frame in islice(self._decode(), 1)):
                    return True
        return False

    def _read(self, number: int) -> Picture:
        """Video decodes only forward, so a step back fetches the run of frames that later steps will want."""
        # Deinterlacing takes the frame before, since a range may end at this one. Only frame 0 takes the next.
        first = max(number - 1, 0) if self._deinterlaces else number
        last = first + self._deinterlaces
        if first not in self._recent or last not in self._recent:
            pixels = self._stream.cctx.width * self._stream.cctx.height
            capacity = min(max(_RECENT_PIXELS // max(pixels, 1), 2), _MOST_RECENT)
            steps_back = self._last is not None and 0 < self._last - number <= _REORDERING
            for wanted in range(max(last - capacity + 1, 0) if steps_back else first, last + 1):
                self._recent[wanted] = self._recent.pop(wanted) if wanted in self._recent else self._fetch(wanted)
                if len(self._recent) > capacity:
                    del self._recent[next(iter(self._recent))]
        self._last, frame = number, self._recent[number]
        converter = self._converter_for(frame)
        if self._deinterlaces:
            frame = deinterlaced((self._recent[first], self._recent[last]), number - first)
        return converter.picture(frame)

    def _release(self) -> None:
        self._frames = iter(())
        self._container.close()

    def _fetch(self, number: int) -> VideoFrame:
        position, self._next = self._next, None
        frame = None
        keyframes = bisect_right(self.index.keyframes, number)
        if position is not None and position <= number and bisect_right(self.index.keyframes, position) >= keyframes:
            frame = self._advance_to(number, position)
        # Some containers land after the keyframe that was asked for, so earlier ones get a turn.
        for keyframe in reversed(self.index.keyframes[max(0, keyframes - 3) : keyframes]):
            if frame is None and (timestamp := self.index.timestamps[keyframe]) is not None:
                with suppress(av.FFmpegError):
                    self._container.seek(timestamp, stream=self._stream)
                    self._frames = self._decode(timestamp)
                    frame = self._advance_to(number, keyframe)
        frame = frame or self._count_to(number)
        self._next = number + 1
        return frame

    def _advance_to(self, number: int, position: int) -> VideoFrame | None:
        timestamp = self._wanted = self.index.timestamps[number]
        # Without timestamps on its packets, decoding may have begun a whole keyframe early.
        keyframes = self.index.keyframes
        earliest = keyframes[max(0, bisect_right(keyframes, position) - 2)] if keyframes else 0
        for frame in islice(self._frames, number - min(earliest, position) + _REORDERING):
            if frame.pts == timestamp and checksum(frame) == self.index.checksums[number]:
                return frame
        return None

    def _count_to(self, number: int) -> VideoFrame:
        self._rewind()
        self._wanted = None
        self._frames = self._decode()
        frame = next(islice(self._frames, number, None), None)
        if frame is None or checksum(frame) != self.index.checksums[number]:
            raise FootageError(f"Frame {number} of {self.path} has changed since it was opened. Open it again.")
        return frame

    def _decode(self, start: int | None = None) -> Generator[VideoFrame]:
        """From the keyframe at `start`, which a seek may have landed before.

        Frames that come before the wanted one and that none needs are skipped.
        """

        def too_early(packet: "av.Packet[VideoStream]") -> bool:
            return not packet.is_keyframe or (start is not None and packet.pts is not None and packet.pts < start)

        with suppress(av.FFmpegError):
            for packet in dropwhile(too_early, self._container.demux(self._stream)):
                early = self._wanted is not None and packet.pts is not None and packet.pts < self._wanted
                self._stream.cctx.skip_frame = "NONREF" if early else "DEFAULT"
                with suppress(av.InvalidDataError):
                    yield from self._stream.decode(packet)

    def _decode_intact(self) -> Iterator[VideoFrame]:
        """From the start, stopping at the first damage: going on would shift every later frame's number."""
        reached = longest = 0.0

        def own_packets() -> Iterator["av.Packet[VideoStream]"]:
            nonlocal reached, longest
            for packet in self._container.demux():
                if packet.size and packet.time_base and (timestamp := packet.pts or packet.dts):
                    duration = float((packet.duration or 0) * packet.time_base)
                    reached = max(reached, float(timestamp * packet.time_base) + duration)
                    longest = max(longest, duration)
                if packet.stream_index == self._track and packet.size:
                    yield cast("av.Packet[VideoStream]", packet)

        started = False
        try:
            for packet, damaged in with_damage(own_packets(), self.path):
                # A recording may begin between keyframes, with packets that nothing can decode.
                started = started or packet.is_keyframe
                if not started:
                    continue
                if damaged:
                    raise self._damage()
                for frame in self._stream.decode(packet):
                    if frame.is_corrupt:
                        raise self._damage()
                    yield frame
            if reached + longest + _END_SLACK < (self._container.duration or 0) / av.time_base:
                raise self._damage()
            yield from self._stream.decode(None)
        except av.FFmpegError as error:
            raise self._damage() from error

    def _damage(self) -> FootageError:
        return FootageError(f"{self.path} is cut short or damaged at frame {len(self.index.checksums)}.")

    def _rewind(self) -> None:
        self._release()
        self._container, self._stream = _open(self.path, self._track)

    def _converter_for(self, frame: VideoFrame) -> Converter:
        if self._converter is None:
            self._converter = Converter(Orientation.of(frame), self._stretch)
        return self._converter


def _open(path: Path, track: int | None = None) -> tuple[InputContainer, VideoStream]:
    """`track` is a stream's index, by default the main track's."""
    try:
        # The prefix keeps a colon in a name from being read as a protocol.
        container = av.open(f"file:{path}")
    except av.InvalidDataError as error:
        raise FootageError(f"Can't read {path}: it is damaged, cut short, or not a video.") from error
    except av.FFmpegError as error:
        raise FootageError(f"Can't read {path}: {error.strerror}.") from error
    tracks = video_tracks(container)
    if track is None and len(tracks) > 1:
        with container:
            track = main_track(container).index
        return _open(path, track)
    try:
        stream = next((stream for stream in tracks if track in (None, stream.index)), None)
        if stream is None:
            raise FootageError(f"{path} has no video stream{', only sound' if container.streams.audio else ''}.")
        if stream.cctx is None:
            raise FootageError(f"Can't read {path}: FFmpeg has no decoder for its video.")
        check_size(Size(stream.cctx.width, stream.cctx.height), path)
    except FootageError:
        container.close()
        raise
    stream.cctx.thread_type = "AUTO"
    stream.cctx.thread_count = max(_LEAST_THREADS, min(os.cpu_count() or 1, 16))
    return container, stream
