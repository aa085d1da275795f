"""The pictures of one frame and its candidates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import reduce

import cv2
import numpy as np

from mqc.diagnosis.causes import Diagnosis
from mqc.errors import FootageError
from mqc.imaging.arrays import Floats, Flow, Map, Picture
from mqc.imaging.flow_field import resize_flow, warp
from mqc.imaging.geometry import Box, Size, resize
from mqc.imaging.picture_files import decode_image
from mqc.pick.records import FrameReview
from mqc.project.objects import Objects
from mqc.project.output import Output, Variant
from mqc.project.references import References
from mqc.project.sequence import OpenSequence
from mqc.view.faults import FaultView, load_faults
from mqc.view.flows import ColorScale, FlowView, ScaleMode, flow_view, load_flow
from mqc.view.objects import Landmark, ObjectsView, landmarks_in, load_objects

_LARGEST_AREA = 1920 * 1080
_ERROR_GAIN = 4
_DIMMING = 4
_SMALL_SHARE = 0.4


class Contour(StrEnum):
    REFERENCE = "reference"
    MOTION = "motion"
    TRUE_MASK = "true mask"


class FrameMode(StrEnum):
    FRAME = "frame"
    FLICKER = "flicker"
    WARP_ERROR = "warp error"
    COMPARE = "compare"
    MASKS = "masks"
    """The frame and its objects alone."""


@dataclass(frozen=True, kw_only=True)
class FrameOptions:
    scale: ColorScale
    mode: FrameMode = FrameMode.FRAME
    wipe: bool = False
    true_mask: bool = False
    """Its contour is drawn. Beside the flows it is read anyway, so that a bad file is noticed."""
    unrepaired: bool = False
    """The flow is shown as it was estimated, even where it is exported repaired."""


@dataclass(frozen=True, kw_only=True)
class FrameView:
    """All that the window draws of one frame. Pictures cover the whole frame; flows and maps cover `crop`."""

    frame: int
    offset: int
    caption: str
    size: Size
    crop: Box
    picture: Picture
    contours: Mapping[Contour, Sequence[Floats]]
    """Closed lines of (x, y) in source pixels."""
    objects: ObjectsView
    landmarks: Sequence[Landmark]
    faults: Sequence[FaultView]
    mask_error: str | None
    """Why the frame's mask can't be used."""
    reference_map: Map | None = None
    shown: FlowView | None = None
    is_repaired: bool = False
    lacks_repair: bool = False
    """`shown` is to be repaired, and isn't yet."""
    flow_key: str = ""
    """Of `shown`, as an export lists it."""
    wiped: FlowView | None = None
    """What the wipe sets against `shown`: the adjacent flow as estimated, or else the best other candidate."""
    compared: FlowView | None = None
    """The compared flow model's adjacent flow, on the same color scale as `shown`."""
    partner: Picture | None = None
    warp_error: Picture | None = None

    @property
    def small_object(self) -> Box | None:
        """Round all objects, in source pixels, if a tile would show them too small."""
        box = reduce(Box.joined, (each.box for each in self.landmarks)) if self.landmarks else self.crop
        return box if max(box.width / self.crop.width, box.height / self.crop.height) <= _SMALL_SHARE else None


def load_frame(
    sequence: OpenSequence, frame: FrameReview, offset: int, options: FrameOptions, diagnosis: Diagnosis | None = None
) -> FrameView:
    clip, number, references = sequence.clip, frame.frame, sequence.references
    size, crop = clip.survey.size, clip.survey.crop
    try:
        mask, mask_error = clip.mask(number) if options.true_mask or options.mode != FrameMode.MASKS else None, None
    except FootageError as error:
        mask, mask_error = None, str(error)
    objects, source = Objects(references), clip.file(number).name
    drawn = load_objects(references, objects, number)
    view = FrameView(
        frame=number,
        offset=offset,
        caption=source if clip.source.path.is_dir() else f"{source}, frame {clip.numbers[number]}",
        size=size,
        crop=crop,
        picture=resize(clip.picture(number), size.with_area(min(size.area, _LARGEST_AREA))),
        contours={Contour.TRUE_MASK: _contour(None if mask is None else mask * np.uint8(255), Box(0, 0, *size))},
        objects=drawn,
        landmarks=_guessed_objects(references, frame) if drawn.labels is None else drawn.landmarks(),
        faults=load_faults(references, objects, number, drawn.labels, diagnosis),
        mask_error=mask_error,
    )
    return view if options.mode == FrameMode.MASKS else _with_flows(view, sequence, frame, options)


def _with_flows(view: FrameView, sequence: OpenSequence, frame: FrameReview, options: FrameOptions) -> FrameView:
    number, references, scale = frame.frame, sequence.references, options.scale
    other = sequence.compared() if options.mode == FrameMode.COMPARE else None
    offset = frame.adjacent_offset if other else view.offset
    variant = Variant.ADJACENT if other else Variant.UNREPAIRED if options.unrepaired else Variant.REVIEWED
    wanted = output = Output(references, frame, variant, offset)
    if (data := wanted.stored()) is None and wanted.outline:
        data = (output := replace(wanted, variant=Variant.UNREPAIRED)).stored()
    estimated, reference_map = sequence.results.motion.map(number, offset), references.of(number).map(number)
    contours = {Contour.REFERENCE: _contour(reference_map, view.crop), Contour.MOTION: _contour(estimated, view.crop)}
    view = replace(view, offset=offset, reference_map=reference_map, contours={**view.contours, **contours})
    if options.mode in (FrameMode.FLICKER, FrameMode.WARP_ERROR):
        view = replace(view, partner=resize(sequence.clip.picture(number + offset), Size.of(view.picture)))
    if data is None or estimated is None:
        return view
    # A map is scored whole, and may be exported in part. What isn't exported is dimmed.
    motion_map = data.motion_map if output.outline else np.maximum(data.motion_map, estimated // _DIMMING)
    shown = flow_view(flow := data.flow(), motion_map, offset, view.crop, scale)
    same_scale = replace(scale, mode=ScaleMode.FIXED, fixed=shown.scale)
    rival = _rival(frame, offset, is_repaired=output.outline is not None) if options.wipe else None
    return replace(
        view,
        shown=shown,
        is_repaired=output.outline is not None,
        lacks_repair=output is not wanted,
        flow_key=output.short_key,
        wiped=load_flow(sequence, number, rival, scale) if rival else None,
        compared=load_flow(other, number, offset, same_scale) if other else None,
        warp_error=_warp_error(view, flow) if options.mode == FrameMode.WARP_ERROR else None,
    )


def _rival(frame: FrameReview, offset: int, *, is_repaired: bool) -> int | None:
    if offset != frame.adjacent_offset or is_repaired:
        return frame.adjacent_offset
    others = [each for each in frame.offsets if each != offset and each in frame.candidates]
    return frame.proposal or max(others, key=lambda each: frame.candidates[each].score, default=None)


def _guessed_objects(references: References, frame: FrameReview) -> list[Landmark]:
    """By the mask that is expected, or until there is one, by what moves."""
    place = frame.frame, frame.automatic_offset
    expected = references.estimates(frame.frame, repaired=False).get(place)
    saliency = decode_image(expected.data) if expected else references.results.motion.map(*place)
    return [] if saliency is None else landmarks_in(saliency, references.clip.survey.crop)


def _warp_error(view: FrameView, flow: Flow) -> Picture | None:
    if view.partner is None:
        return None
    inner = view.crop.scaled(view.size, Size.of(view.picture))
    picture, partner, flow = view.picture[inner.slices], view.partner[inner.slices], resize_flow(flow, inner.size)
    error = cv2.cvtColor(cv2.absdiff(picture, warp(np.ascontiguousarray(partner), flow)), cv2.COLOR_RGB2GRAY)
    colored = cv2.applyColorMap(cv2.convertScaleAbs(error, alpha=_ERROR_GAIN), cv2.COLORMAP_INFERNO)
    return np.asarray(cv2.cvtColor(colored, cv2.COLOR_BGR2RGB), np.uint8)


def _contour(saliency: Map | None, place: Box) -> list[Floats]:
    if saliency is None:
        return []
    contours, _ = cv2.findContours((saliency > 127).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_TC89_L1)
    scale = np.divide(place.size, Size.of(saliency))
    return [np.asarray((contour[:, 0] + 0.5) * scale + place[:2], np.float32) for contour in contours]
