import json

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file

import kit
from mqc.errors import FootageError
from mqc.geometry import Size, resize
from mqc.pipeline.models import load_models
from mqc.progress import Cancelled, silent
from mqc.settings import Settings
from mqc.tensors import to_batch
from mqc.train.job import Job
from mqc.train.loop import Schedule
from mqc.train.motion import train_motion
from mqc.train.pairs import find_pairs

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
    assert (
        mqc(
            "train",
            "color",
            stills(tmp_path / "MSRA"),
            "-o",
            weights,
            "--steps",
            60,
            "--batch-size",
            4,
            "--learning-rate",
            0.02,
        )[0]
        == 0
    )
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
    assert shipped[1].splitlines()[0] != own[1].splitlines()[0]


def test_a_stopped_training_ends_where_an_unbroken_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr("mqc.train.loop._CHECKPOINT_SECONDS", 0)
    pairs = find_pairs(stills(tmp_path / "stills"))
    schedule = Schedule(steps=4, batch_size=2, learning_rate=1e-3, seed=0)
    unbroken, broken = (Job(output=tmp_path / name, schedule=schedule, device=torch.device("cpu")) for name in "ab")
    train_motion([], pairs, unbroken, count=10, report=silent)
    seen = []

    def report(progress):
        seen.append((progress.stage, progress.done))
        if seen[-1] in (("Flows", 8), ("Training", 2)) and seen.count(seen[-1]) == 1:
            raise Cancelled

    for _ in range(2):
        with pytest.raises(Cancelled):
            train_motion([], pairs, broken, count=10, report=report)
    train_motion([], pairs, broken, count=10, report=report)
    assert seen.count(("Flows", 0)) == seen.count(("Training", 0)) == 1
    expected = load_file(unbroken.output)
    assert all(torch.allclose(tensor, expected[name], atol=1e-5) for name, tensor in load_file(broken.output).items())
