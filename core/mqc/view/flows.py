"""Flows as the window shows them."""

from dataclasses import dataclass
from enum import StrEnum

from mqc.imaging.arrays import Flow, Map, Picture
from mqc.imaging.flow_field import scaled
from mqc.imaging.flow_picture import flow_picture, full_speed, least_scale
from mqc.imaging.geometry import Box, Size, resize
from mqc.project.sequence import OpenSequence

_LARGEST_AREA = 854 * 480


class ScaleMode(StrEnum):
    FRAME = "by frame"
    CLIP = "by clip"
    FIXED = "fixed"


@dataclass(frozen=True, kw_only=True)
class ColorScale:
    mode: ScaleMode = ScaleMode.FRAME
    fixed: float = 10
    """Source pixels a frame."""
    clip_peak: float = 0
    without_camera: bool = False
    """Motion is shown against the camera's."""


@dataclass(frozen=True, kw_only=True)
class FlowView:
    offset: int
    velocity: Flow
    """In source pixels a frame, on the estimator's grid."""
    scale: float
    """The speed that has full color."""
    picture: Picture
    motion_map: Map


def load_flow(sequence: OpenSequence, frame: int, offset: int, scale: ColorScale) -> FlowView | None:
    """Unrepaired."""
    flow, motion_map = sequence.results.flows.flow(frame, offset), sequence.results.motion.map(frame, offset)
    if flow is None or motion_map is None:
        return None
    return flow_view(flow, motion_map, offset, sequence.clip.survey.crop, scale)


def flow_view(flow: Flow, motion_map: Map, offset: int, crop: Box, scale: ColorScale) -> FlowView:
    grid = Size.of(flow)
    to_source = crop.width / grid.width
    if scale.without_camera:
        from mqc.flow.camera import camera_flow  # Late, so that a window can be up before torch is.

        flow = flow - camera_flow(flow)
    velocity = scaled(flow, *(each / (offset or 1) for each in (to_source, crop.height / grid.height)))
    least = least_scale(crop.size)
    full = {
        ScaleMode.FRAME: max(full_speed(velocity), least / abs(offset or 1)),
        ScaleMode.CLIP: max(scale.clip_peak * to_source, least),
        ScaleMode.FIXED: scale.fixed,
    }[scale.mode]
    picture = flow_picture(resize(velocity, grid.with_area(min(grid.area, _LARGEST_AREA))), full)
    return FlowView(offset=offset, velocity=velocity, scale=full, picture=picture, motion_map=motion_map)
