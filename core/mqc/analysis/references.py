"""Making the maps of references other than the color map, and scoring the stored motion maps against them."""

from collections.abc import Iterator, Sequence

from mqc.analysis.scorer import Scorer, map_size
from mqc.progress import Progress
from mqc.project.results import ReferenceResult
from mqc.project.sequence import OpenSequence
from mqc.reference.base import ReferenceGroup


def reference_steps(sequence: OpenSequence, scorer: Scorer, groups: Sequence[ReferenceGroup]) -> Iterator[Progress]:
    wanted = sequence.results.candidates() if groups else {}
    for group in groups:
        scored = sequence.results.candidates(group.key)
        pending = [frame for frame in group.frames if wanted.get(frame, {}).keys() - scored.get(frame, {}).keys()]
        for done, frame in enumerate(pending):
            yield Progress(f"Scoring against the {group.kind} reference", done, len(pending))
            score_frame(sequence, scorer, frame, group)


def score_frame(sequence: OpenSequence, scorer: Scorer, frame: int, group: ReferenceGroup) -> None:
    """Scores whichever of the frame's motion maps lack a score, unless its reference can't be made yet."""
    results = sequence.results
    if not (unscored := results.unscored(frame, group.key)):
        return
    if (reference := results.reference_map(frame, group.key)) is None:
        reference = group.map_of(frame, map_size(sequence.clip.working_size(sequence.settings.working_size)))
        if reference is None:
            return
        results.add_reference(group.key, ReferenceResult(frame, reference, float((reference > 127).mean())))
    results.add_scores(group.key, [(frame, candidate) for candidate in scorer.rescore(unscored, reference)])
