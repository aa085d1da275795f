"""Noticing damage inside a JPEG file. libjpeg only warns of it, and OpenCV and Pillow then return a wrong picture."""

import re

import simplejpeg

SIGNATURE = b"\xff\xd8"

_END = b"\xff\xd9"
_LOST_DATA = re.compile("premature end|bad (huffman|arithmetic) code|instead of RST|inconsistent progression", re.I)
_LEFT_OVER = re.compile(r"(\d+) extraneous bytes before marker 0x(\w\w)")
# Many cameras leave a few spare bytes in a sound file.
_SPARE_BYTES = 16
_ZEROED = bytes(512)
_STANDARD_TABLE = bytes.fromhex("10 00 02 01 03 03 02 04 03 05 05 04 04 00 00 01 7d 01 02 03 00")
"""The start of the AC luminance Huffman table of ITU-T T.81, annex K, which most encoders use."""
_BASELINE_SCAN = re.compile(rb"\xff\xda\x00(?:\x08\x01.{2}|\x0c\x03.{6})\x00\x3f\x00", re.DOTALL)
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7]")


def is_damaged(data: bytes) -> bool:
    try:
        # At the smallest scale and in gray, little but the entropy decoding is done.
        simplejpeg.decode_jpeg(data, "GRAY", min_width=1, min_height=1, strict=True)
    except ValueError as warning:
        if left_over := _LEFT_OVER.search(str(warning)):
            count, marker = int(left_over[1]), bytes.fromhex("ff" + left_over[2])
            if count > _SPARE_BYTES and not (marker == _END and bytes(count) + _END in data):
                return True
        elif _LOST_DATA.search(str(warning)):
            return True
    return _has_zeroed_block(data)


def _has_zeroed_block(data: bytes) -> bool:
    """One in sixty decodes without a warning. Only with optimized tables does a sound scan hold a run of zeros."""
    table = data.rfind(_STANDARD_TABLE)
    scan = _BASELINE_SCAN.search(data, table) if table >= 0 else None
    end = scan and _MARKER.search(data, scan.end())
    return bool(scan and end and _ZEROED in data[scan.end() : end.start()].rstrip(b"\0"))
