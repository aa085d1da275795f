from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mqc.imaging.geometry import Box, Size
from mqc.segment.clusters import in_salient_clusters
from mqc.segment.cues import Cues
from mqc.segment.key_frames import key_frames, proves_an_object
from mqc.segment.regions import RegionKind, find_regions
from mqc.segment.views import View, close_ups, part_of


def marking(*boxes, level=255):
    saliency = np.zeros((100, 200), np.uint8)
    for box in boxes:
        saliency[box.slices] = level
    return saliency


@pytest.mark.parametrize(
    ("motions", "salient"),
    [([0.9, 0.6, 0.35, 0.1], 3), ([0.9, 0.44, 0.4], 1), ([0.2, 0.15], 0), ([0.9] * 8, 8)],
)
def test_clusters_are_salient_down_to_the_first_halving_of_motion(motions, salient):
    looks = np.eye(len(motions), dtype=np.float32).repeat(5, 0)
    found = in_salient_clusters(looks, np.float32(motions).repeat(5), seed=0)
    assert found.tolist() == [True] * 5 * salient + [False] * 5 * (len(motions) - salient)


def test_regions_tell_a_bystander_from_the_object_only_while_something_moves():
    walker, bystander, speck = Box(10, 10, 30, 30), Box(40, 10, 40, 30), Box(150, 60, 10, 10)

    def kinds(color, motion):
        return [(region.kind, round(region.motion, 1)) for region in find_regions(Cues(color, motion))]

    assert kinds(marking(walker, bystander), marking(walker)) == [(RegionKind.AGREED, 1), (RegionKind.STILL, 0)]
    assert kinds(marking(), marking(walker, speck)) == [(RegionKind.MOVING, 1), (RegionKind.MOVING, 0.1)]
    assert kinds(marking(walker, bystander), marking()) == []
    assert kinds(marking(walker, level=170), marking(walker, level=170)) == []


def test_each_window_gives_its_best_frame_unless_that_disagrees_with_its_motion():
    scores = [0.7, 0.9, 0.8, 0.7, 0.7, *[0.5] * 5, 0.7, 0.8]
    assert [key.frame for key in key_frames(dict(enumerate(scores)))] == [1, 11]


@pytest.mark.parametrize(
    ("scores", "proved"), [([0.7] * 5, True), ([0, 0, 0.9, 0, 0], True), ([0, 0.7, 0.8, 0, 0], False), ([0] * 5, False)]
)
def test_motion_alone_shows_an_object_if_it_is_lasting_or_clear(scores, proved):
    assert proves_an_object(dict(enumerate(scores))) == proved


boxes = st.builds(Box, st.integers(0, 180), st.integers(0, 80), st.integers(8, 20), st.integers(8, 20))


@given(st.lists(boxes, max_size=5), st.sampled_from([Size(200, 100), Size(3841, 1921), Size(31, 17)]))
def test_close_ups_are_few_lie_apart_within_the_picture_and_hold_every_object(objects, picture):
    views = close_ups(0, marking(*objects) / np.float32(255), picture)
    assert len(views) <= min(len(objects), 3)
    assert all(Box(0, 0, *picture).holds(view.box) for view in views)
    assert not any(first.box.overlaps(second.box) for first, second in combinations(views, 2))
    middles = [Box(box.left + 3, box.top + 3, 1, 1).scaled(Size(200, 100), picture) for box in objects]
    assert all(any(view.box.holds(middle) for view in views) for middle in middles)


def test_a_views_part_of_a_small_map_is_where_the_picture_has_it():
    ramp = np.tile(np.arange(100, dtype=np.float32) * 4 + 2, (50, 1))
    part = part_of(ramp, View(0, Box(100, 40, 80, 40), Size(28, 14)), Size(400, 200), Size(40, 20))
    assert part[0] == pytest.approx(101 + 2 * np.arange(40), abs=0.1)
