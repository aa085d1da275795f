"""The steps that tell objects apart, put them together and score them, on drawn maps."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mqc.imaging.geometry import Box, Size
from mqc.objects.compose import Layer, Rank, compose
from mqc.objects.duplicates import distinct_numbers
from mqc.objects.masks import BoxedMask
from mqc.objects.scenery import object_motion
from mqc.progress import finish, silent
from mqc.score.matching import match_objects
from mqc.segment.finding import Evidence, Finder

SIZE = Size(200, 100)


def drawn(*boxes):
    mask = np.zeros(SIZE.shape, bool)
    for box in boxes:
        mask[box.slices] = True
    return mask


def found(paths, *, salient=None, hidden=drawn(), camera=0, tiny=()):  # noqa: B008
    """For each path of boxes, the number at its middle on each frame. The scheme sees only the `salient` ones."""
    frames, labels = range(len(paths[0]) - 1), {}

    def evidence(frame):
        seen = drawn(*(path[frame] for path in (paths if salient is None else salient)))
        maps = ((each & ~hidden) * np.uint8(255) for each in (seen, drawn(*(path[frame] for path in paths))))
        return Evidence(*maps, changes=drawn(*(path[frame] for path in tiny)), flow=flow(frame))

    def flow(frame):
        vectors = np.full((*SIZE.shape, 2), (camera, 0), np.float32)
        for path in paths:
            vectors[path[frame].slices] = np.subtract(path[frame + 1][:2], path[frame][:2])
        return vectors

    def add(frame, masks):
        labels[frame] = compose([Layer(number, each.mask) for number, each in masks.items()], SIZE, SIZE).labels()

    finish(Finder(frames, lambda frame: lambda: evidence(frame)).steps(add), silent)
    return [{int(labels[at][path[at].top + 4, path[at].left + 4]) for at in frames} for path in (*paths, *tiny)]


def moving(left, top, step, side=9, frames=21):
    return [Box(left + step * frame, top, side, side) for frame in range(frames)]


def test_dozens_of_small_objects_that_only_motion_shows_each_keep_a_number():
    numbers = found([moving(5 + 25 * column, 5 + 20 * row, 2) for row in range(5) for column in range(6)], salient=[])
    assert sorted(map(list, numbers)) == [[number] for number in range(1, 31)]


def test_objects_that_pass_each_other_keep_their_numbers():
    assert sorted(map(list, found([moving(20, 30, 6, 20), moving(140, 42, -6, 20)]))) == [[1], [2]]


def test_objects_that_start_as_one_are_two_from_the_start():
    assert sorted(map(list, found([moving(80, 30, -2, 20), moving(90, 42, 3, 20)]))) == [[1], [2]]


@pytest.mark.parametrize("width", [6, 40])
def test_an_object_keeps_its_number_behind_a_post_or_a_wall(width):
    assert found([moving(10, 30, 7, 20)], hidden=drawn(Box(70, 0, width, 100)))[0] - {0} == {1}


def test_near_scenery_that_outruns_a_pan_and_what_stays_in_its_place_are_no_objects():
    walker, leaves, ripple = moving(60, 10, 1, 20), moving(180, 50, -7), moving(100, 80, 0)
    assert found([walker, leaves], salient=[walker], camera=-3) == [{1}, {0}]
    assert found([walker, ripple], salient=[walker]) == [{1}, {0}]


def test_what_is_too_small_for_the_flow_is_an_object_if_it_keeps_a_course():
    walker, leaf = moving(60, 10, 1, 20), [Box(20 + frame % 3, 80, 6, 6) for frame in range(21)]
    assert found([walker], tiny=[moving(100, 70, 1, 6), leaf]) == [{1}, {2}, {0}]


@pytest.mark.parametrize(
    ("camera", "velocity", "is_kept"),
    [(-3, (-7, 0), False), (-3, (0, 0), False), (-3, (-3, 2), True), (-3, (2, 0), True), (0, (-7, 0), True)],
)
def test_before_a_moving_background_unoutlined_motion_counts_only_on_a_course_of_its_own(camera, velocity, is_kept):
    followed, other = Box(20, 20, 30, 30), Box(120, 20, 30, 30)
    flow = np.full((*SIZE.shape, 2), (camera, 0), np.float32)
    flow[followed.slices], flow[other.slices] = (0.5, 0), velocity
    kept = object_motion(drawn(followed, other) * np.uint8(255), drawn(followed) * np.uint8(255), flow)
    assert np.array_equal(kept > 0, drawn(followed, *[other] * is_kept))


@given(st.integers(0, 2**32 - 1))
def test_a_composite_taken_apart_and_put_together_is_the_same(seed):
    random = np.random.default_rng(seed)
    saliency, owners = random.integers(1, 256, SIZE.shape, np.uint8), random.integers(1, 4, SIZE.shape)
    again = compose([Layer(owner, BoxedMask.of_map(saliency, owners == owner)) for owner in (1, 2, 3)], SIZE, SIZE)
    assert np.array_equal(again.saliency, saliency)
    assert np.array_equal(again.owners, owners)


@pytest.mark.parametrize(("rank", "owner"), [(Rank.BEHIND, 1), (Rank.SPLIT_OFF, 2)])
def test_shared_pixels_go_by_rank(rank, owner):
    first, second = (BoxedMask.of_mask(drawn(Box(left, 10, 40, 40))) for left in (10, 30))
    assert compose([Layer(1, first), Layer(2, second, rank)], SIZE, SIZE).labels()[20, [20, 40, 60]].tolist() == [
        1,
        owner,
        2,
    ]


def test_an_object_that_lies_inside_another_joins_it_and_its_neighbor_doesnt():
    boxes = {1: Box(20, 20, 10, 10), 2: Box(10, 10, 40, 40), 3: Box(45, 10, 30, 40)}
    bounds = {number: dict.fromkeys(range(3), box) for number, box in boxes.items()}
    numbers = distinct_numbers(bounds | {4: {}}, lambda number, frame: BoxedMask.of_mask(drawn(boxes[number])))
    assert numbers == {1: 1, 2: 1, 3: 2}


def test_true_objects_are_paired_one_to_one_and_absence_counts_when_both_agree():
    left, right = drawn(Box(10, 10, 40, 40)), drawn(Box(100, 10, 40, 40))
    half = drawn(Box(100, 10, 20, 40))
    frames = [(7 * left + 3 * half + 9 * (right & ~half) * drawn(Box(0, 0, 200, 20)), left + 2 * right, None)]
    assert [each[:3] for each in match_objects([*frames, (7 * left, 1 * left, None)])] == [(1, 7, 1), (2, 3, 0.75)]
    merged = [(1 * (left | right), left + 2 * half, None)]
    assert [each[:3] for each in match_objects(merged)] == [(1, 1, 0.5), (2, None, 0)]
