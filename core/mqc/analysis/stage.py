"""Running a stage of the analysis step by step, with reading, computing and encoding overlapped."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby

from mqc.analysis.scorer import Scorer, frames_of
from mqc.progress import Progress
from mqc.project.results import FlowResult, PackedFlow, PackedRepair, ReferenceResult, Repair, pack
from mqc.project.sequence import OpenSequence


@dataclass
class StepResults:
    """What one step computed. It is saved together or not at all."""

    colors: list[ReferenceResult] = field(default_factory=list)
    kept: list[FlowResult] = field(default_factory=list)
    scored: list[FlowResult] = field(default_factory=list)
    """Their maps and scores are stored, but not their flows."""
    repairs: list[Repair] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Stage:
    name: str
    wanted: Mapping[int, Sequence[int]]
    """The offsets that each frame may need, in the frames' order."""
    compute: Callable[[Sequence[int]], StepResults]
    frames_a_step: int
    timed: bool = False
    """Whether it counts as the analysis's time, and not as a person's or an evaluation's."""

    def steps(self, sequence: OpenSequence, scorer: Scorer, threads: Executor) -> Iterator[Progress]:
        """A step is saved while the next is done, so stopping loses at most one."""
        # Fixed groups give a resumed run the same batches, and so the same rounding, as an unbroken one.
        groups = [list(group) for _, group in groupby(self.wanted, lambda frame: frame // self.frames_a_step)]
        save: Callable[[], None] | None = None
        done = 0
        for position, group in enumerate(groups):
            yield Progress(self.name, done, len(self.wanted))
            start = time.perf_counter()
            coming = [frame for each in groups[position : position + 2] for frame in each]
            scorer.expect(frames_of((frame, offset) for frame in coming for offset in self.wanted[frame]))
            try:
                step = self.compute(group)
                packing = [threads.submit(pack, result, with_flow=True) for result in step.kept]
                packing += [threads.submit(pack, result, with_flow=False) for result in step.scored]
                repairs = [threads.submit(PackedRepair.of, repair) for repair in step.repairs]
            finally:
                if save:
                    save()
            save = partial(_save, sequence, step, packing, repairs, (time.perf_counter() - start) * self.timed)
            if not done:  # So that a window has something to show at once.
                save()
                save = None
            done += len(group)
        if save:
            save()
        scorer.expect(())


def _save(
    sequence: OpenSequence,
    step: StepResults,
    flows: Sequence[Future[PackedFlow]],
    repairs: Sequence[Future[PackedRepair]],
    seconds: float,
) -> None:
    sequence.results.add_step(
        colors=step.colors,
        flows=[future.result() for future in flows],
        repairs=[future.result() for future in repairs],
        seconds=seconds,
    )
