"""Computing whatever a sequence still lacks, and saving it step by step."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import call

from mqc.analysis.causes import cause_steps
from mqc.analysis.chains import ChainCheck, as_real
from mqc.analysis.following import Prompter, following_steps
from mqc.analysis.references import Segment, final_reference_steps, reference_steps, score_frame
from mqc.analysis.scorer import RepairInputs, Scorer
from mqc.analysis.stage import Stage, StepResults
from mqc.errors import ProjectError
from mqc.imaging.arrays import Flow, Map
from mqc.models.model_set import Models
from mqc.pick.policies import POLICIES
from mqc.pick.records import FrameReview
from mqc.progress import Progress
from mqc.project.codec import pack_flow, unpack_flow
from mqc.project.results import FlowResult, PackedRepair, Repair, pack
from mqc.project.sequence import OpenSequence
from mqc.reference.mask import mask_group

Wanted = Mapping[int, Sequence[int]]
"""Offsets by frame."""
# Enough for the overview to name a main cause.
_MAIN_CAUSE_FRAMES = 3
_UNATTENDED_FRAMES = 16


class Analysis:
    """Only the thread that owns the device may call it. Between two steps it may stop, or do something else first."""

    def __init__(self, sequence: OpenSequence, models: Models, *, interactive: bool) -> None:
        """If a person is waiting, steps are short. Otherwise they are long, as a core idles at the end of each."""
        self._interactive = interactive
        if models.identity != sequence.models:
            raise ProjectError(
                f"{sequence.name} was analyzed with other models or weights, whose results can't be mixed with "
                "today's. Analyze it again; hand picks are kept."
            )
        self._sequence, self._results, self._runner = sequence, sequence.results, models.runner
        self._chains = ChainCheck(self._flow_to_next)
        clip = sequence.clip
        read = partial(clip.working_picture, shorter_side=sequence.settings.working_size)
        imported = (
            partial(clip.imported_flow, shorter_side=sequence.settings.working_size) if sequence.imports_flows else None
        )
        self.scorer = Scorer(
            models,
            read,
            size=clip.working_size(sequence.settings.working_size),
            reach=sequence.settings.n,
            in_order=not clip.source.path.is_dir(),
            imported=imported,
            scene=clip.survey.scene,
        )

    def steps(self, prompter: Callable[[], Prompter], segment: Segment) -> Iterator[Progress]:
        """`prompter` is called only if there are marks to follow, and `segment` if final masks are the reference."""
        sequence = self._sequence
        review = sequence.review(unaided=True)
        if any(frame.adjacent_offset not in frame.candidates for frame in review.frames):
            yield from self._adjacent_steps(review.frames)
            review = sequence.review(unaided=True)
        yield from following_steps(sequence, prompter, self._score_followed)
        # The unaided result is always finished, so that evaluation can tell it from what people added.
        yield from self.candidate_steps(review.frames, timed=True)
        groups = sequence.reference_groups()
        yield from final_reference_steps(sequence, groups, segment)
        yield from reference_steps(sequence, self.scorer, groups)
        review = sequence.review()
        if any(frame.missing for frame in review.frames):
            yield from self.candidate_steps(review.frames)
            yield from reference_steps(sequence, self.scorer, groups)
            review = sequence.review()
        yield from self.picked_steps(review.frames)
        yield from cause_steps(sequence, self.scorer, worst=_MAIN_CAUSE_FRAMES)

    def picked_steps(self, frames: Sequence[FrameReview]) -> Iterator[Progress]:
        """Stores the flows that these frames use or would use, and repairs the preferred ones."""
        stored = self._results.stored_flows()
        unstored = {
            each.frame: [
                offset for offset in {each.automatic_offset, each.pick.offset} if (each.frame, offset) not in stored
            ]
            for each in frames
        }
        yield from self._stage("Picked flows", unstored, lambda group: StepResults(kept=self._flows(unstored, group)))
        lacking = {each.frame: each for each in self._sequence.lacking_repairs(frames)}

        def compute(group: Sequence[int]) -> StepResults:
            return StepResults(
                repairs=self._repairs([(lacking[each], lacking[each].preferred_offset) for each in group])
            )

        wanted = {number: [frame.preferred_offset] for number, frame in lacking.items()}
        yield from self._stage("Repairing", wanted, compute, timed=True)

    def adjacent_steps(self, span: range) -> Iterator[Progress]:
        """All that a compared flow model needs, on these frames."""
        frames = self._sequence.review(unaided=True).frames[span.start : span.stop]
        yield from self._adjacent_steps(frames, f"Adjacent flows by {self._sequence.flow_name}")
        yield from reference_steps(self._sequence, self.scorer, self._sequence.reference_groups())

    def explanation_steps(self) -> Iterator[Progress]:
        """What only a person's review needs: causes, true scores, and what screening passed over. After `steps`."""
        sequence = self._sequence
        yield from cause_steps(sequence, self.scorer)
        yield from reference_steps(sequence, self.scorer, mask_group(sequence.clip))
        passed_over = [frame for frame in sequence.review(unaided=True).frames if len(frame.contenders) > 1]
        if any(offset not in frame.candidates for frame in passed_over for offset in frame.offsets):
            yield from self.filling_steps(passed_over)
            for groups in (sequence.reference_groups(), mask_group(sequence.clip)):
                yield from reference_steps(sequence, self.scorer, groups)

    def candidate_steps(
        self, frames: Iterable[FrameReview], *, timed: bool = False, keeps_flows: bool = True
    ) -> Iterator[Progress]:
        """Scores, against the color map, all that these frames lack. They must have their adjacent flows."""
        undecided = {frame.frame: frame for frame in frames if frame.missing}
        wanted = {number: frame.offsets if frame.screened else frame.missing for number, frame in undecided.items()}

        def compute(group: Sequence[int]) -> StepResults:
            step = self._candidates([undecided[frame] for frame in group])
            return step if keeps_flows else StepResults(scored=step.kept + step.scored)

        yield from self._stage("Candidates", wanted, compute, timed=timed, brief=True)

    def filling_steps(self, frames: Iterable[FrameReview]) -> Iterator[Progress]:
        """Scores all these frames' candidates. No proposal changes by that."""
        wanted = {each.frame: [offset for offset in each.offsets if offset not in each.candidates] for each in frames}
        yield from self._stage(
            "Other candidates", wanted, lambda group: StepResults(scored=self._flows(wanted, group)), brief=True
        )

    def examine(self, frame: FrameReview) -> bool:
        """Makes all of a frame's candidates ready to look at, flagged or not. False if they were."""
        lacking = [offset for offset in frame.offsets_on_offer if not self._results.has_flow(frame.frame, offset)]
        if not lacking:
            return False
        if self._results.motion_map(frame.frame, frame.adjacent_offset) is None:
            list(self._adjacent_steps([replace(frame, candidates={})]))
        packed = list(self._runner.threads.map(partial(pack, with_flow=True), self.compute(frame.frame, lacking)))
        self._results.add_viewed(packed, keep=(frame.adjacent_offset, frame.pick.offset))
        for groups in (self._sequence.reference_groups(), mask_group(self._sequence.clip)):
            score_frame(self._sequence, self.scorer, frame.frame, groups)
        return True

    def keep_repair(self, frame: FrameReview, offset: int) -> bool:
        """Makes a candidate's repair ready to look at. False if it was, or if there can be none."""
        if not frame.can_repair(offset) or self._sequence.stored_repair(frame, offset):
            return False
        self._results.add_step(repairs=[self.repair(frame, offset)])
        return True

    def repair(self, frame: FrameReview, offset: int) -> PackedRepair:
        """It saves nothing."""
        return PackedRepair.of(self._repairs([(frame, offset)])[0])

    def compute(self, frame: int, offsets: Sequence[int]) -> list[FlowResult]:
        """Scored against the color map. It saves nothing."""
        return self._flows({frame: offsets}, [frame])

    def compute_as_reviewed(self, frame: int, offsets: Sequence[int]) -> list[FlowResult]:
        """Scored against the frame's own reference. It saves nothing."""
        reference = self._sequence.reference_map(frame)
        if reference is None:
            return self.compute(frame, offsets)
        return self.scorer.flows([(frame, offset) for offset in offsets], {frame: reference})

    def _score_followed(self, frame: int) -> None:
        """At once, so that the plot fills in as the object is followed."""
        score_frame(self._sequence, self.scorer, frame, self._sequence.reference_groups())

    def _stage(
        self,
        name: str,
        wanted: Wanted,
        compute: Callable[[Sequence[int]], StepResults],
        *,
        timed: bool = False,
        brief: bool = False,
    ) -> Iterator[Progress]:
        """Stages with several flows a frame are `brief` on a CPU, to save memory and a click's wait for its turn."""
        size = self._runner.frames_a_step
        if self._runner.parallel:
            size = (size if self._interactive else max(size, _UNATTENDED_FRAMES)) // (2 if brief else 1)
        wanted = {frame: offsets for frame, offsets in wanted.items() if offsets}
        stage = Stage(name=name, wanted=wanted, compute=compute, frames_a_step=size, timed=timed)
        return stage.steps(self._sequence, self.scorer, self._runner.threads)

    def _adjacent_steps(self, frames: Iterable[FrameReview], name: str = "Adjacent flows") -> Iterator[Progress]:
        lacking = {each.frame: [each.adjacent_offset] for each in frames if each.adjacent_offset not in each.candidates}
        return self._stage(name, lacking, partial(self._adjacent, lacking), timed=True)

    def _color_maps(self, frames: Sequence[int], step: StepResults) -> dict[int, Map]:
        """Those that aren't stored are computed, and go into `step`."""
        maps = {frame: found for frame in frames if (found := self._results.reference_map(frame)) is not None}
        step.colors += self.scorer.color([frame for frame in frames if frame not in maps])
        return maps | {color.frame: color.saliency for color in step.colors}

    def _flows(self, wanted: Wanted, frames: Sequence[int], maps: Mapping[int, Map] | None = None) -> list[FlowResult]:
        pairs = [(frame, offset) for frame in frames for offset in wanted[frame]]
        computed = self.scorer.flows(pairs, maps or self._color_maps(frames, StepResults()))
        return [self._chains.checked(result) for result in computed]

    def _flow_to_next(self, frame: int) -> Flow:
        """A person may ask for a frame's candidates before its neighbors are analyzed."""
        if (stored := self._results.flow(frame, 1)) is not None:
            return stored
        return self.scorer.flows([(frame, 1)], self._color_maps([frame], StepResults()))[0].flow

    def _repairs(self, picks: Sequence[tuple[FrameReview, int]]) -> list[Repair]:
        keys = [self._sequence.outline_key(frame) for frame, _ in picks]
        readers = [
            self._repair_inputs(frame.frame, offset, key) for (frame, offset), key in zip(picks, keys, strict=True)
        ]
        inputs = list(self._runner.threads.map(call, readers))
        return [
            Repair(each.frame, each.offset, key, *repaired)
            for each, key, repaired in zip(inputs, keys, self.scorer.repair(inputs), strict=True)
        ]

    def _repair_inputs(self, frame: int, offset: int, key: str) -> Callable[[], RepairInputs]:
        """Any thread may call the result. The flow is as it is stored, so a repair is the same whenever it is made."""
        flow, motion_map = self._results.packed_flow(frame, offset), self._results.motion_map(frame, offset)
        if flow is None or motion_map is None:
            (fresh,) = self.compute(frame, [offset])
            flow, motion_map = pack_flow(fresh.flow), fresh.motion_map
        if (outline := self._results.reference_map(frame, key)) is None:
            raise ProjectError(f"Frame {frame} of {self._sequence.name} isn't analyzed. Run it again.")
        return lambda: RepairInputs(frame, offset, unpack_flow(*flow), motion_map, outline)

    def _adjacent(self, wanted: Wanted, frames: Sequence[int]) -> StepResults:
        step = StepResults()
        pairs = [(frame, offset) for frame in frames for offset in wanted[frame]]
        step.kept = [as_real(result) for result in self.scorer.flows(pairs, self._color_maps(frames, step))]
        return step

    def _candidates(self, frames: Sequence[FrameReview]) -> StepResults:
        step, policy = StepResults(), POLICIES[self._sequence.settings.policy]
        maps = self._color_maps([frame.frame for frame in frames], step)
        computed: dict[int, list[FlowResult]] = {frame.frame: [] for frame in frames}

        def lacking(frame: FrameReview) -> list[int]:
            known = {**frame.candidates, **{each.candidate.offset: each.candidate for each in computed[frame.frame]}}
            wanted = set(frame.missing)
            if frame.screened:
                wanted |= policy.screening.contenders(known[frame.adjacent_offset], frame.offsets, known)
            return sorted(wanted - known.keys())

        while any((wanted := {frame.frame: lacking(frame) for frame in frames}).values()):
            for result in self._flows(wanted, list(wanted), maps):
                computed[result.frame].append(result)
        for frame in frames:
            candidates = [result.candidate for result in computed[frame.frame]]
            adjacent = frame.candidates.get(frame.adjacent_offset, candidates[0])
            best = policy.choose(adjacent, candidates, None, exact=True)
            for result in computed[frame.frame]:
                keeps = result.candidate is best or result.candidate.offset == frame.pick.offset
                (step.kept if keeps else step.scored).append(result)
        return step
