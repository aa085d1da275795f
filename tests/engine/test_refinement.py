import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mqc.imaging.geometry import Box, Size
from mqc.segment.close_ups import close_up_box
from mqc.segment.edges import along_color_edges
from mqc.segment.fusion import fuse
from mqc.segment.refinement import anchors_of
from mqc.segment.still_subject import shows_a_subject

BODY, PART, SPECK = np.s_[60:200, 60:140], np.s_[60:200, 140:200], np.s_[10:30, 220:240]


def marking(*parts, level=1.0):
    saliency = np.zeros((256, 256), np.float32)
    for part in parts:
        saliency[part] = level
    return saliency


@pytest.mark.parametrize("moves", [True, False])
@pytest.mark.parametrize("scheme_has_it", [True, False])
def test_a_disputed_part_is_kept_if_it_moves_whoever_found_it(scheme_has_it, moves):
    scheme, followed = (marking(BODY, PART), marking(BODY))[:: 1 if scheme_has_it else -1]
    fused = fuse(scheme, scheme, followed, marking(BODY, PART) if moves else marking(BODY)) > 0
    assert ((fused > 0) == (marking(BODY, PART) if moves else marking(BODY))).all()


def test_a_moving_speck_counts_only_if_it_is_followed():
    both = marking(BODY, SPECK)
    assert [(fuse(both, both, followed, both)[SPECK] > 0).any() for followed in (marking(BODY), both)] == [False, True]


def test_a_stretch_is_followed_from_the_best_frame_near_it_and_its_own_if_that_is_as_good():
    ratings = {10: 0.9, 50: 0.88, 90: 0.6, 300: 0.99}
    assert [anchors_of(range(start, start + 40), ratings) for start in (0, 40, 80, 160)] == [[10], [10, 50], [50], []]


@given(st.builds(Box, st.integers(0, 150), st.integers(0, 70), st.integers(1, 50), st.integers(1, 30)))
def test_a_close_up_holds_its_object_and_lies_in_the_picture(box):
    close_up = close_up_box([box], Size(200, 100))
    assert close_up.holds(box)
    assert Box(0, 0, 200, 100).holds(close_up)


@pytest.mark.parametrize(
    ("whole", "close_up", "is_subject"),
    [
        (marking(BODY), marking(BODY), True),
        (marking(BODY, level=0.7), marking(BODY), False),
        (marking(BODY), marking(PART), False),
        (marking(SPECK), marking(SPECK), False),
    ],
)
def test_a_still_subject_is_sure_seen_twice_and_not_at_the_edge(whole, close_up, is_subject):
    assert shows_a_subject(*((each * 255).astype(np.uint8) for each in (whole, close_up))) == is_subject


def test_a_vague_outline_moves_toward_the_pictures_edge():
    picture = np.zeros((512, 512, 3), np.uint8)
    picture[:, :256] = 200
    logits = np.tile((259.5 - np.arange(512, dtype=np.float32)) / 2, (512, 1)).clip(-7, 7)
    assert [
        (each[0] > 0).sum() for each in (logits, along_color_edges(logits, picture, Size(512, 512)))
    ] == pytest.approx([260, 256], abs=1)
