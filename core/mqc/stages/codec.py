"""Flows and maps as compact bytes."""

import cv2
import numpy as np

from mqc.cache.series import Stored
from mqc.imaging.arrays import Flow
from mqc.imaging.flow_field import magnitude
from mqc.imaging.picture_files import decode_image, encode_image

# Steps between zero and the field's largest magnitude: far finer than a flow picture can show.
_STEPS = 2048


def pack_flow(flow: Flow) -> Stored:
    """The largest magnitude, and a 16-bit PNG with u above v."""
    peak = float(magnitude(flow).max())
    planes = np.rint(np.vstack([flow[..., 0], flow[..., 1]]) * (_STEPS / (peak or 1))) + _STEPS
    return Stored(peak, encode_image(planes.astype(np.uint16), ".png"))


def unpack_flow(peak: float, data: bytes) -> Flow:
    flow = np.asarray(cv2.merge(np.vsplit(decode_image(data), 2)), np.float32)
    flow -= _STEPS
    flow *= np.float32(peak / _STEPS)
    return flow
