import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from mqc.score.metrics import Metrics, measure
from mqc.score.reference import reference_masks
from mqc.score.s_measure import s_measure


def score(prediction, mask):
    return float(s_measure(torch.tensor(prediction)[None], torch.tensor(mask)[None]))


def test_metrics_match_the_reference_values(shared):
    with np.load(shared / "reference/metrics.npz") as file:
        expected = dict(file)
    masks = expected["truth"] > 128
    batched = s_measure(torch.tensor(expected["prediction"]), torch.tensor(masks))
    assert batched.numpy() == pytest.approx(expected["s_measure"], abs=1e-5)
    measured = [measure(*pair) for pair in zip(expected["prediction"], masks, strict=True)]
    for name in ("s_measure", "mae", "max_f"):
        assert [getattr(each, name) for each in measured] == pytest.approx(expected[name], abs=1e-5)


@given(
    array_shapes(min_dims=2, max_dims=2, max_side=6).flatmap(lambda s: st.tuples(arrays(np.uint8, s), arrays(bool, s)))
)
def test_every_metric_lies_between_zero_and_one(pair):
    metrics = measure(*pair)
    assert all(0 <= value <= 1 + 1e-9 for value in (metrics.s_measure, metrics.mae, metrics.max_f))
    assert metrics.s_measure == pytest.approx(score(*pair))


@pytest.mark.parametrize("place", [np.s_[-1, 3:6], np.s_[2:5, -1], np.s_[-1, -1], np.s_[0, 0], np.s_[2:6, 3:7]])
def test_a_perfect_map_scores_one_wherever_the_object_is(place):
    mask = np.zeros((9, 12), bool)
    mask[place] = True
    assert score(mask * np.uint8(255), mask) == pytest.approx(1)


def test_empty_and_full_references_score_by_the_mean():
    prediction = np.zeros((4, 4), np.uint8)
    prediction[0] = 255
    assert score(prediction, np.zeros((4, 4), bool)) == 0.75
    assert score(prediction, np.ones((4, 4), bool)) == 0.25


def test_void_scores_as_if_its_pixels_were_not_there():
    prediction = np.random.default_rng(0).integers(20, 200, (20, 30), np.uint8)
    mask, void = np.zeros((2, 20, 30), bool)
    mask[4:11, 5:14], void[:, 22:] = True, True
    prediction[void] = 255
    with_void, cropped = measure(prediction, mask, void), measure(prediction[:, :22], mask[:, :22])
    assert (with_void.s_measure, with_void.mae) == pytest.approx((cropped.s_measure, cropped.mae))
    assert with_void.f_curve == pytest.approx(cropped.f_curve)


def test_a_faint_color_map_has_no_object():
    maps = torch.zeros(2, 8, 8, dtype=torch.uint8)
    maps[0, :2], maps[1, :2] = 120, 140
    assert reference_masks(maps).sum((1, 2)).tolist() == [0, 16]


def test_the_maximum_f_is_taken_after_averaging_the_curves():
    curves = np.eye(256)[[10, 200]]
    assert Metrics.mean([Metrics(1, 0, curve, 1, 1) for curve in curves]).max_f == 0.5
