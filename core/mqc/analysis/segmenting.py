"""Making the final masks that a sequence lacks."""

from collections.abc import Sequence
from dataclasses import replace

from mqc.errors import ProjectError
from mqc.pick.review import Review
from mqc.progress import Job
from mqc.project.segment_plan import SegmentChoice, plan_shots
from mqc.project.segments import SegmentedShot, finished, show
from mqc.project.sequence import OpenSequence
from mqc.stages.edited import EditedShot
from mqc.stages.final import FinalMaps, segmenting_steps
from mqc.stages.mask_estimates import MaskEstimating
from mqc.stages.run import RunObjects
from mqc.stages.stage import ENGINE, Tools


def segment(runs: Sequence[FinalMaps], tools: Tools) -> Job[list[SegmentedShot]]:
    """The models load only if a run is lacking."""
    by_shot: dict[range, dict[str, FinalMaps]] = {}
    for run in runs:
        by_shot.setdefault(run.plan.shot, {})[run.key] = run
    for number, (shot, own) in enumerate(by_shot.items(), 1):
        if lacking := [run for run in own.values() if not run.summary(shot)]:
            place = lacking[0].store.clip.source.name + f", shot {number}/{len(by_shot)}" * (len(by_shot) > 1)
            for progress in segmenting_steps(lacking, tools):
                yield replace(progress, stage=f"{place}: {progress.stage}")
    if len(shots := [done for run in runs if (done := finished(run))]) < len(runs):
        raise ProjectError(f"{runs[0].store.cache.path} changed while its footage was being segmented. Try again.")
    for run in runs:
        if not run.plan.edited and run.store.engine == ENGINE:
            yield from MaskEstimating(run).steps(tools, ((frame, 0) for frame in run.plan.shot), "Judging the masks")
    return shots


def segment_and_show(
    sequence: OpenSequence, review: Review, choice: SegmentChoice, tools: Tools
) -> Job[list[SegmentedShot]]:
    """At a person's request. From then on, the window draws these masks and an export writes them."""
    shots = yield from segment(choice.runs(sequence, plan_shots(sequence, review)), tools)
    choice.save(sequence.files)
    show(sequence.results.store, shots)
    return shots


def find_pinned(unaided: OpenSequence, shots: Sequence[EditedShot], tools: Tools) -> Job[None]:
    """For pins whose masks are gone from the cache, or whose shots have changed. The objects are found anew."""
    edited = {each.shot: each for each in shots}
    plans = [plan for plan in plan_shots(unaided, unaided.review()) if plan.shot in edited]
    runs = SegmentChoice.of(unaided.files).runs(unaided, plans)
    yield from segment(runs, tools)
    for run in runs:
        objects = RunObjects(run, run.plan.shot)
        for pin in edited[run.plan.shot].pins.values():
            if not pin.is_settled:
                pin.adopt_match(objects)
