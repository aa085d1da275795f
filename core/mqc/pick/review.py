"""From stored scores to what is flagged, proposed and picked. It computes no flow, so it is cheap to redo."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from statistics import median
from typing import NamedTuple

from mqc.pick import paper
from mqc.pick.policies import PickPolicy
from mqc.pick.records import (
    Candidate,
    FlowKind,
    FrameReview,
    MaskQuality,
    Pick,
    PickedBy,
    Qualities,
    Refusal,
    Unresolved,
)
from mqc.pick.screening import nearest
from mqc.reference.base import Reference, ReferenceKind
from mqc.reference.kinds import REFERENCES

_VISIBLE_GAIN = 0.005


@dataclass(frozen=True, kw_only=True)
class ReviewInputs:
    """All that a review is worked out from. Each mapping is by frame; a shot's threshold stands at its first."""

    shots: Sequence[range]
    candidates: Mapping[int, Mapping[int, Candidate]]
    reference_areas: Mapping[int, float]
    screening: bool = False
    archive: "Archive | None" = None
    references: Mapping[int, Reference] = field(default_factory=dict)
    freezes: Sequence[range] = ()
    thresholds: Mapping[int, float] = field(default_factory=dict)
    picks: Mapping[int, Pick] = field(default_factory=dict)
    excluded: frozenset[int] = frozenset()
    repairs: bool = False
    repair_off: frozenset[int] = frozenset()
    estimates: Mapping[int, Qualities] | None = None
    mask_qualities: Mapping[int, MaskQuality] = field(default_factory=dict)
    accepted: Mapping[int, float] = field(default_factory=dict)
    by_color: "ReviewInputs | None" = None
    """The same against the color map, which outlines the frames whose own reference mustn't."""


class Archive(NamedTuple):
    """What an earlier version left, by frame and offset. Nothing can be added to it, so no more is asked."""

    proposals: Set[tuple[int, int]]
    repairs: Set[tuple[int, int]]


class ShotFacts(NamedTuple):
    """What a frame's review needs to know of the rest of its shot."""

    avg_sm: float | None
    threshold: float | None
    settled: bool
    """Until every adjacent flow is in, avgSM is provisional, and nothing is proposed."""
    median_area: float
    median_color_area: float


@dataclass(frozen=True, kw_only=True)
class Summary:
    frames: int
    complete: bool
    avg_sm: float | None
    """Over all shots. Each shot is judged by its own."""
    low_quality: int
    replaced: int
    unresolved: int
    unapplied: int
    repaired: int = 0
    flagged: int = 0
    """Low quality, or weak."""
    to_review: int = 0
    excluded: int = 0

    def __str__(self) -> str:
        mean = "none" if self.avg_sm is None else f"{self.avg_sm:.3f}"
        counts = f"{self.flagged} flagged, {self.replaced} replaced, "
        counts += f"{self.repaired} repaired, " * bool(self.repaired) + f"{self.to_review} to review"
        return f"{self.frames} frames, avgSM {mean}, {counts}"


@dataclass(frozen=True)
class Review:
    frames: Sequence[FrameReview]
    shots: Sequence[range]
    facts: Mapping[range, ShotFacts]

    def summary(self) -> Summary:
        frames = self.frames
        scores = [frame.candidates[1].score for frame in frames if frame.adjacent_offset == 1 and 1 in frame.candidates]
        return Summary(
            frames=len(frames),
            complete=all(frame.is_finished for frame in frames),
            avg_sm=paper.avg_sm(scores) if scores else None,
            low_quality=sum(frame.low_quality for frame in frames),
            flagged=sum(frame.flagged for frame in frames),
            replaced=sum(frame.replaced for frame in frames),
            unresolved=sum(frame.left_unresolved for frame in frames),
            to_review=sum(frame.needs_review for frame in frames),
            excluded=sum(frame.excluded for frame in frames),
            repaired=sum(frame.repaired for frame in frames),
            unapplied=sum(frame.unapplied for frame in frames),
        )


def review(inputs: ReviewInputs, n: int, policy: PickPolicy) -> Review:
    facts = {shot: _shot_facts(inputs, shot) for shot in inputs.shots}
    freezes = {frame: freeze for freeze in inputs.freezes for frame in freeze}
    reviewers = (_ShotReviewer(shot, facts[shot], inputs, freezes, n, policy) for shot in inputs.shots)
    return Review([reviewer.review(frame) for reviewer in reviewers for frame in reviewer.shot], inputs.shots, facts)


def review_again(earlier: Review, frames: range, inputs: ReviewInputs, n: int, policy: PickPolicy) -> Review:
    """After these frames were edited, or had more candidates scored. `inputs` need hold no other frame."""
    freezes = {frame: freeze for freeze in inputs.freezes for frame in frames if frame in freeze}
    reviews = list(earlier.frames)
    for frame in frames:
        shot = reviews[frame].shot
        reviews[frame] = _ShotReviewer(shot, earlier.facts[shot], inputs, freezes, n, policy).review(frame)
    return replace(earlier, frames=reviews)


class _Flags(NamedTuple):
    low_quality: bool = False
    weak: bool = False
    examined: bool = False


class _Contenders(NamedTuple):
    offsets: Set[int]
    others: Refusal = Refusal.UNDECIDED
    """Why the rest don't compete."""


class _Decision(NamedTuple):
    proposal: int | None = None
    doubt: Unresolved | None = None
    unresolved: Unresolved | None = None
    refusals: Mapping[int, str] = {}


class _Repair(NamedTuple):
    outline: Reference | None = None
    unrepairable: tuple[int, ...] = ()
    harms: bool = False


class _ShotReviewer:
    """Each frame takes four steps: flag it, choose its contenders, decide among them, and see what can be repaired."""

    def __init__(
        self,
        shot: range,
        facts: ShotFacts,
        inputs: ReviewInputs,
        freezes: Mapping[int, range],
        n: int,
        policy: PickPolicy,
    ) -> None:
        self.shot, self._inputs, self._freezes, self._n, self._policy = shot, inputs, freezes, n, policy
        self._avg_sm, self._threshold, self._settled, self._median_area, self._median_color_area = facts

    def review(self, frame: int) -> FrameReview:
        step, known = paper.adjacent_offset(frame, self.shot), self._inputs.candidates.get(frame, {})
        if step in known and known[step].kind == FlowKind.MISMATCHED:  # It is what the others are held against.
            known = {**known, step: replace(known[step], kind=FlowKind.MOVING)}
        reference = REFERENCES[self._inputs.references.get(frame, Reference.COLOR)]
        adjacent, offsets, pick = known.get(step), self._offsets(frame, step), self._pick(frame, step, reference)
        flags, contenders, decision = _Flags(), _Contenders({step}, Refusal.NOT_EXAMINED), _Decision()
        repair, decided = _Repair(), False
        estimates = None if self._inputs.estimates is None else self._inputs.estimates.get(frame, {})
        if adjacent:
            flags = self._flag(adjacent)
            if flags.examined:
                contenders = self._choose_contenders(frame, adjacent, offsets, reference)
            if not (decided := self._settled and contenders.offsets <= known.keys()):
                decision = _Decision(refusals=dict.fromkeys(_passed_over(known, offsets, adjacent), Refusal.UNDECIDED))
            else:
                decision = self._decide(frame, offsets, adjacent, contenders, reference, flags, estimates or {})
                if self._inputs.repairs and flags.examined:
                    repair = self._plan_repair(frame, contenders, reference, decision, pick)
                    repair = self._unless_harmful(repair, decision.proposal or step, estimates or {})
        return FrameReview(
            frame=frame,
            shot=self.shot,
            reference=reference.name,
            adjacent_offset=step,
            offsets=tuple(sorted(offsets)),
            candidates=known,
            contenders=tuple(sorted(contenders.offsets)),
            screened=contenders.others == Refusal.NOT_REACHED,
            avg_sm=self._avg_sm,
            threshold=self._threshold,
            low_quality=flags.low_quality,
            weak=flags.weak,
            doubt=decision.doubt,
            missing=tuple(sorted({*contenders.offsets, pick.offset} - known.keys())),
            decided=decided,
            proposal=decision.proposal,
            refusals=decision.refusals,
            unresolved=decision.unresolved,
            pick=pick,
            excluded=frame in self._inputs.excluded,
            outline=repair.outline,
            unrepairable=repair.unrepairable,
            repair_off=frame in self._inputs.repair_off,
            repair_harms=repair.harms,
            estimates=estimates,
            mask_quality=self._inputs.mask_qualities.get(frame),
            accepted=self._inputs.accepted.get(frame),
        )

    def _offsets(self, frame: int, step: int) -> set[int]:
        offsets = {step, *paper.candidate_offsets(frame, self.shot, self._n)}
        if self._n and frame in self._freezes:
            offsets.update(self._policy.offsets_past_freeze(frame, self.shot, self._freezes[frame]))
        return offsets

    def _pick(self, frame: int, step: int, reference: ReferenceKind) -> Pick:
        pick = self._inputs.picks.get(frame)
        return pick if pick and frame + pick.offset in self.shot else Pick(step, PickedBy.ADJACENT, reference.name)

    def _flag(self, adjacent: Candidate) -> _Flags:
        if not adjacent.offset or self._threshold is None:
            return _Flags()
        low_quality = paper.is_low_quality(adjacent.score, self._threshold)
        examined = self._n > 0 and self._policy.examines(low_quality=low_quality)
        return _Flags(low_quality, self._policy.is_weak(adjacent.score), examined)

    def _choose_contenders(
        self, frame: int, adjacent: Candidate, offsets: set[int], reference: ReferenceKind
    ) -> _Contenders:
        known = self._inputs.candidates[frame]
        if archive := self._inputs.archive:
            proposals = {offset for offset in offsets & known.keys() if (frame, offset) in archive.proposals}
            return _Contenders({adjacent.offset, *proposals}, Refusal.EARLIER_VERSION)
        if self._inputs.screening and self._policy.is_good_enough(adjacent.score):
            if reference.screened:
                return _Contenders({adjacent.offset}, Refusal.GOOD_ENOUGH)
            return _Contenders(nearest(offsets), Refusal.ONLY_NEAREST)  # A better reference can still tell them apart.
        if self._inputs.screening and reference.screened:
            return _Contenders(self._policy.screening.contenders(adjacent, offsets, known), Refusal.NOT_REACHED)
        return _Contenders(offsets)

    def _decide(
        self,
        frame: int,
        offsets: set[int],
        adjacent: Candidate,
        contenders: _Contenders,
        reference: ReferenceKind,
        flags: _Flags,
        estimates: Qualities,
    ) -> _Decision:
        policy, known, area = self._policy, self._inputs.candidates[frame], self._inputs.reference_areas[frame]
        candidates = [known[offset] for offset in sorted(contenders.offsets)] if flags.examined else []
        witnesses = list(known.values()) if self._inputs.archive else candidates
        doubt = None if reference.by_person else policy.guards.doubt(witnesses, area, self._median_area)
        distrust = doubt if area else Unresolved.NO_OBJECT
        chosen = policy.choose(adjacent, candidates, distrust, exact=reference.exact)
        others = dict.fromkeys(known, contenders.others)
        before, after = (estimates.get((each.offset, False)) for each in (adjacent, chosen))
        if policy.expects_harm(before, after, of_repair=False):
            chosen, others = adjacent, others | dict.fromkeys(contenders.offsets, Refusal.HARMFUL)
        flagged = flags.examined and (flags.low_quality or flags.weak)
        return _Decision(
            proposal=None if chosen is adjacent else chosen.offset,
            doubt=doubt,
            unresolved=policy.unresolved(adjacent, chosen, candidates, distrust) if flagged else None,
            refusals={
                offset: policy.objection(known[offset], adjacent, distrust, exact=reference.exact) or others[offset]
                for offset in _passed_over(known, offsets, chosen)
            },
        )

    def _plan_repair(
        self, frame: int, contenders: _Contenders, reference: ReferenceKind, decision: _Decision, pick: Pick
    ) -> _Repair:
        guards, inputs, outline, doubt = self._policy.guards, self._inputs, reference.name, decision.doubt
        if not reference.outlines_repair and inputs.by_color:
            inputs, outline = inputs.by_color, Reference.COLOR
        known, area = inputs.candidates.get(frame, {}), inputs.reference_areas.get(frame, 0)
        if outline != reference.name:
            doubt = guards.doubt(
                [known[offset] for offset in known.keys() & contenders.offsets], area, self._median_color_area
            )
        if archive := self._inputs.archive:
            lacking = tuple(offset for offset in {*known, pick.offset} if (frame, offset) not in archive.repairs)
            return _Repair(None if doubt and pick.offset in lacking else outline, lacking)
        if doubt or not area:
            return _Repair()
        return _Repair(outline, guards.unrepairable(known.values(), trusted=REFERENCES[outline].by_person))

    def _unless_harmful(self, repair: _Repair, offset: int, estimates: Qualities) -> _Repair:
        before, after = (estimates.get((offset, repaired)) for repaired in (False, True))
        if repair.outline and self._policy.expects_harm(before, after, of_repair=True):
            return _Repair(repair.outline, (*repair.unrepairable, offset), harms=True)
        return repair


def _shot_facts(inputs: ReviewInputs, shot: range) -> ShotFacts:
    scores = [adjacent.score for frame in shot[:-1] if (adjacent := inputs.candidates.get(frame, {}).get(1))]
    avg_sm = paper.avg_sm(scores) if scores else None
    areas = _median_area(inputs, shot), _median_area(inputs.by_color, shot) if inputs.by_color else 0
    return ShotFacts(avg_sm, inputs.thresholds.get(shot.start, avg_sm), len(scores) == len(shot) - 1, *areas)


def _median_area(inputs: ReviewInputs, shot: range) -> float:
    return median([area for frame in shot if (area := inputs.reference_areas.get(frame))] or [0])


def _passed_over(known: Mapping[int, Candidate], offsets: Set[int], chosen: Candidate) -> list[int]:
    higher = [
        offset for offset, each in known.items() if each.score > chosen.score + _VISIBLE_GAIN and offset in offsets
    ]
    return sorted(higher, key=lambda offset: -known[offset].score)
