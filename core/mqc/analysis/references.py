"""Making the maps of references other than the color map, and scoring the stored motion maps against them."""

from collections.abc import Iterator, Sequence
from functools import partial

from mqc.analysis.scorer import Scorer, map_size
from mqc.errors import ProjectError
from mqc.progress import Progress
from mqc.project.results import ReferenceResult
from mqc.project.sequence import OpenSequence
from mqc.reference.base import AnalyzedFrame, MapInputs, ReferenceGroup


def reference_steps(sequence: OpenSequence, scorer: Scorer, groups: Sequence[ReferenceGroup]) -> Iterator[Progress]:
    results = sequence.results
    size = map_size(sequence.clip.working_size(sequence.settings.working_size))
    inputs = MapInputs(
        size=size, color_map=lambda picture: scorer.color_maps([picture])[0], analyzed=partial(_analyzed, sequence)
    )
    for group in groups:
        lacking = set(group.frames) - results.reference_areas(group.key).keys()
        map_of = (yield from group.prepare(inputs)) if lacking else None
        scored, wanted = results.candidates(group.key), results.candidates()
        pending = [frame for frame in group.frames if wanted.get(frame, {}).keys() - scored.get(frame, {}).keys()]
        for done, frame in enumerate(pending):
            yield Progress(f"Scoring against the {group.kind} reference", done, len(pending))
            if map_of and frame in lacking:
                saliency = map_of(frame)
                results.add_reference(group.key, ReferenceResult(frame, saliency, float((saliency > 127).mean())))
            rescore(sequence, scorer, frame, group.key)


def rescore(sequence: OpenSequence, scorer: Scorer, frame: int, key: str) -> None:
    """Scores whichever of the frame's motion maps lack a score, if the reference is there."""
    unscored = sequence.results.unscored(frame, key)
    if unscored and (reference := sequence.results.reference_map(frame, key)) is not None:
        sequence.results.add_scores(key, [(frame, candidate) for candidate in scorer.rescore(unscored, reference)])


def _analyzed(sequence: OpenSequence, frame: int) -> AnalyzedFrame:
    results = sequence.results
    color_map = results.reference_map(frame)
    # Where a shot ends, the frame has only its backward flow, which leads nowhere that is followed.
    for offset in (1, -1, 0):
        if 0 <= frame + offset < len(sequence.clip):
            flow, motion_map = results.flow(frame, offset), results.motion_map(frame, offset)
            if flow is not None and motion_map is not None and color_map is not None:
                return AnalyzedFrame(sequence.clip.cropped_picture(frame), flow, (motion_map, color_map))
    raise ProjectError(f"Frame {frame} of {sequence.name} isn't analyzed yet.")
