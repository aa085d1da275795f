"""From a decoded video frame to an upright RGB picture."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from av import VideoFrame
from av.video.reformatter import Colorspace, VideoReformatter
from numpy.typing import NDArray

from mqc.footage.hdr import HLG, PQ, tone_map
from mqc.footage.reader import THUMBNAIL
from mqc.imaging.arrays import Picture
from mqc.imaging.geometry import Size, resize
from mqc.imaging.picture_files import as_rgb
from mqc.imaging.stretch import Stretch

_UNTAGGED = 2
"""The matrix coefficients' "unspecified", in ITU-T H.273."""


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

    def __init__(self, orientation: Orientation, stretch: Stretch | None = None) -> None:
        self.orientation = orientation
        self._stretch = stretch
        self._full, self._small = VideoReformatter(), VideoReformatter()

    def samples(self, frame: VideoFrame) -> NDArray[Any]:
        """Gray or RGB as stored, in 16 bits or floats."""
        integers, floats = ("gray16le", "grayf32le") if _is_gray(frame) else ("rgb48le", "gbrpf32le")
        return _converted(self._full, frame, format=floats if frame.format.components[0].bits > 16 else integers)

    def picture(self, frame: VideoFrame) -> Picture:
        if self._stretch:
            return self.orientation.apply(as_rgb(self._stretch.apply(self.samples(frame))))
        hdr = _is_hdr(frame)
        pixels = _converted(self._full, frame, format="rgb48le" if hdr else "rgb24")
        picture = tone_map(np.asarray(pixels, np.uint16), frame.color_trc) if hdr else np.asarray(pixels, np.uint8)
        return self.orientation.apply(picture)

    def thumbnail(self, frame: VideoFrame) -> Picture:
        if self._stretch:
            return resize(self.picture(frame), THUMBNAIL)
        width, height = self.orientation.size(THUMBNAIL)
        small = _converted(self._small, frame, width=width, height=height, format="rgb24", interpolation="AREA")
        return self.orientation.apply(np.asarray(small, np.uint8))


def _converted(scaler: VideoReformatter, frame: VideoFrame, **target: Any) -> NDArray[Any]:
    matrix = Colorspace.ITU709 if is_untagged_hd(frame) else None
    return scaler.reformat(
        frame, src_colorspace=matrix, src_color_range=frame.color_range, threads=1, **target
    ).to_ndarray()


def is_untagged_hd(frame: VideoFrame) -> bool:
    """Players take such video for BT.709, where FFmpeg's scaler takes it for BT.601."""
    shorter, longer = sorted((frame.width, frame.height))
    has_matrix = not (_is_gray(frame) or frame.format.is_rgb or _is_hdr(frame))
    return has_matrix and frame.colorspace == _UNTAGGED and (longer >= 1280 or shorter > 576)


def may_need_stretch(frame: VideoFrame) -> bool:
    """Video for viewing has up to 12 bits, or 10 in gray. Deeper formats hold an instrument's readings."""
    return frame.format.components[0].bits > (10 if _is_gray(frame) else 12) and not _is_hdr(frame)


def _is_gray(frame: VideoFrame) -> bool:
    return len(frame.format.components) < 3


def _is_hdr(frame: VideoFrame) -> bool:
    return frame.color_trc in (PQ, HLG)


def checksum(frame: VideoFrame) -> int:
    """Of the decoder's own output, without the rows' padding, which holds whatever was in memory."""
    layout = frame.format
    sample_bits = (layout.components[0].bits + 7) // 8 * 8 if layout.is_planar else layout.padded_bits_per_pixel
    value = 0
    for plane in frame.planes[:1] if layout.has_palette else frame.planes:
        rows = np.frombuffer(plane, np.uint8).reshape(plane.height, -1)  # type: ignore[call-overload]
        value = zlib.crc32(rows[:, : plane.width * sample_bits // 8].tobytes(), value)
    return value
