"""`mqc doctor`, and the choice of a device. A script stands in for NVIDIA's tool."""

import os
from dataclasses import replace

import pytest
import torch

import kit
from mqc import api
from mqc.errors import ModelError
from mqc.models import devices
from mqc.models.registry import listing


@pytest.fixture(autouse=True)
def _short_clip(monkeypatch):
    pictures, masks = kit.scene(range(20, 160, 5), pan=0)
    monkeypatch.setattr("mqc.doctor.demo_frames", lambda: zip(pictures, masks, strict=True))


@pytest.fixture
def card(tmp_path, monkeypatch):
    """Gives the machine a card that nvidia-smi describes so, and for which torch has no kernels."""

    def install(answer):
        (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{answer}'\n")
        (tmp_path / "nvidia-smi").chmod(0o755)

    def linspace(*arguments, device, real=torch.linspace):
        if str(device).startswith("cuda"):
            raise RuntimeError("CUDA error: no kernel image is available\nA long explanation follows.")
        return real(*arguments, device=device)

    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(devices, "_present", lambda: ["cuda", "cuda:0", "cpu"])
    monkeypatch.setattr(torch, "linspace", linspace)
    devices.failure_of.cache_clear()
    yield install
    devices.failure_of.cache_clear()


def test_the_doctor_names_the_device_and_versions_and_compares_every_stage(quick, mqc):
    code, printed = mqc("doctor", "--device", "cpu")
    assert code == 0, printed
    assert all(part in printed for part in (f"torch {torch.__version__}", "Device: cpu (", "Frames a second: "))
    assert (printed.count("0.0000"), printed.count(" same\n")) == (7, 7)


def test_the_doctor_fails_and_names_the_stage_if_the_results_differ(quick, mqc):
    class Drifting(kit.SameHue):
        followers = 0

        def follower(self):
            self.followers += 1
            follower = super().follower()
            if self.followers == 4:  # The second run's marked object.
                follower.remember = lambda *_, **__: vars(follower).update(hue=9, area=1)
            return follower

    with api.registered(replace(listing("object", "sam2"), factory=lambda **_: Drifting())):
        code, printed = mqc("doctor", "--device", "cpu")
    assert (code, printed.count("DIFFERENT"), "differ in: marked object." in printed) == (1, 1, True)


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        ("NVIDIA GeForce GTX 1080 Ti, 6.1, 581.29", "can't use. Install a build that can: pip install .*/cu126$"),
        ("NVIDIA A100, 8.0, 550.54.15", "can't use. Install .*/cu126$"),
        ("NVIDIA GeForce RTX 4090, 8.9, 581.29", "can't use. Install .*/cu130$"),
        ("NVIDIA GeForce RTX 5090, 12.0, 572.16", "driver to version 580 or later. Install .*/cu130$"),
    ],
)
def test_a_card_that_fails_is_refused_by_name_with_the_line_that_fixes_it(card, answer, advice):
    card(answer)
    with pytest.raises(ModelError, match=rf"\(CUDA error: no kernel image is available\).*{advice}"):
        devices.resolve_device("cuda")


def test_auto_passes_over_a_card_that_fails_and_a_run_says_so(card, quick, mqc, tmp_path):
    card("Tesla V100-SXM2-16GB, 7.0, 580.65.06")
    code, printed = mqc("run", kit.write_clip(tmp_path / "walk", [50, 55]), "-o", tmp_path / "project")
    assert (code, "Device: cpu (" in printed, "Tesla V100" in printed, "cu126" in printed) == (0, True, True, True)
    card("No devices were found")
    assert devices.nvidia_advice() is None
