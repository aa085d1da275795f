"""Writing pictures as an MP4 file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import accumulate, pairwise
from pathlib import Path

from mqc.errors import ExportError
from mqc.files import PARTIAL, move
from mqc.imaging.arrays import Picture
from mqc.imaging.geometry import Size

_BT709 = 1
"""As the matrix, the primaries and the transfer, in ITU-T H.273."""
_LIMITED_RANGE = 1
_TICK = Fraction(1, 120_000)
"""The usual rates' frames, NTSC's too, last a whole number of these."""


@contextmanager
def video_file(
    path: Path, size: Size, times: Sequence[float], pixel_aspect: float
) -> Iterator[Callable[[Picture], None]]:
    """`size` has even sides, and `times` are as `Clip.times` gives them. `path` is replaced only by a whole video."""
    import av  # Late, so that folders of frames need no PyAV.

    ticks = list(accumulate((round(time / _TICK) for time in times), lambda last, tick: max(tick, last + 1)))
    durations = {start: end - start for start, end in pairwise(ticks)}
    starts = iter(durations)
    rate = Fraction(len(durations) / times[-1]).limit_denominator(1001)
    partial = path.with_name(path.name + PARTIAL)
    try:
        with av.open(f"file:{partial}", "w", "mp4") as container:
            # With B-frames, the file's length would follow the order of decoding, and be wrong at a varying rate.
            stream = container.add_stream("h264", rate, {"crf": "18", "preset": "veryfast", "bf": "0"})
            codec = stream.cctx
            codec.width, codec.height = size
            codec.sample_aspect_ratio = Fraction(pixel_aspect).limit_denominator(1000)
            codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
            codec.color_range = _LIMITED_RANGE
            codec.time_base = _TICK

            def encode(frame: av.VideoFrame | None) -> None:
                for packet in stream.encode(frame):
                    packet.duration = durations[packet.pts or 0]
                    container.mux(packet)

            def add_picture(picture: Picture) -> None:
                # Left to the encoder, the conversion would use BT.601 whatever the tags say.
                frame = av.VideoFrame.from_ndarray(picture, "rgb24").reformat(
                    format="yuv420p", dst_colorspace="ITU709", dst_color_range=_LIMITED_RANGE
                )
                frame.pts, frame.time_base = next(starts), _TICK
                encode(frame)

            try:
                yield add_picture
            except BaseException:
                # Closing writes the index. On a full disk, that error would replace the cancel or the failure.
                with suppress(av.FFmpegError, OSError):
                    container.close()
                raise
            encode(None)
        move(partial, path)
    except (av.FFmpegError, OSError) as error:
        raise ExportError(f"Can't write {path}: {error.strerror}.") from error
    finally:
        partial.unlink(missing_ok=True)
