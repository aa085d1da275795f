"""Computing whatever a sequence still lacks, and saving it step by step."""

from collections.abc import Iterator, Sequence
from functools import partial

from mqc.arrays import Map
from mqc.errors import ProjectError
from mqc.pick.paper import best_candidate
from mqc.pick.records import FrameReview, Reference
from mqc.pipeline.causes import cause_steps
from mqc.pipeline.models import Models
from mqc.pipeline.references import reference_steps, rescore
from mqc.pipeline.scorer import BATCH, Scorer
from mqc.progress import Progress, batches
from mqc.project.results import FlowResult, ReferenceResult
from mqc.project.sequence import OpenSequence
from mqc.reference.plan import key_of, mask_group

_FRAMES_A_STEP = 4


class Analysis:
    """Only the thread that owns the device may call it.

    Between two steps everything is saved, so the caller may stop, or do something else first.
    """

    def __init__(self, sequence: OpenSequence, models: Models) -> None:
        if models.identity != sequence.models:
            raise ProjectError(
                f"{sequence.name} was analyzed with other models or weights, whose results can't be mixed with "
                "today's. Analyze it again; hand picks are kept."
            )
        self._sequence = sequence
        self._results = sequence.results
        read = partial(sequence.clip.working_picture, shorter_side=sequence.settings.working_size)
        self._scorer = Scorer(models, read, reach=sequence.settings.n)

    def steps(self) -> Iterator[Progress]:
        frames = self._sequence.review(unaided=True).frames
        # Fixed groups give a resumed run the same batches, and so the same rounding, as an unbroken one.
        for group in batches(frames, _FRAMES_A_STEP):
            if any(frame.adjacent_offset not in frame.candidates for frame in group):
                yield Progress("Adjacent flows", group[0].frame, len(frames))
                self._adjacent(group)
        # The unaided result is always finished, so that evaluation can tell it from what people added.
        yield from self._candidate_steps(unaided=True)
        yield from reference_steps(self._sequence, self._scorer, self._sequence.reference_groups())
        yield from self._candidate_steps(unaided=False)
        lacking = [
            (frame.frame, offset)
            for frame in self._sequence.review().frames
            for offset in {frame.automatic_offset, frame.pick.offset}
            if not self._results.has_flow(frame.frame, offset)
        ]
        for done, (number, offset) in enumerate(lacking):
            yield Progress("Picked flows", done, len(lacking))
            self._results.add_flow(self.compute(number, [offset])[0], disposable=False)

    def explanation_steps(self) -> Iterator[Progress]:
        """What only a person's review needs: the flagged frames' causes, and the true scores. After `steps`."""
        yield from cause_steps(self._sequence, self._scorer)
        yield from reference_steps(self._sequence, self._scorer, mask_group(self._sequence.clip))

    def examine(self, frame: FrameReview) -> bool:
        """Makes all of a frame's candidates ready to look at, flagged or not. False if they were."""
        lacking = [offset for offset in frame.offsets_on_offer if not self._results.has_flow(frame.frame, offset)]
        if not lacking:
            return False
        if self._results.motion_map(frame.frame, frame.adjacent_offset) is None:
            start = frame.frame - frame.frame % _FRAMES_A_STEP
            self._adjacent(self._sequence.review(unaided=True).frames[start : start + _FRAMES_A_STEP])
        computed = self.compute(frame.frame, lacking)
        with self._sequence.database.transaction():
            for result in computed:
                self._results.add_candidate(result)
                needed = result.candidate.offset in (frame.adjacent_offset, frame.pick.offset)
                self._results.add_flow(result, disposable=not needed)
            self._results.trim_cache()
        for groups in (self._sequence.reference_groups(), mask_group(self._sequence.clip)):
            rescore(self._sequence, self._scorer, frame.frame, key_of(frame.frame, groups))
        return True

    def compute(self, frame: int, offsets: Sequence[int]) -> list[FlowResult]:
        """Scored against the color map. It saves nothing."""
        return self._compute(frame, offsets, self._results.reference_map(frame))

    def compute_as_reviewed(self, frame: int, offsets: Sequence[int]) -> list[FlowResult]:
        """Scored against the frame's own reference. It saves nothing."""
        reference = self._results.reference_map(frame, key_of(frame, self._sequence.reference_groups()))
        return self._compute(frame, offsets, reference)

    def _compute(self, frame: int, offsets: Sequence[int], reference: Map | None) -> list[FlowResult]:
        references = {frame: self._scorer.color([frame])[0].saliency if reference is None else reference}
        pairs = [(frame, offset) for offset in offsets]
        return [result for batch in batches(pairs, BATCH) for result in self._scorer.flows(batch, references)]

    def _adjacent(self, group: Sequence[FrameReview]) -> None:
        stored = {frame.frame: self._results.reference_map(frame.frame) for frame in group}
        maps = {frame: color_map for frame, color_map in stored.items() if color_map is not None}
        colors: list[ReferenceResult] = []
        if uncolored := [frame for frame in stored if frame not in maps]:
            colors = self._scorer.color(uncolored)
            maps |= {result.frame: result.saliency for result in colors}
        flows = self._scorer.flows([(frame.frame, frame.adjacent_offset) for frame in group], maps)
        with self._sequence.database.transaction():
            for color in colors:
                self._results.add_reference(Reference.COLOR, color)
            for result in flows:
                self._results.add_candidate(result)
                self._results.add_flow(result, disposable=False)

    def _candidate_steps(self, *, unaided: bool) -> Iterator[Progress]:
        groups = [] if unaided else self._sequence.reference_groups()
        undecided = [frame for frame in self._sequence.review(unaided=unaided).frames if frame.missing]
        for done, frame in enumerate(undecided):
            yield Progress("Candidates", done, len(undecided))
            computed = self.compute(frame.frame, frame.missing)
            candidates = [result.candidate for result in computed]
            best = best_candidate(frame.candidates.get(frame.adjacent_offset, candidates[0]), candidates)
            with self._sequence.database.transaction():
                for result in computed:
                    self._results.add_candidate(result)
                    if result.candidate is best or result.candidate.offset == frame.pick.offset:
                        self._results.add_flow(result, disposable=False)
            rescore(self._sequence, self._scorer, frame.frame, key_of(frame.frame, groups))
