"""The part of a flow that the camera's motion explains, for looking at. The motion network has its own, in torch."""

import cv2
import numpy as np

from mqc.imaging.arrays import Flow

_SAMPLES_ACROSS = 48


def camera_flow(flow: Flow) -> Flow:
    """That of the homography that fits most of the picture."""
    height, width = flow.shape[:2]
    places = np.dstack(np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)))
    step = max(min(width, height) // _SAMPLES_ACROSS, 1)
    starts, shifts = (each[::step, ::step].reshape(-1, 2) for each in (places, flow))
    homography = cv2.findHomography(starts, starts + shifts, cv2.LMEDS)[0]
    if homography is None:
        return np.broadcast_to(np.median(shifts, axis=0), flow.shape)
    return np.asarray(cv2.perspectiveTransform(places, homography) - places, np.float32)
