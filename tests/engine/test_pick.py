import pytest
from hypothesis import given
from hypothesis import strategies as st

from mqc.pick.guards import Guards
from mqc.pick.policies import POLICIES, GuardedPolicy
from mqc.pick.records import Candidate, FlowKind, MaskFault, MaskQuality, Pick, PickedBy, Refusal, Unresolved
from mqc.pick.review import ReviewInputs, review
from mqc.reference.base import Reference
from mqc.settings import Policy


def reviewed(adjacent, others=None, *, policy=Policy.GUARDED, n=2, overlap=0.8, areas=None, shots=None, **extra):
    """Every candidate scores as its frame's adjacent flow does, except those in `others` by (frame, offset)."""
    frames = range(len(adjacent))
    candidates = {
        frame: {offset: Candidate(offset, adjacent[frame], overlap) for offset in range(-frame, len(frames) - frame)}
        for frame in frames
    }
    for (frame, offset), other in (others or {}).items():
        candidates[frame][offset] = other if isinstance(other, Candidate) else Candidate(offset, other, overlap)
    areas = dict(enumerate(areas or [0.1] * len(frames)))
    inputs = ReviewInputs(shots=shots or [frames], candidates=candidates, reference_areas=areas, **extra)
    return review(inputs, n, POLICIES.get(policy, policy)).frames


def test_avg_sm_leaves_out_the_last_frame_which_looks_back():
    frames = reviewed([0.9, 0.8, 0.7, 0.1])
    assert frames[0].avg_sm == pytest.approx(0.8)
    assert [frame.low_quality for frame in frames] == [False, True, True, True]
    assert [frame.adjacent_offset for frame in frames] == [1, 1, 1, -1]


def test_rounding_does_not_decide_what_is_low_quality():
    assert all(frame.low_quality for frame in reviewed([0.8, 0.8 + 1e-9, 0.8 - 1e-9, 0.8]))


def test_the_paper_policy_takes_the_best_candidate_of_low_quality_frames_only():
    frames = reviewed([0.9, 0.6, 0.9, 0.9], {(0, 2): 0.99, (1, -1): 0.601, (1, 2): 0.602}, policy=Policy.PAPER)
    assert [frame.proposal for frame in frames] == [None, 2, None, None]


@pytest.mark.parametrize("policy", Policy)
def test_a_tie_keeps_the_adjacent_flow(policy):
    assert reviewed([0.9, 0.6, 0.9], policy=policy)[1].proposal is None


@pytest.mark.parametrize("policy", Policy)
@pytest.mark.parametrize("kind", [FlowKind.STILL, FlowKind.INVALID])
def test_a_still_or_invalid_flow_is_never_proposed(policy, kind):
    assert reviewed([0.9, 0.3, 0.9], {(1, -1): Candidate(-1, 0.99, 0.9, kind)}, policy=policy)[1].proposal is None


def test_guarded_examines_weak_frames_above_the_mean():
    arguments = [0.65, 0.4, 0.4, 0.4], {(0, 2): 0.9}
    assert reviewed(*arguments)[0].proposal == 2
    assert reviewed(*arguments, policy=Policy.PAPER)[0].proposal is None


@pytest.mark.parametrize(
    ("better", "options", "reason"),
    [
        (0.601, {}, Unresolved.NOTHING_BETTER),
        (0.9, {"overlap": 0.2}, Unresolved.REFERENCE_UNMATCHED),
        (0.9, {"areas": [0.1, 0.5, 0.1, 0.1]}, Unresolved.REFERENCE_TOO_LARGE),
        (0.9, {"areas": [0.1, 0, 0.1, 0.1]}, Unresolved.NO_OBJECT),
    ],
)
def test_guarded_leaves_to_a_person_what_paper_replaces(better, options, reason):
    arguments = [0.9, 0.6, 0.9, 0.9], {(1, 2): better}
    frame = reviewed(*arguments, **options)[1]
    assert (frame.proposal, frame.unresolved) == (None, reason)
    assert reviewed(*arguments, policy=Policy.PAPER, **options)[1].proposal == 2


def test_guarded_improves_frames_without_flagging_them_and_tries_no_candidate_on_a_good_one():
    arguments = [0.85, 0.95, 0.5, 0.5, 0.5], {(0, 2): 0.9, (1, 2): 0.99, (1, -1): 0.97}
    assert [(frame.flagged, frame.proposal) for frame in reviewed(*arguments)[:2]] == [(False, 2), (False, 2)]
    assert [frame.proposal for frame in reviewed(*arguments, screening=True)[:2]] == [2, None]
    assert reviewed(*arguments, screening=True, references={1: Reference.MASK})[1].proposal == -1


@pytest.mark.parametrize(
    ("score", "options", "proposal"),
    [
        (0.66, {}, None),
        (0.7, {}, 2),
        (0.66, {"policy": Policy.PAPER}, 2),
        (0.66, {"references": {1: Reference.MASK}}, 2),
    ],
)
def test_guarded_takes_a_vaguer_map_only_on_strong_evidence(score, options, proposal):
    vague = Candidate(2, score, 0.8, confidence=0.8)
    assert reviewed([0.9, 0.6, 0.9, 0.9], {(1, 2): vague}, **options)[1].proposal == proposal


def test_a_policy_takes_other_thresholds():
    arguments = [0.9, 0.6, 0.9, 0.9], {(1, 2): 0.65}
    assert reviewed(*arguments)[1].proposal == 2
    assert reviewed(*arguments, policy=GuardedPolicy(guards=Guards(least_gain=0.1)))[1].proposal is None


def test_a_reference_that_a_person_gave_is_trusted():
    assert reviewed([0.9, 0.5, 0.9, 0.9], {(1, 2): 0.6}, overlap=0.2, references={1: Reference.MARKED})[1].proposal == 2


def test_each_shot_has_its_own_mean_and_a_lone_frame_has_none():
    frames = reviewed([0.9, 0.9, 0.5, 0.5, 0.7], shots=[range(2), range(2, 4), range(4, 5)])
    assert [frame.avg_sm for frame in frames] == [0.9, 0.9, 0.5, 0.5, None]
    assert (frames[4].adjacent_score, frames[4].flagged) == (None, False)


def test_guarded_looks_past_a_freeze():
    assert reviewed([0.5] * 12, freezes=[range(2, 10)], n=1)[5].offsets == (-4, -1, 1, 5)


def test_a_hand_pick_outranks_the_proposal():
    frame = reviewed([0.9, 0.5, 0.9, 0.9], {(1, 2): 0.9}, picks={1: Pick(-1, PickedBy.USER)})[1]
    assert (frame.proposal, frame.preferred_offset, frame.unapplied) == (2, -1, False)


def test_nothing_is_proposed_while_avg_sm_is_provisional():
    known = {0: {1: Candidate(1, 0.5, 0.8), 2: Candidate(2, 0.9, 0.8)}}
    frames = review(
        ReviewInputs(shots=[range(3)], candidates=known, reference_areas={0: 0.1}), 2, GuardedPolicy()
    ).frames
    assert (frames[0].avg_sm, frames[0].proposal, frames[1].missing) == (0.5, None, (1,))


@given(st.data(), st.integers(2, 9), st.integers(0, 4), st.sampled_from(Policy))
def test_a_proposal_is_always_better_within_n_and_within_the_shot(data, count, n, policy):
    scores = st.floats(0, 1)
    cut = data.draw(st.integers(1, count - 1))
    others = {(frame, other - frame): data.draw(scores) for frame in range(count) for other in range(count)}
    for frame in reviewed([0] * count, others, n=n, policy=policy, shots=[range(cut), range(cut, count)]):
        assert all(frame.frame + offset in frame.shot for offset in frame.offsets)
        if frame.proposal:
            assert abs(frame.proposal) <= n
            assert frame.score_of(frame.proposal) > frame.adjacent_score


GOOD = [0.95] * 4


def test_a_poor_frame_tries_every_candidate_however_bad_the_nearer_ones_are():
    others = {(1, -1): 0.3, (1, 2): 0.3, (1, 3): 0.3, (1, 4): 0.9}
    assert reviewed([0.95, 0.79, *GOOD], others, n=4, screening=True)[1].proposal == 4


@pytest.mark.parametrize(
    ("scores", "contenders", "proposal"),
    [
        ({-1: 0.9, 2: 0.99}, (-1, 1), -1),
        ({-1: 0.8, 2: 0.8, 3: 0.99}, (-1, 1, 2), None),
        ({-1: 0.8, 2: 0.84, 3: 0.9, 4: 0.7}, (-1, 1, 2, 3, 4), 3),
    ],
)
def test_a_fair_frame_searches_outward_and_only_its_contenders_compete(scores, contenders, proposal):
    others = {(1, offset): score for offset, score in scores.items()}
    frame = reviewed([0.95, 0.85, *GOOD], others, n=4, screening=True)[1]
    assert (frame.contenders, frame.proposal) == (contenders, proposal)


def test_a_trivial_gain_replaces_nothing_and_a_small_one_leaves_a_weak_frame_unresolved():
    frames = [reviewed([0.9, 0.5, 0.9, 0.9], {(1, 2): score})[1] for score in (0.508, 0.53, 0.6)]
    assert [(frame.proposal, frame.left_unresolved) for frame in frames] == [(None, True), (2, True), (2, False)]


def test_a_vaguer_map_wins_by_a_large_gain():
    vague = Candidate(-2, 0.781, 0.6, confidence=0.8)
    assert reviewed([0.9, 0.9, 0.525, 0.9], {(2, -2): vague})[2].proposal == -2


def test_only_a_moving_flow_that_overlaps_a_trusted_outline_is_repaired():
    others = {(1, 2): Candidate(2, 0.4, 0.1), (1, -1): Candidate(-1, 0.4, 0.8, FlowKind.STILL)}
    frames = reviewed([0.9] * 4, others, areas=[0.1, 0.1, 0.5, 0.1], repairs=True, repair_off=frozenset({3}))
    assert [frames[1].repairs(offset) for offset in (-1, 1, 2)] == [False, True, False]
    assert [frame.repaired for frame in frames] == [True, True, False, False]


@pytest.mark.parametrize(
    ("reference", "outline"),
    [(Reference.MASK, Reference.COLOR), (Reference.MARKED, Reference.MARKED), (Reference.IMPORTED, Reference.IMPORTED)],
)
def test_only_masks_leave_the_outline_to_the_color_map(reference, outline):
    known = {frame: {other - frame: Candidate(other - frame, 0.9, 0.8) for other in range(3)} for frame in range(3)}
    unaided = ReviewInputs(shots=[range(3)], candidates=known, reference_areas={0: 0.1, 1: 0.1, 2: 0})
    frames = reviewed([0.9] * 3, references={1: reference, 2: reference}, repairs=True, by_color=unaided)
    assert frames[1].outline == outline
    assert frames[2].repaired == (outline != Reference.COLOR)


@pytest.mark.parametrize(("score", "credible"), [(0.55, False), (0.59, True)])
def test_a_blurrier_candidate_counts_only_with_a_large_gain(score, credible):
    adjacent = Candidate(1, 0.5, 0.8, confidence=0.9)
    assert Guards().is_credible(Candidate(2, score, 0.8, confidence=0.7), adjacent) == credible


def test_a_pick_that_is_expected_to_do_harm_is_withdrawn_with_its_reason():
    def frame(expected, policy=Policy.GUARDED):
        estimates = {1: {(1, False): 0.8, (2, False): expected}}
        return reviewed([0.9, 0.6, 0.9, 0.9], {(1, 2): 0.9}, estimates=estimates, policy=policy)[1]

    assert (frame(0.79).proposal, frame(0.79).quality) == (2, 0.79)
    assert (frame(0.6).proposal, frame(0.6).quality, frame(0.6).refusals) == (None, 0.8, {2: Refusal.HARMFUL})
    assert frame(0.6, Policy.PAPER).proposal == 2


def test_a_repair_that_is_expected_to_do_harm_is_left_out():
    frames = reviewed([0.9] * 3, repairs=True, estimates={0: {(1, False): 0.9, (1, True): 0.7}, 1: {(1, True): 0.7}})
    assert [(frame.repaired, frame.quality, frame.needs_review) for frame in frames[:2]] == [
        (False, 0.9, False),
        (True, 0.7, True),
    ]


def test_an_accepted_mask_comes_back_only_if_it_gets_worse():
    masks = {frame: MaskQuality(j, {}, MaskFault.INCOMPLETE) for frame, j in enumerate([0.5, 0.5, 0.2, 0.9])}
    frames = reviewed([0.9] * 4, estimates={}, mask_qualities=masks, accepted={1: 0.5, 2: 0.5})
    assert [frame.needs_review for frame in frames] == [True, False, True, False]
