"""Making the maps of references other than the color map, and scoring the stored motion maps against them."""

from collections.abc import Callable, Iterator, Sequence

from mqc.analysis.scorer import Scorer, map_size
from mqc.imaging.arrays import Map
from mqc.imaging.geometry import Size, resize
from mqc.imaging.picture_files import decode_image
from mqc.progress import Job, Progress
from mqc.project.results import ReferenceResult
from mqc.project.segment_plan import ShotPlan, plan_shots
from mqc.project.segments import SegmentedShot
from mqc.project.sequence import OpenSequence
from mqc.reference.base import Reference, ReferenceGroup
from mqc.reference.plan import group_of

Segment = Callable[[Sequence[ShotPlan]], Job[list[SegmentedShot]]]


def reference_steps(sequence: OpenSequence, scorer: Scorer, groups: Sequence[ReferenceGroup]) -> Iterator[Progress]:
    wanted = sequence.results.candidates() if groups else {}
    for group in groups:
        scored = sequence.results.candidates(group.key)
        pending = [frame for frame in group.frames if wanted.get(frame, {}).keys() - scored.get(frame, {}).keys()]
        for done, frame in enumerate(pending):
            yield Progress(f"Scoring against the {group.kind} reference", done, len(pending))
            score_frame(sequence, scorer, frame, [group])


def final_reference_steps(
    sequence: OpenSequence, groups: Sequence[ReferenceGroup], segment: Segment
) -> Iterator[Progress]:
    """Stores the unaided final maps as reference maps, where those are the reference and lacking."""
    results, crop = sequence.results, sequence.clip.survey.crop
    lacking = {
        group.frames[0]: group.key
        for group in groups
        if group.kind == Reference.FINAL and len(results.reference_areas(group.key)) < len(group.frames)
    }
    if not lacking:
        return
    plans = [plan for plan in plan_shots(sequence, sequence.review(unaided=True)) if plan.shot.start in lacking]
    for shot in (yield from segment(plans)):
        for done, frame in enumerate(shot.frames):
            yield Progress("Taking the final masks as the reference", done, len(shot.frames))
            final = decode_image(sequence.segments.final_map(shot.run, frame))[crop.slices]
            _add_map(sequence, lacking[shot.frames.start], frame, resize(final, _map_size(sequence)))


def score_frame(sequence: OpenSequence, scorer: Scorer, frame: int, groups: Sequence[ReferenceGroup]) -> None:
    """Scores whichever of the frame's motion maps lack a score, if it is in a group whose map can be made yet."""
    results, group = sequence.results, group_of(frame, groups)
    if group is None or not (unscored := results.unscored(frame, group.key)):
        return
    if (reference := results.reference_map(frame, group.key)) is None:
        if (reference := group.map_of(frame, _map_size(sequence))) is None:
            return
        _add_map(sequence, group.key, frame, reference)
    results.add_scores(group.key, [(frame, candidate) for candidate in scorer.rescore(unscored, reference)])


def _map_size(sequence: OpenSequence) -> Size:
    return map_size(sequence.clip.working_size(sequence.settings.working_size))


def _add_map(sequence: OpenSequence, key: str, frame: int, reference: Map) -> None:
    sequence.results.add_reference(key, ReferenceResult(frame, reference, float((reference > 127).mean())))
