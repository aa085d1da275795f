import json
import subprocess

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file

import kit
from mqc.errors import FootageError
from mqc.imaging.geometry import Size, resize
from mqc.imaging.tensors import to_batch
from mqc.models.model_set import load_models
from mqc.progress import Cancelled, silent
from mqc.saliency.motion import GRID
from mqc.settings import Settings
from mqc.train.data import TrainingData
from mqc.train.job import TrainingJob
from mqc.train.loop import Schedule
from mqc.train.motion import augment, train_motion
from mqc.train.pairs import find_pairs
from mqc.train.pool import SamplePool, Sampling

CPU = torch.device("cpu")
PICTURES, MASKS = kit.scene([40, 80, 110, 150])


def stills(folder, images="Imgs", masks="Imgs"):
    kit.write_frames(folder / images, PICTURES, "{}.jpg")
    kit.write_frames(folder / masks, MASKS, "{}.png")
    return folder


@pytest.mark.parametrize(
    ("images", "masks"), [("Imgs", "Imgs"), (".", "."), ("images", "masks"), ("DUTS-TR-Image", "DUTS-TR-Mask")]
)
def test_images_pair_with_their_masks_in_each_layout(tmp_path, images, masks):
    pairs = find_pairs(stills(tmp_path, images, masks))
    assert [(pair.image.name, pair.mask.name) for pair in pairs] == [(f"{n}.jpg", f"{n}.png") for n in range(4)]


def test_an_image_without_a_mask_is_named(tmp_path):
    (stills(tmp_path) / "Imgs/2.png").unlink()
    with pytest.raises(FootageError, match=r"2\.jpg has no mask"):
        find_pairs(tmp_path)


def test_the_color_command_learns_the_users_masks(mqc, tmp_path):
    weights = tmp_path / "mine.safetensors"
    options = "--steps", 60, "--batch-size", 4, "--samples", 16, "--learning-rate", 0.02
    assert mqc("train", "color", stills(tmp_path / "MSRA"), "-o", weights, *options)[0] == 0
    models = load_models(Settings(color_weights=weights), "cpu")
    with torch.inference_mode():
        logits = models.color.decode(models.color.features(to_batch(PICTURES[1:2], models.device)))
    found = resize(logits[0, 0].numpy(), Size(*kit.SIZE)) > 0
    assert (found & MASKS[1]).sum() / (found | MASKS[1]).sum() > 0.6
    assert not list(tmp_path.glob("*.work"))
    assert "exists" in mqc("train", "color", tmp_path / "MSRA", "-o", weights)[1]


def test_the_motion_command_writes_weights_that_a_run_uses(mqc, quick, tmp_path):
    for name in "abc":
        kit.write_clip(tmp_path / "videos" / name, [50, 55, 60])
    weights = tmp_path / "mine.safetensors"
    data = "--videos", tmp_path / "videos", "--hold-out", 1, "--images", stills(tmp_path / "stills")
    assert mqc("train", "motion", *data, "-o", weights, "--samples", 12, "--steps", 3, "--batch-size", 2)[0] == 0
    with safe_open(weights, "pt") as file:
        assert json.loads(file.metadata()["recipe"])["sequences"] == ["a", "c"]
    arguments = "run", tmp_path / "videos/b", "-o", tmp_path / "project", "-n", 0
    shipped, own = mqc(*arguments), mqc(*arguments, "--motion-weights", weights)
    assert shipped[0] == own[0] == 0
    assert shipped[1].splitlines()[1] != own[1].splitlines()[1]


def test_a_stopped_training_ends_where_an_unbroken_one_does(tmp_path):
    data = TrainingData([], find_pairs(stills(tmp_path / "stills")))
    schedule, sampling = (
        Schedule(steps=4, batch_size=2, learning_rate=1e-3, seed=0),
        Sampling(samples=13, window=3, workers=0),
    )
    unbroken, broken = (
        TrainingJob(output=tmp_path / name, schedule=schedule, sampling=sampling, device=CPU, checkpoint_seconds=0)
        for name in "ab"
    )
    train_motion(data, unbroken, silent)
    steps = []

    def report(progress):
        if progress.stage == "Training":
            steps.append(progress.done)
            if steps == [0, 1, 2]:
                raise Cancelled

    with pytest.raises(Cancelled):
        train_motion(data, broken, report)
    train_motion(data, broken, report)
    assert steps == [0, 1, 2, 2, 3, 4]
    expected = load_file(unbroken.output)
    assert all(torch.equal(tensor, expected[name]) for name, tensor in load_file(broken.output).items())


def test_a_resumed_pool_gives_the_samples_of_an_unbroken_one():
    def draws(steps):
        sampling = Sampling(samples=1000, window=40, workers=0)
        pool = SamplePool(lambda random: (random.random(1),), sampling, steps=10, seed=[0], device=CPU, report=silent)
        return [pool.draw(step, np.random.default_rng(step), 8)[0].flatten().tolist() for step in steps]

    unbroken = draws(range(10))
    assert draws(range(3, 10)) == unbroken[3:]
    assert not set(unbroken[0]) & set(unbroken[3])


def test_a_bad_image_in_a_worker_is_named_without_a_traceback(tmp_path):
    for image in (stills(tmp_path / "stills") / "Imgs").glob("*.jpg"):
        image.write_bytes(b"broken")
    command = [
        kit.program("mqc"),
        "train",
        "motion",
        tmp_path / "stills",
        "-o",
        tmp_path / "w.safetensors",
        "--workers",
        "1",
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert ".jpg: it is damaged" in done.stderr


@pytest.mark.parametrize("seed", range(12))
def test_augmented_vectors_turn_with_the_picture(seed):
    """Flow that points away from the middle must still do so, whatever mirror or turn is drawn."""
    y, x = torch.meshgrid(*(torch.arange(side) - (side - 1) / 2 for side in GRID.shape), indexing="ij")
    flows, _ = augment(np.random.default_rng(seed), torch.stack([x, y])[None], torch.zeros(1, 1, *GRID.shape))
    row, column = flows.shape[2] // 2, flows.shape[3] // 2
    across, down = (
        (flows[0, :, row + dy, column + dx] - flows[0, :, row, column]).tolist() for dy, dx in ((0, 8), (8, 0))
    )
    assert across[0] == pytest.approx(down[1], rel=1e-2)
    assert abs(across[1]) + abs(down[0]) < 0.01 * across[0]
