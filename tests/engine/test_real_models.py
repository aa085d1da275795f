"""The shipped weights and DINOv2, end to end."""

import os
import shutil
import socket
import subprocess
import sys
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest
import torch
from safetensors.torch import save
from torch.nn import functional

import kit
from lims_rules import check_lims_export
from mqc import api
from mqc.api import Settings
from mqc.errors import ModelError
from mqc.models.hub import DINOV2
from mqc.models.model_set import load_models
from mqc.progress import silent
from mqc.saliency.dino import LAYERS, Backbone
from mqc_resources import COLOR_WEIGHTS, MOTION_WEIGHTS

REPOSITORY = Path(__file__).parents[2]


def test_birdfall_exports_for_lims_is_not_damaged_and_has_its_bird_segmented(datasets, tmp_path):
    api.run(datasets / "SegTrackv2/JPEGImages/birdfall", tmp_path / "project", selection={"stop": 10})
    check_lims_export(
        api.export(tmp_path / "project", tmp_path / "out").folder, dataset="Segtrack-v2", frames=10, masks=10
    )
    final = api.segment(tmp_path / "project", tmp_path / "final").folder
    evaluation = api.evaluate(tmp_path / "project", api.EvaluationOptions(maps=final, stored_only=True))
    assert evaluation.overall("given maps").s_measure > 0.8 > evaluation.overall("color saliency alone").s_measure
    assert evaluation.overall().s_measure > evaluation.overall("adjacent").s_measure - 0.01


def test_kept_features_give_the_masks_that_fresh_ones_do_and_are_then_removed(tmp_path, monkeypatch):
    monkeypatch.setattr("mqc.cache.features._SPARE_BYTES", 0)
    kept = api.run(kit.write_clip(tmp_path / "walk", [50, 55]), tmp_path / "kept", device="cpu").project
    damaged = shutil.copytree(kept, tmp_path / "damaged")
    first, second = damaged.glob("cache/features/*")
    first.unlink()
    second.write_bytes(second.read_bytes()[:-5000] + bytes(100) + second.read_bytes()[-4900:])
    passes, forward = [], Backbone.forward
    monkeypatch.setattr(Backbone, "forward", lambda *given: passes.append(1) or forward(*given))

    def segmented(project):
        passes.clear()
        out = api.segment(project, project.with_suffix(".out"), api.SegmentOptions(refine=False), device="cpu").folder
        assert not any(project.glob("cache/features/*"))
        return kit.contents(out / "saliency"), len(passes)

    masks, count = segmented(kept)
    assert segmented(damaged) == (masks, count + 2)


def test_a_poor_frame_gets_its_real_match_and_its_repair(datasets, tmp_path):
    project = api.run(
        datasets / "SegTrackv2/JPEGImages/monkeydog", tmp_path / "project", selection={"stop": 18}
    ).project
    rows = kit.manifest(api.export(project, tmp_path / "out").folder)
    for frame, least in {2: 0.85, 10: 0.75, 14: 0.75}.items():
        assert (rows[frame]["picked_by"], rows[frame]["repaired"], rows[frame]["unresolved"]) == ("auto", "1", "")
        assert float(rows[frame]["score"]) > least


def test_a_frame_whose_motion_map_holds_the_object_and_near_leaves_is_picked_and_repaired(datasets, tmp_path):
    clip = datasets / "DAVIS2016/JPEGImages/480p/libby"
    project = api.run(clip, tmp_path / "project", selection={"start": 29, "stop": 34}).project
    rows = kit.manifest(api.export(project, tmp_path / "out").folder)
    assert {row["repaired"] for row in rows} == {"1"}
    assert "auto" in {row["picked_by"] for row in rows}


def test_the_shipped_weights_are_small_and_have_cards():
    assert COLOR_WEIGHTS.stat().st_size + MOTION_WEIGHTS.stat().st_size < 15e6
    assert all("mqc train" in path.with_suffix(".md").read_text() for path in (COLOR_WEIGHTS, MOTION_WEIGHTS))


def test_wrong_or_truncated_weights_are_an_error(tmp_path):
    with pytest.raises(ModelError, match="doesn't hold color weights"):
        load_models(Settings(color_weights=MOTION_WEIGHTS))
    (tmp_path / "cut.safetensors").write_bytes(MOTION_WEIGHTS.read_bytes()[:5000])
    with pytest.raises(ModelError, match=r"cut\.safetensors"):
        load_models(Settings(motion_weights=tmp_path / "cut.safetensors"))


def test_without_a_network_a_copy_works_and_no_copy_says_how_to_supply_one(tmp_path):
    copy = DINOV2.fetch(silent)
    command = [kit.program("mqc"), "run", kit.write_clip(tmp_path / "walk", [50, 55]), "-o", tmp_path / "project"]
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        offline = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{refusing.getsockname()[1]}"}
        bare = offline | {"HF_HUB_CACHE": str(tmp_path / "empty"), "MQC_DINOV2": ""}
        failed = subprocess.run(command, env=bare, capture_output=True, text=True)
        assert failed.returncode == 1
        assert "MQC_DINOV2" in failed.stderr
        assert "Traceback" not in failed.stderr
        subprocess.run(command, env=bare | {"MQC_DINOV2": str(copy)}, check=True)
        subprocess.run(command, env=offline, check=True)


def test_the_download_happens_once_and_reports_its_progress(tmp_path):
    body, fetched = bytes(300_000), []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200)
            headers = {
                "X-Repo-Commit": DINOV2.revision,
                "ETag": sha1(self.path.encode()).hexdigest(),
                "Content-Length": len(body),
            }
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()

        def do_GET(self):
            fetched.append(Path(self.path).name)
            self.do_HEAD()
            self.wfile.write(body)

    program = "from mqc.models.hub import DINOV2; DINOV2.fetch(print); DINOV2.fetch(print)"
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        Thread(target=server.serve_forever).start()
        environment = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_CACHE": str(tmp_path)}
        environment = os.environ | environment | {"MQC_DINOV2": "", "HF_HUB_OFFLINE": "0"}
        done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
        server.shutdown()
    assert "done=300, total=300" in done.stdout, done.stderr
    assert [name for name in fetched if name in DINOV2.files] == list(DINOV2.files)


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_runs_the_main_job_outside_the_checkout(tmp_path, route):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    package = f"git+{REPOSITORY.as_uri()}"
    if route == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, REPOSITORY], check=True)
        package = next(tmp_path.glob("*.whl"))
    elif not (REPOSITORY / ".git").exists():
        pytest.skip("this copy isn't a git checkout")
    subprocess.run(
        [*pip, "install", "--no-deps", "--no-build-isolation", "--target", tmp_path / "site", package], check=True
    )
    kit.write_clip(tmp_path / "walk", [50, 55, 60])
    program = (
        "import mqc, mqc_gui.app.startup, mqc_resources; from mqc import api; from pathlib import Path;"
        "assert all(Path.cwd() in Path(each.__file__).parents for each in (mqc, mqc_gui, mqc_resources));"
        "assert (mqc_resources.MANUAL / 'docs/window.md').is_relative_to(Path.cwd());"
        "assert (mqc_resources.MANUAL / 'docs/window.md').exists() and mqc_resources.ICON.exists();"
        "api.run('walk', 'project'); api.export('project', 'out')"
    )
    subprocess.run(
        [sys.executable, "-c", program],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        check=True,
    )
    check_lims_export(tmp_path / "out", dataset="davis_test", frames=3, masks=3)


@torch.inference_mode()
def test_our_dinov2_gives_the_features_of_transformers():
    from transformers import Dinov2Model

    folder, images = DINOV2.fetch(silent), torch.randn(2, 3, 56, 84, generator=torch.Generator().manual_seed(0))
    states = Dinov2Model.from_pretrained(folder)(images, output_hidden_states=True).hidden_states
    expected = torch.cat([functional.layer_norm(states[layer][:, 1:], (384,)) for layer in LAYERS], 2)
    assert torch.allclose(Backbone(folder)(images).flatten(2).transpose(1, 2), expected, atol=2e-3)


@pytest.mark.parametrize(("content", "cause"), [(b"cut short", "Can't load DINOv2"), (save({}), "another model")])
def test_a_wrong_file_in_dinov2s_place_is_named(tmp_path, content, cause):
    (tmp_path / "model.safetensors").write_bytes(content)
    with pytest.raises(ModelError, match=cause):
        Backbone(tmp_path)
