"""The pictures of one frame and its candidates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import cv2
import numpy as np

from mqc.errors import FootageError
from mqc.imaging.arrays import Floats, Flow, Map, Picture
from mqc.imaging.flow_field import magnitude, resize_flow, warp
from mqc.imaging.flow_picture import flow_picture, least_scale
from mqc.imaging.geometry import Box, Size, resize
from mqc.imaging.picture_files import decode_image
from mqc.imaging.render import tinted
from mqc.pick.records import FrameReview
from mqc.project.sequence import OpenSequence
from mqc.view.objects import ObjectView, load_objects

_LARGEST_AREA = 1920 * 1080
_TILE_AREA = 427 * 240
_ERROR_GAIN = 4
_DIMMING = 4


class ScaleMode(StrEnum):
    FRAME = "by frame"
    CLIP = "by clip"
    FIXED = "fixed"


class FrameMode(StrEnum):
    FRAME = "frame"
    FLICKER = "flicker"
    WARP_ERROR = "warp error"
    COMPARE = "compare"


@dataclass(frozen=True, kw_only=True)
class ColorScale:
    mode: ScaleMode = ScaleMode.FRAME
    fixed: float = 10
    """Source pixels a frame."""
    clip_peak: float = 0


@dataclass(frozen=True, kw_only=True)
class FlowView:
    offset: int
    velocity: Flow
    """In source pixels a frame, on the estimator's grid."""
    scale: float
    """The speed that has full color."""
    picture: Picture
    motion_map: Map


@dataclass(frozen=True, kw_only=True)
class FrameView:
    """Pictures cover the whole frame; flows and maps cover `crop`."""

    frame: int
    offset: int
    caption: str
    size: Size
    crop: Box
    picture: Picture
    with_final_mask: Picture | None
    partner: Picture | None
    warp_error: Picture | None
    """Of `repaired` if there is one, or else of `shown`."""
    unrepaired_warp_error: Picture | None
    """For the wipe."""
    reference_map: Map | None
    shown: FlowView | None
    repaired: FlowView | None
    """`shown` after repair, on the same color scale."""
    lacks_repair: bool
    """`shown` is to be repaired, and isn't yet."""
    adjacent: FlowView | None
    compared: FlowView | None
    """The compared flow model's adjacent flow, on the same color scale as `shown`."""
    outlines: Mapping[str, Sequence[Floats]]
    """Closed lines of (x, y) in source pixels, for `reference`, `motion` and `mask`."""
    objects: Sequence[ObjectView]
    mask_error: str | None
    """Why the frame's mask can't be used."""


def load_flow(sequence: OpenSequence, frame: int, offset: int, scale: ColorScale) -> FlowView | None:
    views = _flow_views(_stored(sequence, frame, offset), offset, sequence.clip.survey.crop, scale)
    return views[0] if views else None


def load_frame(
    sequence: OpenSequence,
    frame: FrameReview,
    offset: int,
    *,
    scale: ColorScale,
    mode: FrameMode,
    wipe: bool,
    final_mask: bool,
) -> FrameView:
    clip, number = sequence.clip, frame.frame
    size, crop = clip.survey.size, clip.survey.crop
    shown_size = size.with_area(min(size.area, _LARGEST_AREA))
    picture = resize(clip.picture(number), shown_size)
    compared = None
    if other := sequence.compared() if mode == FrameMode.COMPARE else None:
        offset = frame.adjacent_offset
    repairs = not other and frame.repairs(offset)
    repair = sequence.stored_repair(frame, offset) if repairs else None
    stored = _stored(sequence, number, offset)
    if stored and repair:
        stored.append((repair.flow(), sequence.exported_motion(frame, repair.motion_map())))
    elif stored and not repairs and not other:
        # It is scored whole and exported in part, so what isn't exported is dimmed.
        flow, whole = stored[0]
        stored = [(flow, np.maximum(sequence.exported_motion(frame, whole), whole // _DIMMING))]
    shown, repaired = [*_flow_views(stored, offset, crop, scale), None, None][:2]
    if other and shown:
        compared = load_flow(other, number, offset, ColorScale(mode=ScaleMode.FIXED, fixed=shown.scale))
    partner = (
        resize(clip.picture(number + offset), shown_size) if mode in (FrameMode.FLICKER, FrameMode.WARP_ERROR) else None
    )
    errors = []
    if mode == FrameMode.WARP_ERROR and partner is not None:
        inner = crop.scaled(size, shown_size)
        errors = [
            _warp_error(picture[inner.slices], partner[inner.slices], resize_flow(flow, inner.size))
            for flow, _ in (stored if wipe else stored[-1:])
        ]
    reference_map = sequence.reference_map(number)
    try:
        mask, mask_error = clip.mask(number), None
    except FootageError as error:
        mask, mask_error = None, str(error)
    final = sequence.segments.shown_map(number) if final_mask else None
    source = clip.file(number).name
    return FrameView(
        frame=number,
        offset=offset,
        caption=source if clip.source.path.is_dir() else f"{source}, frame {clip.numbers[number]}",
        size=size,
        crop=crop,
        picture=picture,
        with_final_mask=tinted(picture, resize(decode_image(final), shown_size)) if final else None,
        partner=partner,
        warp_error=errors[-1] if errors else None,
        unrepaired_warp_error=errors[0] if len(errors) > 1 else None,
        reference_map=reference_map,
        shown=shown,
        repaired=repaired,
        lacks_repair=repairs and shown is not None and repaired is None,
        adjacent=load_flow(sequence, number, frame.adjacent_offset, scale) if wipe else None,
        compared=compared,
        outlines={
            "reference": _outline(reference_map, crop),
            "motion": _outline(shown.motion_map if shown else None, crop),
            "mask": _outline(None if mask is None else mask * np.uint8(255), Box(0, 0, *size)),
        },
        objects=load_objects(sequence, number),
        mask_error=mask_error,
    )


def _stored(sequence: OpenSequence, frame: int, offset: int) -> list[tuple[Flow, Map]]:
    """The flow with its motion map, or nothing."""
    flow, motion_map = sequence.results.flow(frame, offset), sequence.results.motion_map(frame, offset)
    return [] if flow is None or motion_map is None else [(flow, motion_map)]


def _flow_views(flows: Sequence[tuple[Flow, Map]], offset: int, crop: Box, scale: ColorScale) -> list[FlowView]:
    """Of flows on one grid. They share a color scale."""
    if not flows:
        return []
    grid = Size.of(flows[0][0])
    to_source = crop.width / grid.width
    factors = np.array([to_source, crop.height / grid.height], np.float32) / np.float32(offset or 1)
    velocities = [flow * factors for flow, _ in flows]
    least = least_scale(crop.size)
    full = {
        ScaleMode.FRAME: max(*(float(magnitude(each).max()) for each in velocities), least / abs(offset or 1)),
        ScaleMode.CLIP: max(scale.clip_peak * to_source, least),
        ScaleMode.FIXED: scale.fixed,
    }[scale.mode]
    small = grid.with_area(min(grid.area, 4 * _TILE_AREA))
    return [
        FlowView(
            offset=offset,
            velocity=velocity,
            scale=full,
            picture=flow_picture(resize(velocity, small), full),
            motion_map=motion_map,
        )
        for velocity, (_, motion_map) in zip(velocities, flows, strict=True)
    ]


def _warp_error(picture: Picture, partner: Picture, flow: Flow) -> Picture:
    error = cv2.cvtColor(cv2.absdiff(picture, warp(np.ascontiguousarray(partner), flow)), cv2.COLOR_RGB2GRAY)
    colored = cv2.applyColorMap(cv2.convertScaleAbs(error, alpha=_ERROR_GAIN), cv2.COLORMAP_INFERNO)
    return np.asarray(cv2.cvtColor(colored, cv2.COLOR_BGR2RGB), np.uint8)


def _outline(saliency: Map | None, place: Box) -> list[Floats]:
    if saliency is None:
        return []
    contours, _ = cv2.findContours((saliency > 127).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_TC89_L1)
    scale = np.divide(place.size, Size.of(saliency))
    return [np.asarray((contour[:, 0] + 0.5) * scale + place[:2], np.float32) for contour in contours]
