"""Measuring the symptoms of flagged frames."""

from collections.abc import Iterator, Mapping

import numpy as np

from mqc.analysis.scorer import Scorer
from mqc.diagnosis.symptoms import Observation, Symptoms, measure_symptoms
from mqc.pick.records import FrameReview
from mqc.progress import Progress
from mqc.project.sequence import OpenSequence
from mqc.reference.plan import key_of

_NEIGHBORHOOD = 12


def cause_steps(sequence: OpenSequence, scorer: Scorer, *, worst: int | None = None) -> Iterator[Progress]:
    """Of all flagged frames, or only the `worst` few."""
    groups, known = sequence.reference_groups(), sequence.symptoms()
    areas = sequence.review_inputs().reference_areas
    flagged = [frame for frame in sequence.review().frames if frame.flagged and not frame.missing]
    chosen = {frame.frame for frame in sorted(flagged, key=lambda frame: frame.adjacent_score or 0)[:worst]}
    pending = [
        frame for frame in flagged if frame.frame in chosen and (frame.frame, frame.adjacent_offset) not in known
    ]
    for done, frame in enumerate(pending):
        yield Progress("Looking for causes", done, len(pending))
        keys = key_of(frame.frame, groups), key_of(frame.frame + frame.adjacent_offset, groups)
        if symptoms := _symptoms(sequence, scorer, frame, keys, areas):
            sequence.results.add_symptoms(frame.frame, frame.adjacent_offset, keys[0], symptoms)


def _symptoms(
    sequence: OpenSequence, scorer: Scorer, frame: FrameReview, keys: tuple[str, str], areas: Mapping[int, float]
) -> Symptoms | None:
    results, step = sequence.results, frame.adjacent_offset
    partner = frame.frame + step
    forward = results.flow(frame.frame, step)
    reference, partner_reference = results.reference_map(frame.frame, keys[0]), results.reference_map(partner, keys[1])
    motion_map = results.motion_map(frame.frame, step)
    if forward is None or motion_map is None or reference is None or partner_reference is None:
        return None
    pictures = {number: scorer.picture(number) for number in sorted((frame.frame, partner))}
    around = range(frame.frame - _NEIGHBORHOOD, frame.frame + _NEIGHBORHOOD + 1)
    seen = Observation(
        pictures=(pictures[frame.frame], pictures[partner]),
        forward=forward,
        backward=scorer.flows([(partner, -step)], {partner: partner_reference})[0].flow,
        references=(reference, partner_reference),
        motion_map=motion_map,
        usual_area=float(np.percentile([areas.get(other, 0) for other in around if other in frame.shot], 80)),
    )
    return measure_symptoms(seen)
