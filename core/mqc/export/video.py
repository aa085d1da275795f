"""Writing pictures as an MP4 file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

from mqc.arrays import Picture
from mqc.errors import ExportError
from mqc.files import PARTIAL
from mqc.geometry import Size


@contextmanager
def video_file(path: Path, size: Size, rate: float) -> Iterator[Callable[[Picture], None]]:
    """`size` has even sides. `path` is replaced only by a whole video."""
    import av  # Late, so that folders of frames need no PyAV.

    partial = path.with_name(path.name + PARTIAL)
    try:
        with av.open(f"file:{partial}", "w", "mp4") as container:
            stream = container.add_stream(
                "h264", Fraction(rate).limit_denominator(1001), {"crf": "18", "preset": "veryfast"}
            )
            stream.width, stream.height = size
            yield lambda picture: container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
            container.mux(stream.encode(None))
        partial.replace(path)
    except (av.FFmpegError, OSError) as error:
        raise ExportError(f"Can't write {path}: {error.strerror}.") from error
    finally:
        partial.unlink(missing_ok=True)
