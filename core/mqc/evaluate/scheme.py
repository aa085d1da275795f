"""The paper's Tables 5 to 7: the LIMS scheme's final maps against the masks. No row knows of people's edits."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from mqc.analysis.engine import Engine
from mqc.evaluate.protocol import against
from mqc.evaluate.records import CLOSE_UPS, COLOR_ALONE, ON_ADJACENT, ON_IMPROVED, REFINED, SequenceResult
from mqc.imaging.picture_files import decode_image
from mqc.progress import Job, Progress
from mqc.project.identity import scheme_model
from mqc.project.segment_plan import Flows, plan_shots
from mqc.project.segments import SegmentedShot
from mqc.project.sequence import OpenSequence
from mqc.score.metrics import Metrics
from mqc.settings import DINO
from mqc.threads import in_order

_ROWS = {CLOSE_UPS: Flows.NONE, ON_ADJACENT: Flows.ADJACENT, ON_IMPROVED: Flows.IMPROVED, REFINED: Flows.IMPROVED}


def segment_all(sequence: OpenSequence, seeds: int, engine: Engine) -> Job[None]:
    review = sequence.finished_review(unaided=True)
    plans = [
        plan_shots(sequence, review, flows, seed, refine=row == REFINED)
        for seed in range(seeds)
        for row, flows in reversed(_ROWS.items())
    ]
    yield from engine.segment(sequence, [plan for each in plans for plan in each], show=False)


def with_scheme(result: SequenceResult, sequence: OpenSequence, seeds: int) -> Job[SequenceResult]:
    """Adds each row for which the project holds the runs of every seed."""
    review, model = sequence.finished_review(unaided=True), scheme_model(sequence.settings)
    metrics, by_seed, seconds = dict(result.metrics), {}, {}
    for row, flows in _ROWS.items():
        count = 1 if flows == Flows.NONE else seeds
        plans = [plan_shots(sequence, review, flows, seed, refine=row == REFINED) for seed in range(count)]
        runs = [[shot for plan in each if (shot := sequence.segments.finished(plan.run(model)))] for each in plans]
        if any(len(shots) < len(review.shots) for shots in runs):
            continue
        measured = []
        for shots in runs:
            measured.append((yield from _measure(sequence, shots, result.frames)))
        metrics[row], by_seed[row] = Metrics.mean(measured), [each.s_measure for each in measured]
        seconds[row] = fmean(sum(shot.seconds for shot in shots) for shots in runs)
        if flows == Flows.NONE and sequence.settings.color_model == DINO:
            seconds[COLOR_ALONE] = sum(shot.color_seconds for shot in runs[0])
    return replace(result, metrics=metrics, by_seed=by_seed, row_seconds=seconds, length=len(sequence.clip))


def _measure(sequence: OpenSequence, shots: Sequence[SegmentedShot], scored: Sequence[int]) -> Job[Metrics]:
    runs = {frame: shot.run for shot in shots for frame in shot.frames}

    def measure(item: tuple[int, bytes]) -> Metrics:
        return against(decode_image(item[1]), sequence.clip.annotation(item[0]))

    pngs = ((frame, sequence.segments.final_map(runs[frame], frame)) for frame in scored)
    measured: list[Metrics] = []
    for metrics in in_order(measure, pngs):
        yield Progress(f"Evaluating {sequence.name}", len(measured), len(scored))
        measured.append(metrics)
    return Metrics.mean(measured)
