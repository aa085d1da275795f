"""Which flow each row of an evaluation takes for each frame. Only the rows that say so know of people's edits."""

from collections.abc import Sequence
from dataclasses import replace

from mqc.evaluate.records import HAND_PICKS, HELPED, PICKED, SWEEP_REACHES, UNSCREENED, offset_row, sweep_row
from mqc.pick.policies import POLICIES
from mqc.pick.records import FrameReview
from mqc.pick.review import Review, ReviewInputs, review
from mqc.project.sequence import OpenSequence
from mqc.reference.kinds import REFERENCES
from mqc.settings import Policy, Settings

Choices = dict[str, list[int]]
"""Each row's offset for every frame."""


def policies_tried(settings: Settings, *, sweep: bool) -> list[tuple[Policy, int]]:
    """The widest comes first, as the others need little that it doesn't."""
    tried = {(policy, n) for policy in Policy for n in SWEEP_REACHES} if sweep else set()
    tried |= {(policy, settings.n) for policy in Policy if policy != settings.policy and settings.n}
    return sorted(tried, key=lambda each: (-each[1], each[0]))


def automatic_choices(inputs: ReviewInputs, settings: Settings, scored: Sequence[int], *, sweep: bool) -> Choices:
    """Leaves out any row that lacks a score for one of the `scored` frames."""
    reviews = {PICKED: review(inputs, settings.n, POLICIES[settings.policy])}
    for policy, n in reversed(policies_tried(settings, sweep=sweep)):
        reviews[sweep_row(policy, n)] = review(inputs, n, POLICIES[policy])
    if settings.screening and settings.n:
        reviews[UNSCREENED] = review(replace(inputs, screening=False), settings.n, POLICIES[settings.policy])
    return {
        row: _automatic(each)
        for row, each in reviews.items()
        if not any(each.frames[frame].missing for frame in scored)
    }


def helped_choices(sequence: OpenSequence, picked: Sequence[int]) -> Choices:
    aided = sequence.finished_review()
    helpers = {name for frame in aided.frames if (name := REFERENCES[frame.reference].evaluated_as)}
    helpers |= {"a moved threshold" for frame in aided.frames if frame.threshold != frame.avg_sm}
    choices = {}
    if helpers and _automatic(aided) != picked:
        choices[f"{HELPED} {' and '.join(sorted(helpers))}"] = _automatic(aided)
    if (preferred := [frame.preferred_offset for frame in aided.frames]) != _automatic(aided):
        choices[HAND_PICKS] = preferred
    return choices


def fixed_choices(frames: Sequence[FrameReview], n: int) -> Choices:
    """Where an offset leaves the shot, the adjacent flow stands in."""
    return {
        offset_row(offset): [offset if offset in frame.offsets else frame.adjacent_offset for frame in frames]
        for offset in range(-n, n + 1)
        if offset
    }


def _automatic(decided: Review) -> list[int]:
    return [frame.automatic_offset for frame in decided.frames]
