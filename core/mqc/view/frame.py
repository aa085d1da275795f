"""The pictures of one frame and its candidates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import cv2
import numpy as np

from mqc.diagnosis.causes import Diagnosis
from mqc.errors import FootageError
from mqc.imaging.arrays import Floats, Flow, Map, Picture
from mqc.imaging.flow_field import resize_flow, warp
from mqc.imaging.geometry import Box, Size, box_round, resize
from mqc.imaging.regions import resize_labels
from mqc.imaging.render import tinted
from mqc.pick.records import FrameReview
from mqc.project.objects import Objects
from mqc.project.output import Output, Variant
from mqc.project.sequence import OpenSequence
from mqc.view.faults import FaultView, load_faults
from mqc.view.flows import ColorScale, FlowView, ScaleMode, flow_views, load_flow
from mqc.view.objects import ObjectsView, load_objects

_LARGEST_AREA = 1920 * 1080
_ERROR_GAIN = 4
_DIMMING = 4
_SMALL_SHARE = 0.25


class Contour(StrEnum):
    REFERENCE = "reference"
    MOTION = "motion"
    TRUE_MASK = "true mask"


class FrameMode(StrEnum):
    FRAME = "frame"
    FLICKER = "flicker"
    WARP_ERROR = "warp error"
    COMPARE = "compare"


@dataclass(frozen=True, kw_only=True)
class FrameView:
    """All that the window draws of one frame. Pictures cover the whole frame; flows and maps cover `crop`."""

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
    wipes: bool
    wiped: FlowView | None
    """What the wipe sets against `shown`: the adjacent flow, or if that is shown, the best other candidate."""
    compared: FlowView | None
    """The compared flow model's adjacent flow, on the same color scale as `shown`."""
    contours: Mapping[Contour, Sequence[Floats]]
    """Closed lines of (x, y) in source pixels."""
    objects: ObjectsView
    faults: Sequence[FaultView]
    small_object: Box | None
    """Round the object, in source pixels, if a tile would show it too small."""
    mask_error: str | None
    """Why the frame's mask can't be used."""


def load_frame(
    sequence: OpenSequence,
    frame: FrameReview,
    offset: int,
    *,
    scale: ColorScale,
    mode: FrameMode,
    wipe: bool,
    final_mask: bool,
    diagnosis: Diagnosis | None = None,
) -> FrameView:
    clip, number = sequence.clip, frame.frame
    size, crop = clip.survey.size, clip.survey.crop
    shown_size = size.with_area(min(size.area, _LARGEST_AREA))
    picture = resize(clip.picture(number), shown_size)
    compared = None
    if other := sequence.compared() if mode == FrameMode.COMPARE else None:
        offset = frame.adjacent_offset
    output = Output(sequence.references, frame, Variant.ADJACENT if other else Variant.REVIEWED, offset)
    estimated, exported = replace(output, variant=Variant.ADJACENT).stored(), output.stored()
    stored = [(each.flow(), each.motion_map) for each in (estimated, output.outline and estimated and exported) if each]
    if estimated and exported and not output.outline:
        # It is scored whole and exported in part, so what isn't exported is dimmed.
        stored = [(stored[0][0], np.maximum(exported.motion_map, estimated.motion_map // _DIMMING))]
    shown, repaired = [*flow_views(stored, offset, crop, scale), None, None][:2]
    if other and shown:
        compared = load_flow(other, number, offset, replace(scale, mode=ScaleMode.FIXED, fixed=shown.scale))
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
    reference_map = sequence.references.of(number).map(number)
    try:
        mask, mask_error = clip.mask(number), None
    except FootageError as error:
        mask, mask_error = None, str(error)
    objects = Objects(sequence.references)
    final = objects.final_labels(number, crop.size) if final_mask else None
    source = clip.file(number).name
    return FrameView(
        frame=number,
        offset=offset,
        caption=source if clip.source.path.is_dir() else f"{source}, frame {clip.numbers[number]}",
        size=size,
        crop=crop,
        picture=picture,
        with_final_mask=None
        if final is None
        else tinted(picture, resize_labels(clip.survey.with_bars(final), shown_size)),
        partner=partner,
        warp_error=errors[-1] if errors else None,
        unrepaired_warp_error=errors[0] if len(errors) > 1 else None,
        reference_map=reference_map,
        shown=shown,
        repaired=repaired,
        lacks_repair=output.outline is not None and shown is not None and repaired is None,
        wipes=wipe,
        wiped=load_flow(sequence, number, rival, scale) if wipe and (rival := _rival(frame, offset)) else None,
        small_object=_small_object(sequence, frame, reference_map),
        compared=compared,
        contours={
            Contour.REFERENCE: _contour(reference_map, crop),
            Contour.MOTION: _contour(shown.motion_map if shown else None, crop),
            Contour.TRUE_MASK: _contour(None if mask is None else mask * np.uint8(255), Box(0, 0, *size)),
        },
        objects=load_objects(sequence.references, objects, number, found_too=final_mask),
        faults=load_faults(sequence.references, objects, number, diagnosis),
        mask_error=mask_error,
    )


def _rival(frame: FrameReview, offset: int) -> int | None:
    if offset != frame.adjacent_offset:
        return frame.adjacent_offset
    others = [each for each in frame.offsets if each != offset and each in frame.candidates]
    return frame.proposal or max(others, key=lambda each: frame.candidates[each].score, default=None)


def _small_object(sequence: OpenSequence, frame: FrameReview, reference: Map | None) -> Box | None:
    """By the reference, or where that is distrusted, by what moves."""
    shown = sequence.results.motion.map(frame.frame, frame.adjacent_offset) if frame.doubt else reference
    if shown is None or (found := box_round(shown > 127)) is None:
        return None
    size, crop = Size.of(shown), sequence.clip.survey.crop
    if max(found.width / size.width, found.height / size.height) > _SMALL_SHARE:
        return None
    return found.scaled(size, crop.size).shifted(*crop[:2])


def _warp_error(picture: Picture, partner: Picture, flow: Flow) -> Picture:
    error = cv2.cvtColor(cv2.absdiff(picture, warp(np.ascontiguousarray(partner), flow)), cv2.COLOR_RGB2GRAY)
    colored = cv2.applyColorMap(cv2.convertScaleAbs(error, alpha=_ERROR_GAIN), cv2.COLORMAP_INFERNO)
    return np.asarray(cv2.cvtColor(colored, cv2.COLOR_BGR2RGB), np.uint8)


def _contour(saliency: Map | None, place: Box) -> list[Floats]:
    if saliency is None:
        return []
    contours, _ = cv2.findContours((saliency > 127).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_TC89_L1)
    scale = np.divide(place.size, Size.of(saliency))
    return [np.asarray((contour[:, 0] + 0.5) * scale + place[:2], np.float32) for contour in contours]
