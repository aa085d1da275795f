"""The GPU's way of working. What needs no GPU is checked without one, and the rest is skipped."""

import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import kit
from mqc import api
from mqc.analysis.engine import Engine
from mqc.api import Settings
from mqc.errors import ModelError, install_line
from mqc.flow.denoise import denoise
from mqc.flow.dis_torch import TorchDis
from mqc.flow.equalize import equalize
from mqc.flow.matching import explains_object
from mqc.flow.noise import gray_for_noise_test, is_still, only_camera_moves
from mqc.flow.sharpen import Sharpened
from mqc.imaging.geometry import Size
from mqc.imaging.tensors import rescale, rescale_flows, rescale_frames, to_batch
from mqc.inference.scorer import _motion_maps
from mqc.models import devices, loading
from mqc.models.batches import BatchRunner
from mqc.models.registry import listing
from mqc.progress import silent
from mqc.repair.compose import repair_flows, repaired_maps
from mqc.saliency.color import ColorDecoder
from mqc.saliency.dino import FEATURE_CHANNELS
from mqc.saliency.loss import saliency_loss
from mqc_resources import COLOR_WEIGHTS

pytestmark = pytest.mark.afresh
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
SHORT = [50, 55, 55, 55, 60]


def outcome(project):
    with api.Project(project) as opened, opened.sequence("walk") as sequence:
        frames = sequence.review().frames
        return opened.settings.flow, [frame.replaced for frame in frames], np.array([frame.score for frame in frames])


@pytest.fixture
def small_color_input():
    with api.registered(replace(listing("color", "dinov2"), options={"area": 140 * 84})):
        yield


@pytest.fixture
def gpu_runner(monkeypatch):
    """It batches as for a GPU with so many free bytes, though the tensors are the CPU's."""

    def make(free=80e9):
        monkeypatch.setattr("mqc.models.batches.free_memory", lambda device: free)
        return BatchRunner(torch.device("cuda"))

    return make


def test_no_tensor_strays_off_the_device_and_nothing_waits_for_it():
    """The meta device holds no values, so reading one, which on a GPU would wait, is an error."""
    meta, devices = torch.device("meta"), set()

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, arguments=(), options=None):
            devices.update(each.device for each in arguments if isinstance(each, torch.Tensor) and each.ndim)
            return operation(*arguments, **options or {})

    color, motion = loading.load_color(Settings(), meta, silent), loading.load_motion(Settings(), meta)
    flow, frames = Sharpened(TorchDis()), torch.zeros(2, 3, 90, 160, dtype=torch.uint8, device=meta)
    with torch.no_grad(), Watch():
        encoded, gray = flow.encode(equalize(rescale_frames(frames, (45, 80)))), gray_for_noise_test(frames)
        flows = flow.estimate(encoded, encoded)
        maps = frames[:, 0]
        flows = repair_flows(frames, frames, rescale_flows(flows, (90, 160)), maps, maps)
        flows = denoise(frames, frames, flows, repaired_maps(maps, maps), maps)
        outputs = (
            only_camera_moves(gray, gray, flows),
            is_still(gray, gray, flows) & explains_object(gray, gray, flows, maps > 0),
            motion.predict(flows),
            color.decode(color.features(frames)),
        )
    assert devices == {meta}
    assert [len(output) for output in outputs] == [2, 2, 2, 2]


def test_batches_halve_when_memory_runs_out_and_the_result_is_the_same(quick, tmp_path, gpu_runner):
    clip, settings = kit.write_clip(tmp_path / "walk", SHORT), Settings(flow="dis-torch", n=2)
    api.run(clip, tmp_path / "alone", settings, device="cpu")
    sizes = []

    class Cramped(TorchDis):
        def estimate(self, first, second):
            sizes.append(len(first[0]))
            if sizes[-1] > 3:
                raise torch.OutOfMemoryError("CUDA out of memory")
            return super().estimate(first, second)

    models = api.load_models(settings, device="cpu")
    gpu_like = replace(models, flow=Sharpened(Cramped()), runner=gpu_runner())
    api.run(clip, tmp_path / "batched", settings, models=gpu_like)
    assert sizes[:3] == [5, 2, 2]
    assert outcome(tmp_path / "batched")[1] == outcome(tmp_path / "alone")[1] == [False, True, True, False, False]
    assert outcome(tmp_path / "batched")[2] == pytest.approx(outcome(tmp_path / "alone")[2], abs=2e-3)


@torch.inference_mode()
def test_bf16_gives_the_maps_of_fp32(small_color_input, monkeypatch):
    """It is emulated on a CPU that lacks it."""
    (first, second), outputs = (to_batch([picture], torch.device("cpu")) for picture in kit.scene([50, 55])[0]), []
    for precision in ("fp32", "bf16"):
        monkeypatch.setenv("MQC_PRECISION", precision)
        loaded = api.load_models(device="cpu")
        flows = loaded.flow.estimate(loaded.flow.encode(first), loaded.flow.encode(second))
        outputs.append((loaded.color.decode(loaded.color.features(first)), loaded.motion.predict(flows)))
    assert {logits.dtype for pair in outputs for logits in pair} == {torch.float32}
    assert all(
        0 < (exact.sigmoid() - mixed.sigmoid()).abs().mean() < 0.01 for exact, mixed in zip(*outputs, strict=True)
    )


def test_a_run_in_bf16_replaces_the_flows_that_one_in_fp32_does(small_color_input, tmp_path, monkeypatch):
    clip, outcomes = kit.write_clip(tmp_path / "walk", [50, 55, 55, 60]), []
    for precision in ("fp32", "bf16"):
        monkeypatch.setenv("MQC_PRECISION", precision)
        api.run(clip, tmp_path / precision, Settings(n=1), device="cpu")
        outcomes.append(outcome(tmp_path / precision))
    assert [replaced[1] for _, replaced, _ in outcomes] == [True, True]
    assert outcomes[1][2] == pytest.approx(outcomes[0][2], abs=0.02)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_the_real_decoder_is_fine_tuned_in_bf16_and_its_file_stays_as_it_was(tmp_path, monkeypatch, device):
    monkeypatch.setattr("mqc.segment.views.input_size", lambda size: size.with_area(112 * 112, multiple=14))
    monkeypatch.setattr("mqc.segment.views._SIZES", [Size(112, 112)])
    with kit.quick_models():
        api.run(kit.write_clip(tmp_path / "walk", [50, 55]), tmp_path / "project", device="cpu")
    monkeypatch.setenv("MQC_PRECISION", "bf16")
    shipped = COLOR_WEIGHTS.read_bytes()
    result = api.segment(
        tmp_path / "project", tmp_path / "out", api.SegmentOptions(refine=device != "cpu"), device=device
    )
    found, disc = kit.unchanged(tmp_path / "out/saliency/walk/00000.png") > 127, kit.scene([50])[1][0]
    assert result.sequences["walk"][0].outcome == "tuned"
    assert (found & disc).sum() > 0.85 * (found | disc).sum()
    assert COLOR_WEIGHTS.read_bytes() == shipped


@pytest.mark.parametrize(
    "message",
    [
        "MPS backend out of memory",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
        "cusolver error: CUSOLVER_STATUS_INTERNAL_ERROR, when calling `cusolverDnCreate(handle)`",
        "cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED",
    ],
)
def test_too_little_memory_for_one_frame_is_a_clear_error(gpu_runner, message):
    def work(batch):
        raise RuntimeError(message)

    with pytest.raises(ModelError, match="too little free memory"):
        gpu_runner().run("flows", work, range(5), 100)
    with pytest.raises(ModelError, match="too little free memory"):
        gpu_runner().each(work, range(5))


def test_batches_are_sized_from_free_memory_before_any_runs_out(gpu_runner):
    def sizes(free, pixels):
        return gpu_runner(free).run("flows", lambda batch: [len(batch)] * len(batch), range(48), pixels)[0]

    assert [sizes(80e9, 854 * 480), sizes(2e9, 854 * 480), sizes(2e9, 1920 * 1080), sizes(0, 100)] == [48, 12, 2, 1]
    assert sizes(2e9, 320 * 240) == 12, "small frames are enlarged for the models"


def test_the_scheme_in_batches_gives_the_maps_that_it_gives_a_view_at_a_time(project, tmp_path, monkeypatch):
    shutil.copytree(project, tmp_path / "copy")
    alone, sizes, backbone = api.segment(project, tmp_path / "alone").folder, [], kit.RedIsSalient.backbone

    def batching(device):
        runner = BatchRunner(device)
        runner.parallel, runner.frames_a_step, runner._largest = False, 48, 48
        return runner

    monkeypatch.setattr("mqc.inference.segmenter.BatchRunner", batching)
    monkeypatch.setattr(kit.RedIsSalient, "backbone", lambda *given: sizes.append(len(given[1])) or backbone(*given))
    batched = api.segment(tmp_path / "copy", tmp_path / "batched").folder
    assert sizes[0] > 5
    for row in kit.manifest(alone):
        first, second = (kit.unchanged(folder / row["saliency"]).astype(int) for folder in (alone, batched))
        assert np.abs(first - second).mean() < 0.1


def test_fine_tuning_shrinks_without_the_filters_own_gradient_which_mps_lacks():
    images, operations = torch.rand(1, 2, 16, 28, generator=torch.Generator().manual_seed(0)), set()

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, arguments=(), options=None):
            operations.add(str(operation))
            return operation(*arguments, **options or {})

    assert torch.allclose(rescale(images.clone().requires_grad_(), (14, 25)), rescale(images, (14, 25)), atol=1e-6)
    with Watch():
        logits = ColorDecoder()(torch.ones(2, FEATURE_CHANNELS, 2, 3), torch.ones(2, 3, 28, 42))
        saliency_loss(logits, torch.ones(2, 1, 12, 20)).backward()
    assert any("convolution_backward" in name for name in operations)
    assert not any("aa_backward" in name for name in operations)


def test_a_plug_ins_maps_follow_the_flows_to_their_device():
    plug_in = SimpleNamespace(predict=lambda flows: torch.zeros(len(flows), 1, 4, 4))
    assert _motion_maps(plug_in, torch.zeros(2, 2, 8, 8, device="meta"), (8, 8)).is_meta


def test_a_project_keeps_the_flow_that_auto_first_meant(quick, tmp_path):
    clip = kit.write_clip(tmp_path / "walk", [50, 55])
    api.run(clip, tmp_path / "moved", models=api.load_models(Settings(flow="dis-torch"), device="cpu"))
    api.run(clip, tmp_path / "moved", Settings(n=1), device="cpu")
    api.run(clip, tmp_path / "local", device="cpu")
    assert [outcome(tmp_path / name)[0] for name in ("moved", "local")] == ["dis-torch", "dis"]


def test_the_number_of_threads_changes_no_result(quick, tmp_path, monkeypatch):
    clip, exports = kit.write_clip(tmp_path / "walk", SHORT), []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        api.run(clip, tmp_path / threads, device="cpu")
        exports.append(kit.contents(api.export(tmp_path / threads, tmp_path / f"out{threads}").folder))
    assert exports[0] == exports[1]


@needs_cuda
def test_cuda_takes_torch_dis_and_agrees_with_the_cpu(tmp_path):
    clip = kit.write_clip(tmp_path / "walk", SHORT)
    api.run(clip, tmp_path / "gpu", device="cuda")
    api.run(clip, tmp_path / "cpu", Settings(flow="dis-torch"), device="cpu")
    gpu, cpu = outcome(tmp_path / "gpu"), outcome(tmp_path / "cpu")
    assert gpu[:2] == cpu[:2]
    assert gpu[2] == pytest.approx(cpu[2], abs=0.01)


@needs_cuda
def test_cuda_goes_on_when_its_memory_really_runs_out(quick, tmp_path):
    clip = kit.write_clip(tmp_path / "walk", SHORT * 10)
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(1e9 / torch.cuda.get_device_properties(0).total_memory)
    before = torch.cuda.memory_stats().get("num_ooms", 0)
    try:
        result = api.run(clip, tmp_path / "project", device="cuda")
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > before
    assert result.sequences["walk"].complete


def test_a_full_gpu_is_named_as_full_and_not_as_the_wrong_build(monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(devices, "_present", lambda: ["cuda", "cpu"])
    monkeypatch.setattr(devices, "failure_of", {"cuda": "CUDA error: out of memory"}.get)
    device, advice = Engine().device_notices()
    assert (device.startswith("Device: cpu"), "memory is full" in advice, "pip" in advice) == (True, True, False)


def test_installing_an_extra_keeps_a_cuda_build_of_torch(monkeypatch):
    monkeypatch.setattr("mqc.errors.version", lambda _: "2.13.0+cu130")
    assert install_line("raft").endswith("torch==2.13.0+cu130 --extra-index-url https://download.pytorch.org/whl/cu130")
