"""Working out which results a sequence still lacks, and in what order to compute them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from mqc.analysis.segmenting import find_pinned, segment
from mqc.cache.series import Place
from mqc.imaging.geometry import resize
from mqc.inference.records import FlowResult
from mqc.pick.policies import POLICIES
from mqc.pick.records import FrameReview
from mqc.progress import Progress
from mqc.project.diagnoses import diagnosed_output
from mqc.project.output import Output, Variant
from mqc.project.segment_plan import SegmentChoice, plan_shots
from mqc.project.segments import last_found, shown
from mqc.project.sequence import OpenSequence
from mqc.reference.base import Reference
from mqc.stages.estimates import Estimates
from mqc.stages.flows import VIEWED_FLOWS
from mqc.stages.following import following_steps
from mqc.stages.maps import ReferenceMaps
from mqc.stages.mask_estimates import MaskEstimates
from mqc.stages.stage import Made, Stage, Tools, save, save_in_steps, start_packing
from mqc.stages.symptoms import FlowSymptoms


class Analysis:
    """Computes what a sequence's review lacks, on the device's thread. It may stop or pause between any two steps."""

    def __init__(self, sequence: OpenSequence, tools: Tools) -> None:
        self._sequence, self._tools = sequence, tools
        self._results, self._flows = sequence.results, sequence.results.flows

    def steps(self) -> Iterator[Progress]:
        sequence, unaided, references = self._sequence, self._sequence.unaided(), self._sequence.references
        frames = unaided.review().frames
        if any(frame.adjacent_offset not in frame.candidates for frame in frames):
            yield from self._adjacent_steps(frames, "Adjacent flows")
            frames = unaided.review().frames
        if unsettled := [each for each in references.edited if not all(pin.is_settled for pin in each.pins.values())]:
            yield from self._deciding_steps(unaided, frames)
            frames = unaided.review().frames
            yield from find_pinned(unaided, unsettled, self._tools)
        # Each followed frame is scored at once, so that the plot fills in.
        for tracks in ([pin for each in references.edited for pin in each.pins.values()], references.tracks):
            yield from following_steps(tracks, self._tools, lambda frame: self.score(frame, references.maps))
        # The unaided result is always finished, so that evaluation can tell it from what people added.
        yield from self._deciding_steps(unaided, frames)
        yield from self._final_reference_steps(unaided, references.maps)
        yield from self._scoring_steps(references.maps)
        frames = sequence.review().frames
        if any(frame.missing for frame in frames):
            yield from self.candidate_steps(frames)
            yield from self._scoring_steps(references.maps)
            frames = sequence.review().frames
        if any(each.quality_of(each.automatic_offset, repaired=False) is None for each in frames):
            yield from self.weighing_steps(frames)
            frames = sequence.review().frames
        yield from self.picked_steps(frames, timer=self._results.timer)
        yield from self.verdict_steps(frames, Variant.PROPOSED)
        yield from self.cause_steps(each for each in sequence.review().frames if each.flow_needs_review)

    def collect(self) -> None:
        """After `steps`, which read all that is in use but the final masks, and what only a new result would need."""
        store = self._results.store
        store.reached.update(MaskEstimates(store, shot.run).key for shot in (*shown(store), *last_found(store)))
        store.reached.update(each.key for each in (self._flows.grays, self._flows.deviations) if each)
        store.cache.collect(store.reached)

    def weighing_steps(self, frames: Iterable[FrameReview]) -> Iterator[Progress]:
        """Estimates each proposal and the flow that it would replace. One that would do harm is then withdrawn."""
        references = self._sequence.references
        return self._estimate_steps(
            Output(references, each, Variant.UNREPAIRED, offset)
            for each in frames
            for offset in (each.adjacent_offset, each.automatic_offset)
        )

    def verdict_steps(self, frames: Iterable[FrameReview], variant: Variant) -> Iterator[Progress]:
        """Estimates the variant's flows, before and after their repair, which is best stored by now."""
        outputs = [Output.of(self._sequence.references, each, variant) for each in frames]
        return self._estimate_steps([*(replace(each, variant=Variant.UNREPAIRED) for each in outputs), *outputs])

    def picked_steps(self, frames: Sequence[FrameReview], *, timer: str = "") -> Iterator[Progress]:
        """Stores the flows that these frames use or would use, and repairs the preferred ones."""
        used = {(each.frame, offset) for each in frames for offset in (each.automatic_offset, each.pick.offset)}
        for place in self._flows.lacking(used):
            if viewed := self._flows.viewed.get(place):
                self._flows.put(place, viewed)
        yield from self._flows.steps(self._tools, used, "Picked flows")
        yield from self.repair_steps(frames, Variant.PROPOSED, timer=timer)

    def repair_steps(self, frames: Sequence[FrameReview], variant: Variant, *, timer: str = "") -> Iterator[Progress]:
        references, wanted = self._sequence.references, dict[Stage, list[Place]]()
        for output in (Output.of(references, frame, variant) for frame in frames):
            if output.outline:
                wanted.setdefault(references.outline_of(output.frame), []).append(output.place)
        for outline in (self._results.color, *references.maps):
            yield from self._results.repairs(outline).steps(
                self._tools, wanted.get(outline, ()), "Repairing", timer=timer
            )

    def adjacent_steps(self, span: range) -> Iterator[Progress]:
        """All that a compared flow model needs, on these frames."""
        frames = self._sequence.unaided().review().frames[span.start : span.stop]
        yield from self._adjacent_steps(frames, f"Adjacent flows by {self._results.flow_name}")
        yield from self._scoring_steps(self._sequence.references.maps)

    def explanation_steps(self) -> Iterator[Progress]:
        """What only a person's review needs: causes, true scores, and what screening passed over. After `steps`."""
        references = self._sequence.references
        yield from self.cause_steps(self._sequence.review().frames)
        yield from self._scoring_steps(references.true_masks)
        yield from self.filling_steps(
            each for each in self._sequence.unaided().review().frames if len(each.contenders) > 1
        )
        yield from self._scoring_steps([*references.maps, *references.true_masks])

    def cause_steps(self, frames: Iterable[FrameReview]) -> Iterator[Progress]:
        """Of those frames that are flagged, or whose flow is poor."""
        wanted: dict[Estimates, list[Place]] = {}
        for output in filter(None, (diagnosed_output(self._sequence.references, each) for each in frames)):
            wanted.setdefault(output.estimates, []).append(output.place)
        for estimates, places in wanted.items():
            yield from FlowSymptoms(estimates).steps(self._tools, places, "Looking for causes")

    def candidate_steps(
        self, frames: Iterable[FrameReview], *, timer: str = "", keeps_flows: bool = True
    ) -> Iterator[Progress]:
        """Scores, against the color map, all that these frames lack. They must have their adjacent flows."""
        undecided = {frame.frame: frame for frame in frames if frame.missing}
        places = [(number, offset) for number, frame in undecided.items() for offset in frame.offsets_on_offer]

        def compute(group: Sequence[Place]) -> Iterator[Made]:
            return self._search([undecided[number] for number in dict(group)], keeps_flows=keeps_flows)

        return save_in_steps(self._flows, self._tools, "Candidates", places, compute, timer=timer)

    def filling_steps(self, frames: Iterable[FrameReview]) -> Iterator[Progress]:
        """Scores all these frames' candidates. No proposal changes by that."""
        places = [(each.frame, offset) for each in frames for offset in each.offsets if offset not in each.candidates]
        compute = partial(self._flows.compute, self._tools, keeps_flows=False)
        return save_in_steps(self._flows, self._tools, "Other candidates", places, compute)

    def examine(self, frame: FrameReview) -> bool:
        """Makes all of a frame's candidates ready to look at, flagged or not. False if they were."""
        flows, store, references = self._flows, self._results.store, self._sequence.references
        if not (lacking := flows.viewed.lacking(flows.lacking((frame.frame, each) for each in frame.offsets_on_offer))):
            return False
        kept = frame.adjacent_offset, frame.pick.offset
        results = (
            made._replace(series=flows.viewed) if made.series is flows and made.place[1] not in kept else made
            for made in flows.compute(self._tools, lacking)
        )
        save(store, start_packing(self._tools, results))
        store.cache.trim(flows.viewed.key, VIEWED_FLOWS)
        self.score(frame.frame, [*references.maps, *references.true_masks])
        return True

    def keep_repair(self, frame: FrameReview, offset: int) -> bool:
        """Makes a candidate's repair ready to look at. False if its outline is still to be made."""
        outline = self._sequence.references.outline_of(frame)
        if not frame.can_repair(offset) or outline.get((frame.frame, 0)) is None:
            return False
        self._results.repairs(outline).make(self._tools, [(frame.frame, offset)])
        return True

    def _deciding_steps(self, unaided: OpenSequence, frames: Iterable[FrameReview]) -> Iterator[Progress]:
        yield from self.candidate_steps(frames, timer=self._results.timer)
        yield from Analysis(unaided, self._tools).weighing_steps(unaided.review().frames)

    def _estimate_steps(self, outputs: Iterable[Output]) -> Iterator[Progress]:
        wanted: dict[Stage, set[Place]] = {}
        for output in outputs:
            if output.frame.decided and output.frame.estimates is not None:
                wanted.setdefault(output.estimates, set()).add(output.place)
        for stage, places in wanted.items():
            yield from stage.steps(self._tools, places, "Estimating the quality", timer=self._results.timer)

    def _adjacent_steps(self, frames: Iterable[FrameReview], title: str) -> Iterator[Progress]:
        places = [(each.frame, each.adjacent_offset) for each in frames if each.adjacent_offset not in each.candidates]
        flows, tools = self._flows, self._tools
        return save_in_steps(
            flows, tools, title, places, lambda group: flows.compute(tools, group), timer=self._results.timer
        )

    def _search(self, frames: Sequence[FrameReview], *, keeps_flows: bool) -> Iterator[Made]:
        """Computes each frame's contenders, and keeps the flows of the best and of the pick."""
        policy = POLICIES[self._sequence.settings.policy]
        maps, new_maps = self._results.color.stored_or_made(self._tools, (frame.frame for frame in frames))
        computed: Mapping[int, list[FlowResult]] = {frame.frame: [] for frame in frames}

        def lacking(frame: FrameReview) -> list[int]:
            known = {**frame.candidates, **{each.candidate.offset: each.candidate for each in computed[frame.frame]}}
            wanted = set(frame.missing)
            if frame.screened:
                wanted |= policy.screening.contenders(known[frame.adjacent_offset], frame.offsets, known)
            return sorted(wanted - known.keys())

        while places := [(frame.frame, offset) for frame in frames for offset in lacking(frame)]:
            for result in self._flows.estimate(self._tools, places, maps):
                computed[result.frame].append(result)
        yield from new_maps
        kept: list[FlowResult] = []
        for frame in frames if keeps_flows else ():
            candidates = [result.candidate for result in computed[frame.frame]]
            best = policy.choose(
                frame.candidates.get(frame.adjacent_offset, candidates[0]), candidates, None, exact=True
            )
            kept += (
                each for each in computed[frame.frame] if each.candidate.offset in (best.offset, frame.pick.offset)
            )
        yield from self._flows.made(self._tools, chain(*computed.values()), kept=kept)

    def _scoring_steps(self, references: Sequence[ReferenceMaps]) -> Iterator[Progress]:
        """Scores the stored motion maps against these references."""
        scored = self._flows.color_scores.facts() if references else {}
        for maps in references:
            title, frames = f"Scoring against the {maps.group.kind} reference", set(maps.group.frames)
            places = [place for place in scored if place[0] in frames]
            yield from maps.steps(self._tools, {(frame, 0) for frame, _ in places}, title)
            made = maps.areas()
            yield from self._results.scores(maps).steps(
                self._tools, (each for each in places if each[0] in made), title
            )

    def score(self, frame: int, references: Sequence[ReferenceMaps]) -> None:
        """As `_scoring_steps`, for one frame and at once."""
        places = self._flows.color_scores.facts(range(frame, frame + 1))
        for maps in (each for each in references if places and frame in each.group.frames):
            maps.make(self._tools, [(frame, 0)])
            if maps.get((frame, 0)):
                self._results.scores(maps).make(self._tools, places)

    def _final_reference_steps(self, unaided: OpenSequence, references: Sequence[ReferenceMaps]) -> Iterator[Progress]:
        """Stores the unaided final maps as reference maps, where those are the reference and lacking."""
        finals = (maps for maps in references if maps.group.kind == Reference.FINAL)
        if not (
            lacking := {maps.group.frames[0]: maps for maps in finals if len(maps.areas()) < len(maps.group.frames)}
        ):
            return
        plans = [plan for plan in plan_shots(unaided, unaided.review()) if plan.shot.start in lacking]
        yield from segment(runs := SegmentChoice().runs(unaided, plans), self._tools)
        for run in runs:
            maps = lacking[run.plan.shot.start]
            for done, frame in enumerate(run.plan.shot):
                yield Progress("Taking the final masks as the reference", done, len(run.plan.shot))
                maps.put((frame, 0), maps.made(frame, resize(run.cropped_map(frame), maps.size)).pack())
