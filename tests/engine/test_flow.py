import cv2
import numpy as np
import pytest
import torch

import kit
from mqc.flow.camera import camera_motion
from mqc.flow.dis import OpenCvDis, dis_grid
from mqc.flow.dis_torch import TorchDis
from mqc.flow.equalize import equalize
from mqc.flow.noise import gray_for_noise_test, is_still
from mqc.flow.sharpen import Sharpened
from mqc.imaging.flow_field import resize_flow
from mqc.imaging.flow_picture import flow_picture
from mqc.imaging.geometry import Size
from mqc.imaging.picture_files import read_picture
from mqc.imaging.tensors import luma, rescale_frames, to_batch
from mqc.stages.codec import pack_flow, unpack_flow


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


def flows_between(model, firsts, seconds, device="cpu"):
    grid = dis_grid(Size.of(firsts[0])).shape
    first, second = (
        model.encode(rescale_frames(to_batch(each, torch.device(device)), grid)) for each in (firsts, seconds)
    )
    return model.estimate(first, second)


def middlebury_errors(datasets, estimate):
    errors = []
    for folder in sorted((datasets / "Middlebury").iterdir()):
        truth = cv2.readOpticalFlow(str(folder / "flow10.flo"))
        flow = resize_flow(
            estimate(*(read_picture(folder / f"frame{number}.png") for number in (10, 11))), Size.of(truth)
        )
        errors.append(np.linalg.norm((flow - truth)[np.abs(truth).max(2) < 1e8], axis=1).mean())
    return np.array(errors)


@pytest.mark.parametrize("estimator", [OpenCvDis, TorchDis])
def test_dis_is_as_accurate_as_the_medium_preset_and_sharpening_improves_every_pair(datasets, estimator):
    def by(model):
        return lambda first, second: flows_between(model, [first], [second])[0].permute(1, 2, 0).contiguous().numpy()

    def medium(*pictures):
        grays = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in pictures)
        return cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(*grays, None)

    stock, raw, sharp = (
        middlebury_errors(datasets, each) for each in (medium, by(estimator()), by(Sharpened(estimator())))
    )
    assert raw.mean() < 1.1 * stock.mean()
    assert (sharp < raw).all()


@pytest.mark.parametrize("size", [(191, 113), (64, 300)])
def test_torch_dis_gives_each_pair_of_a_batch_its_own_flow(size):
    pictures = kit.scene([-500] * 4, size=size, pan=3)[0]
    model = Sharpened(TorchDis())
    first, second = (
        to_batch(each, torch.device("cpu")) for each in (pictures[1:2] * 3, [pictures[i] for i in (0, 2, 3)])
    )
    together = model.estimate(model.encode(first), model.encode(second))
    assert together.flatten(2).median(2).values.flatten().tolist() == pytest.approx([3, 0, -3, 0, -6, 0], abs=0.05)
    alone = model.estimate(model.encode(first[2:]), model.encode(second[2:]))
    assert (together[2:] - alone).abs().mean() < 1e-3


@pytest.mark.parametrize("estimator", [OpenCvDis, TorchDis])
def test_blank_frames_give_zero_flow(estimator):
    black = [np.zeros((40, 60, 3), np.uint8)]
    assert flows_between(Sharpened(estimator()), black, black).abs().max() < 1e-3


@pytest.mark.parametrize("estimator", [OpenCvDis, TorchDis])
def test_an_object_that_moves_farther_than_its_own_size_is_followed(estimator):
    pictures, masks = kit.scene([150, 260], size=(512, 288), pan=0, radius=45)
    flow = flows_between(Sharpened(estimator()), pictures[:1], pictures[1:])[0].permute(1, 2, 0).numpy()
    assert np.median(flow[masks[0]], 0) == pytest.approx([110, 0], abs=0.5)


def test_equalizing_undoes_a_change_of_exposure():
    picture = kit.texture(0, 120, 80)
    frames = to_batch([picture, (picture * 0.6).astype(np.uint8)], torch.device("cpu"))
    before, after = ((luma(each)[0] - luma(each)[1]).abs().mean() for each in (frames, equalize(frames)))
    assert after < 3 < 30 < before


@pytest.mark.parametrize(
    ("sigma", "shift", "still"), [(0, 0, True), (2, 0, True), (6, 0, True), (15, 0, True), (0, 1, False), (6, 2, False)]
)
def test_noise_is_still_and_motion_in_noise_is_not(sigma, shift, still):
    random, dis = np.random.default_rng(1), Sharpened(OpenCvDis())
    pictures = kit.scene([200, 200 + shift], size=(427, 240), pan=0)[0]
    noisy = [(picture + random.normal(0, sigma, picture.shape)).clip(0, 255).astype(np.uint8) for picture in pictures]
    first, second = (to_batch([picture], torch.device("cpu")) for picture in noisy)
    flow = flows_between(dis, noisy[:1], noisy[1:])
    assert bool(is_still(gray_for_noise_test(first), gray_for_noise_test(second), flow)) == still


def test_the_camera_fit_ignores_a_moving_object():
    y, x = np.mgrid[-1:1:160j, -1:1:288j]
    camera = torch.tensor(np.stack([3 + 2 * x - y, -1 + x + 2 * y]), dtype=torch.float32)[None]
    flow = camera.clone()
    flow[:, :, 40:110, 90:180] += 9
    assert (camera_motion(flow) - camera).abs().max() < 0.1
