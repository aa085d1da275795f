"""Long generated footage, and the memory that a command needs."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np

from mqc.demo.clip import demo_frames
from mqc.imaging.geometry import Size, resize


def demo_loop(size: Size, frames: int) -> Iterator[av.VideoFrame]:
    """The demo, forward and backward again and again, so that it has no cut."""
    pictures = (resize(picture, size) for picture, _ in demo_frames())
    once = [av.VideoFrame.from_ndarray(picture, "rgb24").reformat(format="yuv420p") for picture in pictures]
    return islice(cycle([*once, *once[-2:0:-1]]), frames)


def write_long_video(path: Path, size: Size, frames: int, *, keyframe_gap: int = 250, preset: str = "veryfast") -> Path:
    """H.264 at a variable rate that averages 30 frames a second. An existing file is used as it is."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        times = np.random.default_rng(0).integers(17, 51, frames).cumsum().tolist()
        options = {"preset": preset, "x264-params": f"keyint={keyframe_gap}:min-keyint={keyframe_gap}:scenecut=0"}
        with av.open(path.with_suffix(".partial"), "w", "mp4") as container:
            stream = container.add_stream("h264", 30, options)
            stream.cctx.width, stream.cctx.height = size
            stream.cctx.time_base = Fraction(1, 1000)
            for frame, milliseconds in zip(demo_loop(size, frames), times, strict=True):
                frame.pts, frame.time_base = milliseconds, Fraction(1, 1000)
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
        path.with_suffix(".partial").rename(path)
    return path


def measure_command(arguments: Sequence[object]) -> tuple[float, float]:
    """Seconds, and peak resident memory in GB, of `mqc` with these arguments."""
    start = time.perf_counter()
    process = subprocess.Popen([Path(sys.executable).with_name("mqc"), *map(str, arguments)], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"mqc {arguments} failed")
    return time.perf_counter() - start, gigabytes(usage.ru_maxrss)


def gigabytes(max_rss: int) -> float:
    return max_rss / 1e9 * (1 if sys.platform == "darwin" else 1024)
