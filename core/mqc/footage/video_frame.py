"""From a decoded video frame to an upright RGB picture."""

import zlib
from dataclasses import dataclass

import numpy as np
from av import VideoFrame
from av.video.reformatter import VideoReformatter

from mqc.arrays import Picture
from mqc.footage.hdr import HLG, PQ, tone_map
from mqc.footage.reader import THUMBNAIL
from mqc.geometry import Size


@dataclass(frozen=True)
class Orientation:
    transposed: bool = False
    step_x: int = 1
    step_y: int = 1

    @classmethod
    def of(cls, frame: VideoFrame) -> "Orientation":
        """From the display matrix, since PyAV's `rotation` can't express a mirror."""
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        transposed = abs(b) > abs(a)
        along_x, along_y = (c, b) if transposed else (a, d)
        return cls(transposed, -1 if along_x < 0 else 1, -1 if along_y < 0 else 1)

    def size(self, stored: Size) -> Size:
        return Size(stored.height, stored.width) if self.transposed else stored

    def apply(self, picture: Picture) -> Picture:
        turned = picture.swapaxes(0, 1) if self.transposed else picture
        return np.ascontiguousarray(turned[:: self.step_y, :: self.step_x])


class Converter:
    """Keeps FFmpeg's scalers between frames."""

    def __init__(self, orientation: Orientation) -> None:
        self.orientation = orientation
        self._full, self._small = VideoReformatter(), VideoReformatter()

    def picture(self, frame: VideoFrame) -> Picture:
        hdr = frame.color_trc in (PQ, HLG)
        pixels = self._full.reformat(
            frame, format="rgb48le" if hdr else "rgb24", src_color_range=frame.color_range, threads=1
        ).to_ndarray()
        picture = tone_map(np.asarray(pixels, np.uint16), frame.color_trc) if hdr else np.asarray(pixels, np.uint8)
        return self.orientation.apply(picture)

    def thumbnail(self, frame: VideoFrame) -> Picture:
        width, height = self.orientation.size(THUMBNAIL)
        small = self._small.reformat(
            frame, width, height, "rgb24", interpolation="AREA", src_color_range=frame.color_range, threads=1
        )
        return self.orientation.apply(np.asarray(small.to_ndarray(), np.uint8))


def checksum(frame: VideoFrame) -> int:
    """Of the decoder's own output, without the rows' padding, which holds whatever was in memory."""
    layout = frame.format
    sample_bits = (layout.components[0].bits + 7) // 8 * 8 if layout.is_planar else layout.padded_bits_per_pixel
    value = 0
    for plane in frame.planes[:1] if layout.has_palette else frame.planes:
        rows = np.frombuffer(plane, np.uint8).reshape(plane.height, -1)  # type: ignore[call-overload]
        value = zlib.crc32(rows[:, : plane.width * sample_bits // 8].tobytes(), value)
    return value
