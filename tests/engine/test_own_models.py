"""SpyNet, CPD, plug-ins and the list of models: all that needs no extra."""

import json
import os
import pickle
import re
import shlex
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import torch

import kit
from mqc import api
from mqc.api import Settings
from mqc.errors import ModelError
from mqc.imaging.tensors import to_batch
from mqc.models import loading
from mqc.models.registry import listings
from mqc.models.weights import load_weights, read_checkpoint
from mqc.saliency.cpd import Cpd, cpd_input

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def checkpoints(shared, tmp_path_factory):
    """Files laid out as the authors' are, in torch's old format."""
    folder = tmp_path_factory.mktemp("checkpoints")
    for name, shapes in json.loads((shared / "reference/checkpoint_keys.json").read_text()).items():
        torch.save(kit.seeded_checkpoint(shapes), folder / f"{name}.pth", _use_new_zipfile_serialization=False)
    return folder


@pytest.fixture(scope="module")
def expected(shared):
    with np.load(shared / "reference/networks.npz") as file:
        return dict(file)


def assert_matches(output, reference):
    assert np.abs(output.numpy()[::4, ::4] - reference).max() < 1e-3 * reference.std()


@pytest.mark.parametrize("backbone", ["vgg", "resnet"])
@torch.inference_mode()
def test_cpd_computes_what_the_original_does(checkpoints, expected, backbone):
    file, frames = checkpoints / f"cpd_{backbone}.pth", to_batch([expected["cpd_rgb"]], CPU)
    network = Cpd(f"cpd-{backbone}").eval()
    load_weights(network, file, "CPD")
    assert_matches(network(cpd_input(frames))[0, 0], expected[f"cpd_{backbone}_attention"])
    model = loading.load_color(Settings(color_model=f"cpd-{backbone}", color_weights=file), CPU, None)
    assert_matches(model.decode(model.features(frames))[0, 0], expected[f"cpd_{backbone}_detection"])


@torch.inference_mode()
def test_spynet_computes_what_the_original_does(checkpoints, expected):
    model = loading.load_flow(Settings(flow="spynet", flow_weights=checkpoints / "spynet.pth"), CPU).model
    first, second = (model.encode(to_batch([expected[f"spynet_{which}_rgb"]], CPU)) for which in ("first", "second"))
    assert_matches(model.estimate(first, second)[0].permute(1, 2, 0), expected["spynet_flow"])


def test_the_preset_refuses_without_motion_weights_and_its_command_trains_them(checkpoints, mqc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clip = kit.write_clip(tmp_path / "walk", [50, 55], size=(191, 113))
    flow = "--flow", "spynet", "--flow-weights", checkpoints / "spynet.pth"
    run = "run", clip, "-o", "project", "--preset", "paper", *flow, "--color-weights", checkpoints / "cpd_resnet.pth"
    for motion in ((), ("--motion-weights", checkpoints / "cpd_resnet.pth")):
        code, printed = mqc(*run, *motion)
        assert (code, (tmp_path / "project").exists()) == (1, False)
        assert "RGB only" in printed
    command = shlex.split(printed.splitlines()[-1].replace("DAVIS2016 --split train", "walk"))
    assert mqc(*command[1:], *flow[2:], "--steps", 1, "--batch-size", 2)[0] == 0
    before, after = read_checkpoint(checkpoints / "cpd_resnet.pth"), read_checkpoint(Path(command[-1]))
    assert all(
        0 < (before[name] - after[name]).abs().max() < 1e-3 for name in ("agg1.conv5.weight", "agg2.conv5.weight")
    )
    assert mqc(*run, "--motion-weights", command[-1])[0] == 0
    with api.Project("project") as project:
        settings = project.settings
    assert (settings.policy, settings.n, settings.equalize, settings.screening) == ("paper", 4, True, False)
    weights = {name: getattr(settings, name) for name in ("flow_weights", "color_weights", "motion_weights")}
    assert settings == Settings.paper(flow="spynet", **weights)
    assert kit.unchanged(next(api.export("project", "out").folder.glob("flow/**/*.jpg"))).shape == (113, 191, 3)


def test_wrong_cut_and_unsafe_checkpoints_are_named(checkpoints, tmp_path):
    class Unsafe:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    (tmp_path / "cut.pth").write_bytes((checkpoints / "spynet.pth").read_bytes()[:100_000])
    (tmp_path / "page.pth").write_text("<html>Quota exceeded</html>")
    (tmp_path / "code.pth").write_bytes(pickle.dumps(Unsafe(), 2))
    for file in (*tmp_path.glob("*.pth"), tmp_path / "absent.pth", checkpoints / "cpd_vgg.pth"):
        with pytest.raises(ModelError, match=re.escape(file.name)):
            loading.load_flow(Settings(flow="spynet", flow_weights=file), CPU)
    assert not (tmp_path / "ran").exists()


def test_another_model_does_not_inherit_the_last_ones_weights(checkpoints, quick, mqc, tmp_path):
    run = "run", kit.write_clip(tmp_path / "walk", [50, 55]), "-o", tmp_path / "project", "--flow"
    assert mqc(*run, "spynet", "--flow-weights", checkpoints / "spynet.pth")[0] == 0
    assert mqc(*run, "dis")[0] == 0


@pytest.mark.skipif(find_spec("torchvision") is not None, reason="the extras are installed")
@pytest.mark.parametrize(("name", "extra"), [("raft", "raft"), ("pwcnet", "ptlflow")])
def test_a_missing_extra_is_named_by_the_run_and_by_the_list(mqc, tmp_path, name, extra):
    code, printed = mqc("run", kit.write_clip(tmp_path / "walk", [50, 55]), "-o", tmp_path / "project", "--flow", name)
    assert (code, (tmp_path / "project").exists()) == (1, False)
    assert f'pip install ".[{extra}]"' in printed
    assert re.search(rf'{name} +not ready .*\n.*pip install "\.\[{extra}\]"', mqc("models")[1])


def test_the_list_follows_what_is_on_the_machine(mqc, tmp_path, monkeypatch):
    folder = mqc("models", "download")[1].strip().removeprefix("dinov2: ")
    assert (Path(folder) / "model.safetensors").is_file()
    assert re.search("dinov2 +ready", mqc("models")[1])
    monkeypatch.setenv("MQC_DINOV2", str(tmp_path))
    assert re.search("dinov2 +not ready", mqc("models")[1])
    assert "CPD.pth" in mqc("models", "download", "cpd-vgg")[1]


def test_the_manuals_plug_in_installs_and_repairs_a_pause(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/models.md").read_text("utf-8")
    (tmp_path / "plugin").mkdir()
    for name, text in re.findall(r"```\w+\n# (\S+)\n(.*?)```", manual, re.DOTALL):
        (tmp_path / "plugin" / name).write_text(text)
    install = [sys.executable, "-m", "pip", "-q", "install", "--no-build-isolation", "--target", tmp_path / "site"]
    subprocess.run([*install, tmp_path / "plugin"], check=True)
    command = [
        kit.program("mqc"),
        "run",
        kit.write_clip(tmp_path / "walk", [50, 55, 55, 60]),
        "-o",
        tmp_path / "project",
    ]
    subprocess.run(
        [*command, "--flow", "farneback"], env=os.environ | {"PYTHONPATH": str(tmp_path / "site")}, check=True
    )
    rows = kit.manifest(api.export(tmp_path / "project", tmp_path / "out").folder)
    assert float(rows[1]["score"]) > float(rows[1]["adjacent_score"]) + 0.1
    assert json.loads((tmp_path / "out/export.json").read_text())["models"]["flow_package"] == "farneback 1"


def test_a_model_that_gives_the_wrong_shape_is_told_so(tmp_path):
    class Flat(kit.RedIsSalient):
        def decode(self, features):
            return features[0][:, 0]

    clip, flat = (
        kit.write_clip(tmp_path / "walk", [50, 55]),
        api.Listing("color", "flat", lambda **_: Flat(), light=True),
    )
    with api.registered(flat), pytest.raises(ModelError, match=r"color model gave \(1, 112, 192\)"):
        api.run(clip, tmp_path / "project", Settings(color_model="flat"), device="cpu")


def test_registered_models_are_listed_and_keep_their_maps_apart(mqc, tmp_path):
    class NothingIsSalient(kit.RedIsSalient):
        def decode(self, features):
            return super().decode(features) - 1000

    run = "run", kit.write_clip(tmp_path / "walk", [50, 55]), "-o", tmp_path / "project", "--color-model"
    found = []
    with api.registered(
        api.Listing("color", "red", "kit:quick_color"), api.Listing("color", "none", lambda **_: NothingIsSalient())
    ):
        assert re.search("red +ready", mqc("models")[1])
        for name in ("red", "none"):
            assert mqc(*run, name)[0] == 0
            with api.Project(tmp_path / "project") as project, project.sequence("walk") as sequence:
                found.append(sequence.results.color.map(0).any())
    assert found == [True, False]
    assert "There is no color model 'red'" in mqc(*run, "red")[1]


def test_models_that_are_passed_in_are_not_loaded_again(tmp_path):
    clip, project = kit.write_clip(tmp_path / "walk", [50, 55, 60]), tmp_path / "project"
    with kit.quick_models():
        models = api.load_models(device="cpu")
        models.object_model()
    with api.registered(*(replace(each, factory="absent:model") for each in listings() if each.name != "dis-torch")):
        api.run(clip, project, Settings(n=1, compare_flow="dis-torch"), models=models)
        api.export(project, tmp_path / "out", api.ExportOptions(candidates=True), models=models)
        assert api.segment(project, tmp_path / "final", models=models).sequences["walk"]
        assert api.evaluate(project, models=models).overall().s_measure > 0.8
    with pytest.raises(ModelError, match="loaded for other settings"):
        api.run(None, project, Settings(equalize=True), models=models)
    with pytest.raises(api.MqcError, match="can't be sent to other processes"):
        api.run(None, project, models=models, jobs=2)
