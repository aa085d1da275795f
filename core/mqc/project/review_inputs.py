"""Gathering the stored scores and the edits that a review is made from."""

from dataclasses import replace

from mqc.pick.records import Candidate
from mqc.pick.review import Archive, ReviewInputs
from mqc.project.mask_quality import mask_qualities
from mqc.project.references import References
from mqc.reference.kinds import REFERENCES
from mqc.stages.maps import Maps


def review_inputs(references: References, frames: range | None = None) -> ReviewInputs:
    """Of all frames, or only these."""
    results, every = references.results, frames or range(len(references.clip))
    edits = references.edits if frames is None else references.edits.within(frames)

    def scored(reference: Maps) -> tuple[dict[int, dict[int, Candidate]], dict[int, float]]:
        areas, candidates = reference.areas(frames), results.scores(reference).candidates(frames)
        return {frame: own for frame, own in candidates.items() if frame in areas}, areas

    with results.store.cache.transaction(write=False):
        candidates, areas = scored(results.color)
        by_color = ReviewInputs(shots=references.shots, candidates=dict(candidates), reference_areas=dict(areas))
        kinds = {}
        for maps in references.maps:
            own_candidates, own_areas = scored(maps)
            for frame in (
                maps.group.frames if frames is None else [each for each in frames if references.of(each) is maps]
            ):
                candidates[frame], areas[frame] = own_candidates.get(frame, {}), own_areas.get(frame, 0)
                kinds[frame] = maps.group.kind
        return replace(
            by_color,
            candidates=candidates,
            reference_areas=areas,
            references=kinds,
            by_color=by_color,
            freezes=results.clip.freezes,
            screening=results.settings.screening,
            repairs=results.settings.repairs,
            archive=_archive(references, frames) if results.is_archived else None,
            estimates=None if results.is_archived else _estimates(references, every),
            mask_qualities=mask_qualities(references, every),
            accepted=edits.accepted(),
            repair_off=frozenset(edits.repair_off()),
            thresholds=edits.thresholds(),
            picks=edits.auto_picks() | edits.picks(),
            excluded=frozenset(edits.excluded()),
        )


def _estimates(references: References, frames: range) -> dict[int, dict[tuple[int, bool], float]]:
    found: dict[int, dict[tuple[int, bool], float]] = {}
    for stage, own in references.estimating(frames):
        for (frame, offset), quality in stage.facts(range(own[0], own[-1] + 1)).items():
            if references.of(frame) is stage.reference:
                found.setdefault(frame, {})[offset, stage.of_repairs] = quality
    return found


def _archive(references: References, frames: range | None) -> Archive:
    """Its proposals are those that were applied, or else the flows that were kept."""
    results = references.results
    outlining = [maps for maps in references.maps if REFERENCES[maps.group.kind].outlines_repair]
    repairs = {
        place
        for outline in (results.color, *outlining)
        for place in results.repairs(outline).facts(frames)
        if outline is (own if (own := references.of(place[0])) in outlining else results.color)
    }
    applied = {(frame, pick.offset) for frame, pick in references.edits.auto_picks().items()}
    return Archive(applied or results.flows.facts(frames).keys(), repairs)
