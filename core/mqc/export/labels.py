"""The final masks as a trainer's labels, on the frames for which no true mask is exported."""

from collections.abc import Callable, Sequence

from mqc.analysis.segmenting import segment
from mqc.imaging.arrays import Labels
from mqc.pick.review import Review
from mqc.progress import Job
from mqc.project.objects import Objects
from mqc.project.segment_plan import SegmentChoice, plan_shots
from mqc.project.segments import SegmentedShot, show, shown
from mqc.project.sequence import OpenSequence
from mqc.stages.run import Run
from mqc.stages.scheme import ShotPlan
from mqc.stages.stage import Tools


class FinalLabels:
    def __init__(self, sequence: OpenSequence, shots: Sequence[SegmentedShot]) -> None:
        self.objects, self.shots, self._store = Objects(sequence.references, shots), shots, sequence.results.store
        self._shots = {frame: shot for shot in shots for frame in shot.frames}

    def key(self, frame: int) -> object:
        return self._shots[frame].run, self.numbers(frame)

    def numbers(self, frame: int) -> dict[int, int]:
        return self.objects.owner_numbers(self._shots[frame], frame)

    def reader(self, frame: int) -> Callable[[], Labels]:
        """Any thread may call the result. It gives each pixel's object number, or 0, at the source's size."""
        composite, numbers = Run(self._store, self._shots[frame].run).reader(frame), self.numbers(frame)
        return lambda: self._store.clip.survey.with_bars(composite().labels(numbers))


def shown_and_lacking(sequence: OpenSequence, review: Review) -> tuple[list[SegmentedShot], list[ShotPlan]]:
    """The final masks on show that are up to date, and plans for the other shots."""
    on_show = {shot.inputs: shot for shot in shown(sequence.results.store)}
    plans = {plan.inputs: plan for plan in plan_shots(sequence, review)}
    return [on_show[key] for key in plans if key in on_show], [plans[key] for key in plans if key not in on_show]


def final_labels(sequence: OpenSequence, review: Review, tools: Tools) -> Job[FinalLabels]:
    """It writes to the project only if something must be segmented, which it does as the user last did."""
    shots, lacking = shown_and_lacking(sequence, review)
    if lacking:
        made = yield from segment(SegmentChoice.of(sequence.files).runs(sequence, lacking), tools)
        show(sequence.results.store, made)
        shots += made
    return FinalLabels(sequence, sorted(shots, key=lambda shot: shot.frames.start))
