"""Measuring one sequence's stored maps against its masks."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from mqc.errors import ProjectError
from mqc.evaluate.choices import Choices, automatic_choices, fixed_choices, helped_choices
from mqc.evaluate.judges import JudgedFlow, Judges
from mqc.evaluate.protocol import against
from mqc.evaluate.records import (
    ADJACENT,
    BEST,
    COLOR_ALONE,
    EXPORTED_FLOWS,
    PICKED,
    RANDOM,
    REPAIRED,
    SECOND_ROUND,
    SequenceResult,
    WorstFrame,
)
from mqc.evaluate.verdicts import BAD_S_MEASURE, HARM, Verdict
from mqc.footage.clip import Clip
from mqc.imaging.arrays import Map
from mqc.imaging.geometry import resize
from mqc.imaging.picture_files import encode_image
from mqc.imaging.render import source_flow, source_map, source_motion_map, velocity_picture
from mqc.pick.records import FrameReview
from mqc.progress import Job, Progress
from mqc.project.output import Output, Variant
from mqc.project.review_inputs import review_inputs
from mqc.project.sequence import OpenSequence
from mqc.reference.base import Reference
from mqc.score.metrics import Metrics
from mqc.threads import in_order

_WORST_FRAMES = 2
_PANEL_AREA = 320 * 180


@dataclass(frozen=True)
class _Maps:
    """One frame's, read on the database's thread for any other to measure."""

    frame: FrameReview
    motion: Mapping[int, Map]
    others: Mapping[str, Map]


def measure_sequence(
    sequence: OpenSequence, scored: Sequence[int], *, sweep: bool, judges: Judges, trained_on: bool
) -> Job[SequenceResult]:
    frames = (unaided := sequence.unaided()).finished_review().frames
    choices = {ADJACENT: [frame.adjacent_offset for frame in frames]}
    choices |= automatic_choices(review_inputs(unaided.references), sequence.settings, scored, sweep=sweep)
    choices |= helped_choices(sequence, choices[PICKED])
    has_all = all(offset in frames[number].candidates for number in scored for offset in frames[number].offsets)
    if has_all:
        choices |= fixed_choices(frames, sequence.settings.n)

    measured: dict[str, list[Metrics]] = defaultdict(list)
    stored = _stored_maps(sequence, [frames[number] for number in scored], choices, judges, everything=has_all)
    for done, by_row in enumerate(in_order(partial(_measure_frame, sequence.clip, choices, has_all), stored)):
        yield Progress(f"Evaluating {sequence.name}", done, len(scored))
        for row, metrics in by_row.items():
            measured[row].append(metrics)

    curves = {row: [metrics.s_measure for metrics in measured[row]] for row in (ADJACENT, PICKED)}
    worst = sorted(zip(curves[PICKED], scored, strict=True))[:_WORST_FRAMES]
    flows = map(sequence.results.flows.get, {*enumerate(choices[ADJACENT]), *enumerate(choices[PICKED])})
    return SequenceResult(
        name=sequence.name,
        dataset=sequence.clip.source.dataset or "",
        trained_on=trained_on,
        frames=scored,
        metrics={row: Metrics.mean(parts) for row, parts in measured.items() if len(parts) == len(scored)},
        curves=curves,
        scores=[frames[number].candidates[frames[number].adjacent_offset].score for number in scored],
        worst=[
            each for score, number in worst if (each := _worst_frame(sequence, number, choices[PICKED][number], score))
        ],
        verdicts={EXPORTED_FLOWS: list(_verdicts([frames[number] for number in scored], measured))},
        seconds=sequence.results.seconds(),
        flow_bytes=sum(len(flow.data) for flow in flows if flow),
    )


def _verdicts(frames: Sequence[FrameReview], measured: Mapping[str, Sequence[Metrics]]) -> Iterator[Verdict]:
    exported = measured.get(REPAIRED, ()) if any(each.outline for each in frames) else measured[PICKED]
    for frame, own, adjacent in zip(frames, exported, measured[ADJACENT], strict=False):
        if frame.quality is not None and len(exported) == len(frames):
            truth, is_harmed = own.s_measure, own.s_measure < adjacent.s_measure - HARM
            yield Verdict(frame.quality, truth, frame.flow_needs_review, truth < BAD_S_MEASURE, is_harmed)


def _stored_maps(
    sequence: OpenSequence, frames: Sequence[FrameReview], choices: Choices, judges: Judges, *, everything: bool
) -> Iterator[_Maps]:
    results, survey = sequence.results, sequence.clip.survey
    second_round = sequence.finished_review().frames if sequence.edits.reference() == Reference.FINAL else ()
    for frame in frames:
        number = frame.frame
        offsets = {*(chosen[number] for chosen in choices.values()), *(frame.offsets if everything else ())}
        motion = {offset: found for offset in offsets if (found := results.motion.map(number, offset)) is not None}
        color = results.color.map(number)
        if color is None or motion.keys() != offsets:
            raise ProjectError(f"Frame {number} of {sequence.name} lacks a pick's flow or map. Run it again.")
        picked, others = choices[PICKED][number], {COLOR_ALONE: source_map(color, survey)}
        repaired = {REPAIRED: _repaired(sequence, frame)}
        if second_round and second_round[number].reference == Reference.FINAL:  # A marked shot has had help.
            repaired[SECOND_ROUND] = _repaired(sequence, second_round[number])
        flows = {row: flow for row, flow in repaired.items() if flow}
        others |= {row: source_motion_map(flow.motion_map, survey) for row, flow in flows.items()}
        if judges:
            offsets_by_row = {ADJACENT: frame.adjacent_offset, PICKED: picked}
            stored = {
                offset: _stored(sequence, frame, Variant.UNREPAIRED, offset) for offset in offsets_by_row.values()
            }
            flows |= {row: flow for row, offset in offsets_by_row.items() if (flow := stored[offset])}
            others |= judges.maps(flows, survey)
        yield _Maps(frame, motion, others)


def _stored(sequence: OpenSequence, frame: FrameReview, variant: Variant, offset: int) -> JudgedFlow | None:
    data = Output(sequence.references, frame, variant, offset).stored()
    return JudgedFlow(offset, *data) if data else None


def _repaired(sequence: OpenSequence, frame: FrameReview) -> JudgedFlow | None:
    """The policy's pick as it would be exported. None if repair is off, or this frame's isn't made yet."""
    return _stored(sequence, frame, Variant.PROPOSED, frame.automatic_offset) if sequence.settings.repairs else None


def _measure_frame(clip: Clip, choices: Choices, has_all: bool, maps: _Maps) -> dict[str, Metrics]:
    number = maps.frame.frame
    mask = clip.annotation(number)
    by_offset = {offset: against(source_motion_map(each, clip.survey), mask) for offset, each in maps.motion.items()}
    by_row = {row: by_offset[chosen[number]] for row, chosen in choices.items()}
    if has_all:
        candidates = [by_offset[offset] for offset in maps.frame.offsets]
        by_row[BEST] = max(candidates, key=lambda metrics: metrics.s_measure)
        by_row[RANDOM] = Metrics.mean(candidates)  # What a random choice gives on average, with no luck in it.
    return by_row | {row: against(each, mask) for row, each in maps.others.items()}


def _worst_frame(sequence: OpenSequence, frame: int, offset: int, score: float) -> WorstFrame | None:
    clip, survey = sequence.clip, sequence.clip.survey
    flow, motion_map = sequence.results.flows.flow(frame, offset), sequence.results.motion.map(frame, offset)
    if flow is None or motion_map is None:
        return None
    panel = survey.size.with_area(_PANEL_AREA)
    picture = resize(clip.picture(frame), panel).copy()
    mask = resize(np.asarray(clip.mask(frame), np.uint8) * np.uint8(255), panel) > 127
    cv2.drawContours(
        picture, cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0], -1, (255, 225, 77)
    )
    colored = resize(velocity_picture(source_flow(flow, survey), offset), panel)
    marked = np.dstack([resize(source_motion_map(motion_map, survey), panel)] * 3)
    sheet = encode_image(np.hstack([picture, colored, marked]), ".jpg")
    return WorstFrame(sequence=sequence.name, frame=frame, offset=offset, s_measure=score, sheet=sheet)
