"""Each adapter against its library's own inference, on seeded checkpoint files."""

import hashlib
import json
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from importlib.util import find_spec
from pathlib import Path
from threading import Thread

import cv2
import numpy as np
import pytest
import torch
from safetensors import safe_open

import kit
from mqc import api
from mqc.api import Settings
from mqc.errors import ModelError
from mqc.flow.ptl import Ptlflow
from mqc.imaging.picture_files import read_picture
from mqc.imaging.tensors import to_batch
from mqc.models.loading import load_flow
from mqc.models.published import download_path
from mqc.models.registry import PTLFLOW_EXTRA, listing, listings
from mqc.project.identity import identify

pytestmark = [
    pytest.mark.learned_flow,
    pytest.mark.skipif(find_spec("ptlflow") is None, reason="it needs the extras: `make test-extras`"),
    # ptlflow's models use what torch has deprecated.
    pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning", "ignore::DeprecationWarning"),
]
CPU = torch.device("cpu")
PICTURES = kit.scene([60, 66, 75], size=(203, 139), pan=2)[0]
PTLFLOW_LISTINGS = [each for each in listings() if each.extra == PTLFLOW_EXTRA]


@torch.inference_mode()
def ours(name, file, pictures=PICTURES):
    """From the first picture to each of the others, in one batch."""
    model = load_flow(Settings(flow=name, flow_weights=file), CPU).model
    first, second = (model.encode(to_batch(each, CPU)) for each in (pictures[:1] * (len(pictures) - 1), pictures[1:]))
    return model.estimate(first, second)


def assert_equal(flows, expected):
    assert flows.shape == expected.shape == (2, 2, 139, 203)
    tolerance = 1e-3 * expected.std()
    assert (flows - expected).abs().max() < tolerance
    assert (expected[0] - expected[1]).abs().max() > 2 * tolerance, "this flow hardly depends on the frames"


def seeded_ptlflow(name, file):
    import ptlflow

    torch.manual_seed(0)
    network = ptlflow.get_model(name)
    for layer in network.modules():
        if name in ("liteflownet", "pwcnet", "flownets") and isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight, 0.5)  # With torch's own start, the signal dies away.
    torch.save({"state_dict": network.state_dict()}, file)
    return file


@pytest.mark.parametrize("name", [*(each.name for each in PTLFLOW_LISTINGS), "flownets"])
def test_a_ptlflow_model_equals_the_librarys_own_inference(name, tmp_path):
    import ptlflow
    from ptlflow.utils.io_adapter import IOAdapter

    file = seeded_ptlflow(name, tmp_path / "seeded.ckpt")
    network = ptlflow.get_model(name, ckpt_path=str(file)).eval()
    bgr = [np.ascontiguousarray(picture[..., ::-1]) for picture in PICTURES]
    adapter = IOAdapter(network.output_stride, bgr[0].shape[:2])
    with torch.inference_mode():
        expected = torch.cat([network(adapter.prepare_inputs([bgr[0], other]))["flows"][:, 0] for other in bgr[1:]])
    assert_equal(ours(name, file), expected)
    assert ours(name, file, [picture[:33, :47] for picture in PICTURES[:2]]).shape == (1, 2, 33, 47)


def test_pwc_net_runs_on_a_device_other_than_cuda(tmp_path):
    model = Ptlflow("pwcnet", seeded_ptlflow("pwcnet", tmp_path / "seeded.ckpt"), torch.device("meta"))
    with torch.inference_mode():
        encoded = model.encode(torch.zeros(1, 3, 64, 64, dtype=torch.uint8, device="meta"))
        assert model.estimate(encoded, encoded).is_meta


@pytest.mark.parametrize(("name", "own_name"), [("raft", "raft_large"), ("raft-small", "raft_small")])
def test_raft_equals_torchvisions_own_inference(name, own_name, tmp_path):
    from torchvision.models import get_model, get_model_weights

    torch.manual_seed(0)
    network, published = get_model(own_name).eval(), get_model_weights(own_name).DEFAULT
    torch.save(network.state_dict(), tmp_path / "seeded.pth")
    frames = to_batch([np.pad(picture, ((0, 5), (0, 5), (0, 0)), "edge") for picture in PICTURES], CPU)
    with torch.inference_mode():
        expected = network(*published.transforms()(frames[[0, 0]], frames[1:]))[-1]
    assert_equal(ours(name, tmp_path / "seeded.pth"), expected[:, :, :139, :203])
    assert listing("flow", name).download.standard + "." in published.url


def test_the_raft_authors_small_checkpoint_loads_as_it_is_and_matches_true_flow(shared, datasets):
    errors = []
    for folder in sorted((datasets / "Middlebury").iterdir()):
        pictures = [read_picture(folder / f"frame{number}.png") for number in (10, 11)]
        flow = ours("raft-small", shared / "weights/raft-small.pth", pictures)[0].permute(1, 2, 0).numpy()
        truth = cv2.readOpticalFlow(str(folder / "flow10.flo"))
        errors.append(np.linalg.norm((flow - truth)[np.abs(truth).max(2) < 1e8], axis=1).mean())
    assert errors == pytest.approx([0.32, 0.31, 0.54, 0.36], abs=0.03)


def test_a_large_checkpoint_in_the_raft_authors_format_gives_their_networks_flow(tmp_path):
    """ptlflow keeps the authors' network with its names. Their files were saved from several GPUs, as `module`."""
    import ptlflow

    torch.manual_seed(0)
    network = ptlflow.get_model("raft").eval()
    network.iters, network.alternate_corr = 12, False
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.weight.data.uniform_(0.5, 1)
    tensors = {f"module.{name}": tensor for name, tensor in network.state_dict().items()}
    torch.save(tensors, tmp_path / "raft-things.pth")
    pictures = [picture[:136, :200] for picture in PICTURES[:2]]
    with torch.inference_mode():
        expected = network({"images": to_batch(pictures, CPU).flip(1)[None] / 255})["flows"][:, 0]
    assert (ours("raft", tmp_path / "raft-things.pth", pictures) - expected).abs().max() < 1e-3 * expected.std()
    with pytest.raises(ModelError, match=r"raft-things\.pth doesn't hold raft-small weights"):
        ours("raft-small", tmp_path / "raft-things.pth")


def test_the_motion_network_learns_from_two_estimators_at_once(mqc, shared, tmp_path):
    clip, weights = kit.write_clip(tmp_path / "walk", [50, 55, 60]), tmp_path / "mine.safetensors"
    flows = "--flow", "dis", "--flow", "raft-small", "--flow-weights", shared / "weights/raft-small.pth"
    assert mqc("train", "motion", "--videos", clip, *flows, "--steps", 2, "--samples", 3, "-o", weights)[0] == 0
    with safe_open(weights, "pt") as file:
        assert json.loads(file.metadata()["recipe"])["flow"] == "dis, raft-small"


def test_raft_encodes_a_frame_once_for_all_its_candidates(quick, tmp_path, monkeypatch):
    from torchvision.models import get_model
    from torchvision.models.optical_flow.raft import FeatureEncoder

    torch.save(get_model("raft_small").state_dict(), tmp_path / "seeded.pth")
    encoded, forward = [], FeatureEncoder.forward
    monkeypatch.setattr(
        FeatureEncoder, "forward", lambda self, images: encoded.append(len(images)) or forward(self, images)
    )
    settings = Settings(flow="raft-small", flow_weights=tmp_path / "seeded.pth", screening=False)
    assert (
        api.run(kit.write_clip(tmp_path / "walk", [50, 55, 55, 60]), tmp_path / "project", settings)
        .sequences["walk"]
        .complete
    )
    assert sum(encoded) == 4 * 2  # Features and context.


def test_the_list_knows_the_files_that_ptlflow_downloads():
    import ptlflow

    for listed in PTLFLOW_LISTINGS:
        assert (
            f"/{listed.download.standard}." in ptlflow.get_model_reference(listed.name).pretrained_checkpoints["sintel"]
        )


def test_a_download_is_checked_kept_and_then_works_offline(mqc, tmp_path, monkeypatch):
    import ptlflow

    data = seeded_ptlflow("pwcnet", tmp_path / "seeded.ckpt").read_bytes()
    name = f"pwcdcnet-sintel-{hashlib.sha256(data).hexdigest()[:8]}.ckpt"
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        url = f"http://127.0.0.1:{server.server_port}/{name}"
        monkeypatch.setattr(ptlflow.get_model_reference("pwcnet"), "pretrained_checkpoints", {"sintel": url})
        Thread(target=server.serve_forever).start()
        try:
            (tmp_path / name).write_bytes(data[:5000])
            code, printed = mqc("models", "download", "pwcnet")
            assert (code, url in printed, "--flow-weights" in printed) == (1, True, True)
            assert "mqc models download pwcnet" in mqc("models")[1]
            (tmp_path / name).write_bytes(data)
            assert mqc("models", "download", "pwcnet")[0] == 0
        finally:
            server.shutdown()
    assert "mqc models download pwcnet" not in mqc("models")[1]
    assert torch.equal(ours("pwcnet", None), ours("pwcnet", tmp_path / "seeded.ckpt"))


def test_another_models_file_and_a_mistyped_name_are_refused(tmp_path):
    with pytest.raises(ModelError, match=r"seeded\.ckpt doesn't hold gmflow weights"):
        ours("gmflow", seeded_ptlflow("pwcnet", tmp_path / "seeded.ckpt"))
    with pytest.raises(ModelError, match=r"no flow model 'gmflo'.*gmflow"):
        ours("gmflo", None)


@pytest.mark.parametrize("name", [each.name for each in listings() if each.download] + ["flownets"])
def test_downloaded_weights_are_part_of_the_identity(name, tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    standard, file = identify(Settings(flow=name)), download_path(listing("flow", name).download.url(name))
    assert ("flow_download" in standard) == (name == "flownets")
    assert file.parent == Path(torch.hub.get_dir()) / "checkpoints"
    file.parent.mkdir(parents=True)
    file.write_bytes(b"other weights")
    assert identify(Settings(flow=name)) == standard | {
        "flow_download": hashlib.sha256(b"other weights").hexdigest()[:8]
    }
