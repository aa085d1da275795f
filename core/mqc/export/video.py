"""Writing pictures as an MP4 file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path

from mqc.errors import ExportError
from mqc.files import PARTIAL
from mqc.imaging.arrays import Picture
from mqc.imaging.geometry import Size

_BT709 = 1
"""As the matrix, the primaries and the transfer, in ITU-T H.273."""
_LIMITED_RANGE = 1


@contextmanager
def video_file(path: Path, size: Size, rate: float, pixel_aspect: float) -> Iterator[Callable[[Picture], None]]:
    """`size` has even sides. `path` is replaced only by a whole video."""
    import av  # Late, so that folders of frames need no PyAV.

    partial = path.with_name(path.name + PARTIAL)
    try:
        with av.open(f"file:{partial}", "w", "mp4") as container:
            stream = container.add_stream(
                "h264", Fraction(rate).limit_denominator(1001), {"crf": "18", "preset": "veryfast"}
            )
            stream.width, stream.height = size
            codec = stream.codec_context
            codec.sample_aspect_ratio = Fraction(pixel_aspect).limit_denominator(1000)
            codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
            codec.color_range = _LIMITED_RANGE

            def add_picture(picture: Picture) -> None:
                # Left to the encoder, the conversion would use BT.601 whatever the tags say.
                frame = av.VideoFrame.from_ndarray(picture, "rgb24").reformat(
                    format="yuv420p", dst_colorspace="ITU709", dst_color_range=_LIMITED_RANGE
                )
                container.mux(stream.encode(frame))

            try:
                yield add_picture
            except BaseException:
                # Closing writes the index. On a full disk, that error would replace the cancel or the failure.
                with suppress(av.FFmpegError, OSError):
                    container.close()
                raise
            container.mux(stream.encode(None))
        partial.replace(path)
    except (av.FFmpegError, OSError) as error:
        raise ExportError(f"Can't write {path}: {error.strerror}.") from error
    finally:
        partial.unlink(missing_ok=True)
