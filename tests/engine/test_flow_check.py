"""Imported flows are used only if they lead from each frame to the next."""

import cv2
import numpy as np
import pytest

import kit
from mqc import api

pytestmark = pytest.mark.usefixtures("quick")

POSITIONS = [40, 43, 51, 53, 62, 66]
WIDTH, HEIGHT = kit.SIZE


def diagonal(positions=POSITIONS):
    """The disc goes down as it goes right, over a still ground. Returns pictures, and forward and backward flows."""
    (picture,), (mask,) = kit.scene([WIDTH // 2], pan=0)
    places = np.array([(x - WIDTH // 2, (x - 40) // 2 - 25) for x in positions])
    masks = [np.roll(mask, (y, x), (0, 1))[..., None] for x, y in places]
    ground = kit.texture(7, WIDTH, HEIGHT)
    pictures = [np.where(m, np.roll(picture, (y, x), (0, 1)), ground) for m, (x, y) in zip(masks, places, strict=True)]
    steps = np.diff(places, axis=0).astype(np.float32)
    forward = [mask * step for mask, step in zip(masks, steps, strict=False)]
    return pictures, forward, [mask * -step for mask, step in zip(masks[1:], steps, strict=True)]


PICTURES, FORWARD, BACKWARD = diagonal()


def named(flows, name="{0:05d}.flo"):
    return {name.format(frame, frame + 1): flow for frame, flow in enumerate(flows)}


def kitti(flow, valid=1):
    return np.dstack([np.full(flow.shape[:2], valid), flow[..., ::-1] * 64 + 2**15]).astype(np.uint16)


@pytest.fixture
def run(mqc, tmp_path):
    def run(files, pictures=PICTURES, *options):
        (tmp_path / "flows").mkdir()
        for name, flow in files.items():
            write = cv2.writeOpticalFlow if name.endswith(".flo") else cv2.imwrite
            write(str(tmp_path / "flows" / name), np.ascontiguousarray(flow))
        clip = kit.write_frames(tmp_path / "clip", pictures)
        return mqc("run", clip, "-o", tmp_path / "project", "-n", 0, "--adjacent-flows", tmp_path / "flows", *options)

    return run


@pytest.mark.parametrize(
    ("forward", "backward"),
    [
        ("{0:05d}_{1:05d}.flo", "{1:05d}_{0:05d}.flo"),
        ("{0:05d}_{1:05d}_f.flo", "{0:05d}_{1:05d}_b.flo"),
        ("frame{0}_to_frame{1}.flo", "frame{1}_to_frame{0}.flo"),
        ("{0:05d}_f.flo", "{1:05d}_b.flo"),
        ("fwd_{0}.flo", "bwd_{1}.flo"),
        ("cam1_{0:01d}.flo", "cam1_{1:01d}_backward.flo"),
    ],
)
def test_of_both_directions_the_forward_flows_are_exported(run, tmp_path, forward, backward):
    assert run(named(FORWARD, forward) | named(BACKWARD, backward), PICTURES, "--no-repair")[0] == 0
    out = api.export(tmp_path / "project", tmp_path / "out", api.ExportOptions(layout="plain", flo=True)).folder
    for row, flow in zip(kit.manifest(out), FORWARD, strict=False):
        assert np.abs(cv2.readOpticalFlow(str(out / row["flo"])) - flow).max() < 0.01


WRONG = {
    "backward by its numbers": (named(BACKWARD, "{1:05d}_{0:05d}.flo"), "such as 00001_00000.flo, the flows"),
    "backward by its tag": (named(BACKWARD, "{0:05d}_b.flo"), "such as 00000_b.flo, the flows"),
    "backward, unsaid": (named(BACKWARD), "lead backward"),
    "negated": (named(-flow for flow in FORWARD), "lead backward"),
    "upside down": (named(flow[::-1] for flow in FORWARD), "upside down"),
    "v up": (named(flow * np.float32([1, -1]) for flow in FORWARD), "wrong scale or sign"),
    "swapped": (named(flow[..., ::-1] for flow in FORWARD), "swapped"),
    "doubled": (named(flow * 2 for flow in FORWARD), "wrong scale"),
    "a twentieth": (named(flow / 20 for flow in FORWARD), "wrong scale"),
    "halved, with its old vectors": (named(flow[::2, ::2] for flow in FORWARD), "wrong scale"),
    "a frame early": (named(diagonal([*POSITIONS, 75])[1][1:]), "the frame after its own"),
    "a frame late": (named([FORWARD[0], *FORWARD[:-1]]), "the frame before its own"),
    "cropped": (named(flow[16:-16] for flow in FORWARD), "are 192×80, and seem to be of frames that were cropped"),
    "padded": (named(np.pad(flow, ((0, 48), (0, 0), (0, 0))) for flow in FORWARD), "cropped or padded from 192×112"),
    "NaN": (named(flow * np.nan for flow in FORWARD), "00000.flo holds no flow"),
    "not valid": (named((kitti(flow, 0) for flow in FORWARD), "{}.png"), "0.png holds no flow: its valid flag"),
    "other channels": (named((kitti(flow)[..., ::-1] for flow in FORWARD), "{}.png"), "channels in reverse order"),
}


@pytest.mark.parametrize("kind", WRONG)
def test_wrong_flows_are_refused_before_any_analysis(run, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(kit.RedIsSalient, "features", None)
    files, cause = WRONG[kind]
    code, printed = run(files)
    assert code == 1
    assert cause in " ".join(printed.split())
    assert str(tmp_path / "flows") in "".join(printed.split())


def test_blank_flows_dont_explain_a_pan(run):
    printed = run(named(0 * flow for flow in FORWARD), kit.scene(POSITIONS, pan=3)[0])[1]
    assert "other footage" in " ".join(printed.split())


def noisy(pictures):
    random = np.random.default_rng(0)
    return [(each + random.normal(0, 8, each.shape)).clip(0, 255).astype(np.uint8) for each in pictures]


RIGHT = {
    "resized": (PICTURES, [cv2.resize(flow, (96, 96)) * np.float32([96 / WIDTH, 96 / HEIGHT]) for flow in FORWARD]),
    "sparse": (PICTURES, [np.where(np.arange(WIDTH)[:, None] % 4, np.float32("nan"), flow) for flow in FORWARD]),
    "two bad ones": (PICTURES, [FORWARD[0], -FORWARD[1], FORWARD[2], 0 * FORWARD[3], FORWARD[4]]),
    "noisy frames": (noisy(PICTURES), FORWARD),
    "constant motion": diagonal(range(40, 64, 4))[:2],
    "still": (noisy(PICTURES[:1] * 3), np.random.default_rng(0).normal(0, 0.1, (2, HEIGHT, WIDTH, 2)).astype("f4")),
}


@pytest.mark.parametrize("kind", RIGHT)
def test_right_flows_are_taken(run, kind):
    pictures, flows = RIGHT[kind]
    assert run(named(flows), pictures, "--no-repair")[0] == 0


def test_a_range_is_checked_against_its_own_flows(run):
    assert run(named(FORWARD), PICTURES, "--start", 2, "--no-repair")[0] == 0
