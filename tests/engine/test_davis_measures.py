"""The expected values are worked out by hand. At 100×100 the tolerance is ceil(0.008 × 141.4) = 2 pixels."""

import numpy as np
import pytest

from mqc.score.metrics import measure


def marked(*parts, shape=(100, 100)):
    mask = np.zeros(shape, bool)
    for part in parts:
        mask[part] = True
    return mask


SQUARE = np.s_[20:40, 20:40]


def j_and_f(prediction, truth, void=None):
    metrics = measure(prediction * np.uint8(255), truth, void)
    return metrics.j, metrics.f


@pytest.mark.parametrize(
    ("prediction", "truth", "expected"),
    [
        (marked(SQUARE), marked(SQUARE), (1, 1)),
        (marked(), marked(), (1, 1)),
        (marked(), marked(SQUARE), (0, 0)),
        (marked(SQUARE), marked(), (0, 0)),
        (marked(np.s_[60:80, 60:80]), marked(SQUARE), (0, 0)),
        (marked(np.s_[20:40, 22:42]), marked(SQUARE), (360 / 440, 1)),
        # Each outline has 80 pixels. The rows share 18 and lie near on 2 more, top and bottom. Of the columns, the one
        # inside the other square has 2 near each end, and the outer one none: 2 × 20 + 4 = 44.
        (marked(np.s_[20:40, 23:43]), marked(SQUARE), (340 / 460, 44 / 80)),
        # Precision is a half and recall is whole.
        (marked(SQUARE, np.s_[60:80, 60:80]), marked(SQUARE), (1 / 2, 2 / 3)),
        # Only the inner edges are outlines, and they lie 3 apart.
        (marked(np.s_[:, :53]), marked(np.s_[:, :50]), (50 / 53, 0)),
        # A pixel's outline is 2×2. Shifted by (2, 2), one pixel of each is within a disc of 2 of the other.
        (marked(np.s_[52, 52]), marked(np.s_[50, 50]), (0, 1 / 4)),
    ],
)
def test_j_and_f_of_cases_worked_out_by_hand(prediction, truth, expected):
    assert j_and_f(prediction, truth) == pytest.approx(expected)


def test_the_tolerance_grows_with_the_picture():
    """At 854×480 it is ceil(7.84) = 8."""
    halves = [marked(np.s_[:, :edge], shape=(480, 854)) for edge in (400, 408, 409)]
    assert [j_and_f(half, halves[0])[1] for half in halves[1:]] == [1, 0]


def test_what_is_predicted_on_void_pixels_doesnt_count():
    void = marked(np.s_[60:80, 60:80])
    assert j_and_f(marked(SQUARE) | void, marked(SQUARE), void) == (1, 1)


def test_a_map_is_cut_at_half_without_stretching():
    assert [measure(marked(SQUARE) * np.uint8(level), marked(SQUARE)).j for level in (127, 128)] == [0, 1]
