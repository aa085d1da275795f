import cv2
import numpy as np
import pytest
import torch

import kit
from mqc.flow.dis import OpenCvDis, dis_flow, dis_input
from mqc.flow.field import resize_flow
from mqc.flow.noise import gray_for_noise_test, is_still
from mqc.flow.picture import flow_picture
from mqc.geometry import Size
from mqc.images import read_picture
from mqc.project.codec import pack_flow, unpack_flow
from mqc.saliency.camera import camera_motion
from mqc.tensors import to_batch


def picture_of(*vectors):
    return flow_picture(np.array([vectors], np.float32))[0].astype(int)


def test_colors_follow_the_middlebury_wheel():
    # Right, down, left and up at full speed; right at half speed; rest.
    expected = [[255, 0, 0], [255, 229, 0], [0, 209, 255], [88, 0, 255], [255, 127, 127], [255, 255, 255]]
    assert np.abs(picture_of((8, 0), (0, 8), (-8, 0), (0, -8), (4, 0), (0, 0)) - expected).max() <= 1


def test_negative_zero_has_the_color_of_zero():
    first, second = picture_of((5, 0.0), (5, -0.0))
    assert first.tolist() == second.tolist()


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e30])
def test_unknown_vectors_are_white_and_spoil_no_others(bad):
    assert picture_of((bad, bad), (5, 0)).tolist() == [[255, 255, 255], [255, 0, 0]]


def test_a_faint_flow_stays_near_white():
    assert flow_picture(np.full((256, 448, 2), 0.01, np.float32)).min() > 245


def test_resizing_scales_each_component_by_its_own_axis():
    assert resize_flow(np.ones((10, 20, 2), np.float32), Size(60, 20))[5, 5].tolist() == [3, 2]


@pytest.mark.parametrize("peak", [0, 0.01, 300])
def test_a_stored_flow_keeps_its_vectors(peak):
    flow = np.random.default_rng(0).uniform(-peak, peak, (15, 21, 2)).astype(np.float32)
    assert np.abs(unpack_flow(*pack_flow(flow)) - flow).max() <= peak / 2000


@pytest.mark.parametrize("pair", ["RubberWhale", "Hydrangea", "Venus", "Urban2"])
def test_dis_is_within_a_pixel_of_the_true_flow(datasets, pair):
    folder = datasets / "Middlebury" / pair
    truth = cv2.readOpticalFlow(str(folder / "flow10.flo"))
    flow = dis_flow(*(dis_input(read_picture(folder / f"frame{number}.png")) for number in (10, 11)))
    known = np.abs(truth).max(2) < 1e8
    assert np.linalg.norm((resize_flow(flow, Size.of(truth)) - truth)[known], axis=1).mean() < 0.8


@pytest.mark.parametrize(
    ("sigma", "shift", "still"), [(0, 0, True), (2, 0, True), (6, 0, True), (15, 0, True), (0, 1, False), (6, 2, False)]
)
def test_noise_is_still_and_motion_in_noise_is_not(sigma, shift, still):
    random, dis = np.random.default_rng(1), OpenCvDis()
    pictures = kit.scene([200, 200 + shift], size=(427, 240), pan=0)[0]
    noisy = [(picture + random.normal(0, sigma, picture.shape)).clip(0, 255).astype(np.uint8) for picture in pictures]
    first, second = (to_batch([picture], torch.device("cpu")) for picture in noisy)
    flow = dis.estimate(dis.encode(first), dis.encode(second))
    assert bool(is_still(gray_for_noise_test(first), gray_for_noise_test(second), flow)) == still


def test_the_camera_fit_ignores_a_moving_object():
    y, x = np.mgrid[-1:1:160j, -1:1:288j]
    camera = torch.tensor(np.stack([3 + 2 * x - y, -1 + x + 2 * y]), dtype=torch.float32)[None]
    flow = camera.clone()
    flow[:, :, 40:110, 90:180] += 9
    assert (camera_motion(flow) - camera).abs().max() < 0.1
