"""From stored scores to what is flagged, proposed and picked. It computes no flow, so it is cheap to redo."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median

from mqc.pick import guarded, paper, screening
from mqc.pick.records import Candidate, FrameReview, Pick, PickedBy, Reference, Unresolved
from mqc.settings import Policy


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """Each mapping is by frame; a shot's threshold stands at its first."""

    shots: Sequence[range]
    candidates: Mapping[int, Mapping[int, Candidate]]
    reference_areas: Mapping[int, float]
    screened: Mapping[int, Mapping[int, Candidate]] | None = None
    """None where every candidate is to be scored at full size."""
    references: Mapping[int, Reference] = field(default_factory=dict)
    freezes: Sequence[range] = ()
    thresholds: Mapping[int, float] = field(default_factory=dict)
    picks: Mapping[int, Pick] = field(default_factory=dict)
    excluded: frozenset[int] = frozenset()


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

    def __str__(self) -> str:
        mean = "none" if self.avg_sm is None else f"{self.avg_sm:.3f}"
        counts = f"{self.low_quality} low quality, {self.replaced} replaced, {self.unresolved} unresolved"
        return f"{self.frames} frames, avgSM {mean}, {counts}"


@dataclass(frozen=True)
class Review:
    frames: Sequence[FrameReview]
    shots: Sequence[range]

    def summary(self) -> Summary:
        frames = self.frames
        scores = [frame.candidates[1].score for frame in frames if frame.adjacent_offset == 1 and 1 in frame.candidates]
        return Summary(
            frames=len(frames),
            complete=not any(frame.missing for frame in frames),
            avg_sm=paper.avg_sm(scores) if scores else None,
            low_quality=sum(frame.low_quality for frame in frames),
            replaced=sum(frame.replaced for frame in frames),
            unresolved=sum(frame.needs_person for frame in frames),
            unapplied=sum(frame.unapplied for frame in frames),
        )


def review(evidence: Evidence, n: int, policy: Policy) -> Review:
    freezes = {frame: freeze for freeze in evidence.freezes for frame in freeze}
    frames = [frame for shot in evidence.shots for frame in _review_shot(shot, evidence, freezes, n, policy)]
    return Review(frames, evidence.shots)


def _review_shot(
    shot: range, evidence: Evidence, freezes: Mapping[int, range], n: int, policy: Policy
) -> Iterator[FrameReview]:
    known = {frame: evidence.candidates.get(frame, {}) for frame in shot}
    scores = [known[frame][1].score for frame in shot[:-1] if 1 in known[frame]]
    avg_sm = paper.avg_sm(scores) if scores else None
    threshold = evidence.thresholds.get(shot.start, avg_sm)
    # Until every adjacent flow is in, avgSM is provisional, and nothing is proposed.
    settled = len(scores) == len(shot) - 1
    median_area = median([area for frame in shot if (area := evidence.reference_areas.get(frame))] or [0])
    is_guarded = policy == Policy.GUARDED

    for frame in shot:
        step = paper.adjacent_offset(frame, shot)
        offsets = {step, *paper.candidate_offsets(frame, shot, n)}
        if n and is_guarded and frame in freezes:
            offsets.update(guarded.offsets_past_freeze(frame, shot, freezes[frame]))
        reference = evidence.references.get(frame, Reference.COLOR)
        pick = evidence.picks.get(frame)
        if pick is None or frame + pick.offset not in shot:
            pick = Pick(step, PickedBy.ADJACENT, reference)
        adjacent = known[frame].get(step)
        low_quality = weak = False
        if adjacent and step and threshold is not None:
            low_quality = paper.is_low_quality(adjacent.score, threshold)
            weak = is_guarded and guarded.is_weak(adjacent.score)
        examined = n > 0 and (low_quality or (is_guarded and bool(adjacent and step) and threshold is not None))
        contenders, screened, unscreened = offsets if examined else {step}, {}, set()
        if examined and adjacent and evidence.screened is not None:
            if not low_quality and guarded.is_good(adjacent.score):
                contenders = screening.nearest(offsets)
            elif reference == Reference.COLOR and screening.saves_work(offsets):
                screened = {
                    offset: each for offset, each in evidence.screened.get(frame, {}).items() if offset in offsets
                }
                unscreened = offsets - screened.keys()
                contenders = {step} if unscreened else screening.finalists(screened)
        missing = {*contenders, pick.offset} - known[frame].keys() | unscreened

        chosen, doubt, unresolved = adjacent, None, None
        if adjacent and settled and not unscreened and contenders <= known[frame].keys():
            candidates = [known[frame][offset] for offset in sorted(contenders)] if examined else []
            area = evidence.reference_areas[frame]
            if reference in (Reference.COLOR, Reference.IMPORTED):
                doubt = guarded.doubt([*candidates, *screened.values()], area, median_area)
            if examined and is_guarded:
                chosen, unresolved = guarded.decide(
                    adjacent, candidates, doubt if area else Unresolved.NO_OBJECT, exact=reference == Reference.MASK
                )
            elif examined:
                chosen = paper.best_candidate(adjacent, candidates)
        yield FrameReview(
            frame=frame,
            shot=shot,
            reference=reference,
            adjacent_offset=step,
            offsets=tuple(sorted(offsets)),
            candidates=known[frame],
            contenders=tuple(sorted(contenders)),
            screened=screened,
            unscreened=tuple(sorted(unscreened)),
            avg_sm=avg_sm,
            threshold=threshold,
            low_quality=low_quality,
            weak=weak,
            doubt=doubt,
            missing=tuple(sorted(missing)),
            proposal=chosen.offset if chosen and chosen is not adjacent else None,
            unresolved=unresolved if low_quality or weak else None,
            pick=pick,
            excluded=frame in evidence.excluded,
        )
