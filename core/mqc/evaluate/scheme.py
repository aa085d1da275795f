"""The paper's Tables 5 to 7: the LIMS scheme's final maps against the masks. No row knows of people's edits."""

from dataclasses import replace
from statistics import fmean

from mqc.analysis.segmenting import segment
from mqc.evaluate.objects import mask_verdicts, measure_each, measure_together
from mqc.evaluate.records import CLOSE_UPS, COLOR_ALONE, FINAL_MASKS, ON_ADJACENT, ON_IMPROVED, REFINED, SequenceResult
from mqc.progress import Job
from mqc.project.output import Variant
from mqc.project.segment_plan import SegmentChoice, plan_shots
from mqc.project.segments import finished
from mqc.project.sequence import OpenSequence
from mqc.score.metrics import Metrics
from mqc.settings import DINO
from mqc.stages.final import FinalMaps
from mqc.stages.stage import Tools

_ROWS = {CLOSE_UPS: None, ON_ADJACENT: Variant.ADJACENT, ON_IMPROVED: Variant.PROPOSED, REFINED: Variant.PROPOSED}


def _runs(sequence: OpenSequence, seeds: int) -> dict[str, list[list[FinalMaps]]]:
    """By row, seed and shot."""
    review = (unaided := sequence.unaided()).finished_review()
    plans = {row: plan_shots(unaided, review, flows) for row, flows in _ROWS.items()}
    return {
        row: [SegmentChoice(seed, row == REFINED).runs(unaided, own) for seed in range(seeds if _ROWS[row] else 1)]
        for row, own in plans.items()
    }


def segment_all(sequence: OpenSequence, seeds: int, tools: Tools) -> Job[None]:
    by_row = reversed(_runs(sequence, seeds).values())
    yield from segment([run for by_seed in by_row for runs in by_seed for run in runs], tools)


def with_scheme(result: SequenceResult, sequence: OpenSequence, seeds: int) -> Job[SequenceResult]:
    """Adds each row for which the project holds the runs of every seed."""
    metrics, by_seed, seconds, objects = dict(result.metrics), {}, {}, {}
    for row, wanted in _runs(sequence, seeds).items():
        runs = [[shot for run in each if (shot := finished(run))] for each in wanted]
        if any(len(shots) < len(wanted[0]) for shots in runs):
            continue
        by_frame = []
        for shots in runs:
            by_frame.append((yield from measure_together(sequence, shots, result.frames)))
        measured = list(map(Metrics.mean, by_frame))
        metrics[row], by_seed[row] = Metrics.mean(measured), [each.s_measure for each in measured]
        seconds[row] = fmean(sum(shot.seconds for shot in shots) for shots in runs)
        if row == REFINED:
            objects[row] = measure_each(sequence.unaided(), runs[0])
            masks = mask_verdicts(sequence.unaided(), runs[0], dict(zip(result.frames, by_frame[0], strict=True)))
            result = replace(result, verdicts={**result.verdicts, FINAL_MASKS: list(masks)})
        if row == CLOSE_UPS and sequence.settings.color_model == DINO:
            seconds[COLOR_ALONE] = sum(shot.color_seconds for shot in runs[0])
    return replace(
        result, metrics=metrics, by_seed=by_seed, row_seconds=seconds, objects=objects, length=len(sequence.clip)
    )
