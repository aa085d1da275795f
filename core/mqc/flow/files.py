"""Flow files that other programs wrote: Middlebury's .flo, and KITTI's 16-bit PNG."""

import struct
from pathlib import Path

import numpy as np

from mqc.errors import FootageError
from mqc.imaging.arrays import Flow, Mask
from mqc.imaging.geometry import Size
from mqc.imaging.picture_files import check_size, read_unchanged

FLOW_SUFFIXES = frozenset({".flo", ".png"})
_HEADER = struct.Struct("<4sii")
_UNKNOWN = 1e8


def flo_bytes(flow: Flow) -> bytes:
    return _HEADER.pack(b"PIEH", *Size.of(flow)) + flow.astype("<f4").tobytes()


def read_flow(path: Path) -> Flow:
    """Unknown vectors take the median of the rest, so that they don't stand out as an object."""
    flow = read_sparse_flow(path)
    if (unknown := np.isnan(flow[..., 0])).any():
        flow[unknown] = np.median(flow[~unknown], axis=0)
    return flow


def read_sparse_flow(path: Path) -> Flow:
    """Unknown vectors are NaN."""
    flow, known = _read_flo(path) if path.suffix.lower() == ".flo" else _read_kitti(path)
    flow[~known] = np.nan
    return flow


def _read_flo(path: Path) -> tuple[Flow, Mask]:
    try:
        with path.open("rb") as file:
            tag, width, height = _HEADER.unpack(file.read(_HEADER.size).ljust(_HEADER.size, b"\0"))
            if tag != b"PIEH" or min(width, height) < 1:
                raise FootageError(f"{path} isn't a .flo file.")
            check_size(Size(width, height), path)
            values = np.fromfile(file, "<f4", 2 * width * height)
    except OSError as error:
        raise FootageError(f"Can't read {path}: {error.strerror}.") from error
    if values.size < 2 * width * height:
        raise FootageError(f"{path} is cut short.")
    flow = values.reshape(height, width, 2).astype(np.float32)
    known = np.asarray((np.abs(flow) < _UNKNOWN).all(2))
    if not known.any():
        raise FootageError(f"{path} holds no flow: all its vectors are NaN, infinite or marked as unknown.")
    return flow, known


def _read_kitti(path: Path) -> tuple[Flow, Mask]:
    image = read_unchanged(path)
    if image.dtype != np.uint16 or image.shape[2:] != (3,):
        raise FootageError(f"{path} isn't a KITTI flow, which has three 16-bit channels. A colored picture won't do.")
    if not image[..., 0].any():
        raise FootageError(f"{path} holds no flow: its valid flag, in the blue channel, is 0 everywhere.")
    if image[..., 2].max() <= 1:
        raise FootageError(
            f"{path} seems to have its channels in reverse order. KITTI has u in red, v in green and the valid flag "
            "in blue, and OpenCV's imwrite takes blue first."
        )
    return np.asarray(image[..., :0:-1] / 64 - 512, np.float32), image[..., 0] > 0
