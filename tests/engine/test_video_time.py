"""What happens over a video's time: fields, dissolves, fades, and frames of unequal length."""

from fractions import Fraction

import av
import numpy as np
import pytest

import kit
from mqc import api
from mqc.analysis.engine import Engine
from mqc.api import ExportOptions, Selection, Settings
from mqc.export.comparison import write_comparison
from mqc.footage.video_frame import checksum
from mqc.progress import silent

pytestmark = pytest.mark.usefixtures("quick")

FIELDS, FIELD_MASKS = kit.scene(range(30, 170, 5), pan=0)


def write_interlaced(path, order="tff"):
    """Each frame is woven of two moments."""
    width, height = kit.SIZE
    with av.open(path, "w") as file:
        options = {"flags": "+ilme+ildct", "qmin": "1", "qmax": "1", "g": "4", "bf": "2"}
        stream = file.add_stream("mpeg2video", 25, options, width=width, height=height)
        stream.cctx.colorspace = 1
        graph = av.filter.Graph()
        source = graph.add_buffer(width=width, height=height, format="rgb24", time_base=Fraction(1, 25))
        steps = ("setfield", order), ("scale", "interl=1:out_color_matrix=bt709"), ("format", "yuv420p")
        graph.link_nodes(source, *(graph.add(*step) for step in steps), graph.add("buffersink")).configure()
        for number, (first, second) in enumerate(zip(FIELDS[::2], FIELDS[1::2], strict=True)):
            woven, later = first.copy(), np.s_[order == "tff" :: 2]
            woven[later] = second[later]
            frame = av.VideoFrame.from_ndarray(woven, "rgb24")
            frame.pts = number
            graph.push(frame)
            file.mux(stream.encode(graph.pull()))
        file.mux(stream.encode())
    return path


@pytest.mark.parametrize("order", ["tff", "bff"])
def test_interlaced_frames_are_exported_as_their_first_field_saw_them(tmp_path, order):
    api.run(write_interlaced(tmp_path / "a.ts", order), tmp_path / "project", Settings(n=0), selection={"stop": 4})
    out = api.export(tmp_path / "project", tmp_path / "out", ExportOptions(layout="tmo")).folder
    rows = kit.manifest(out)
    assert [row["source_frame"] for row in rows] == ["0", "1", "2", "3"]
    for number, row in enumerate(rows):
        error = np.abs(kit.unchanged(out / row["image"])[..., ::-1].astype(int) - FIELDS[2 * number])
        assert error[FIELD_MASKS[2 * number]].mean() < 12  # Woven, it is off by 21.
        assert error[:, -40:].mean() < 4


def test_a_deinterlaced_frame_is_the_same_however_it_is_reached_and_keeps_its_checksum(tmp_path):
    path = write_interlaced(tmp_path / "a.ts")
    with kit.opened(path) as clip, av.open(path) as file:
        pictures = [clip.picture(frame) for frame in range(len(clip))]
        assert clip.survey.checksums == [checksum(frame) for frame in file.decode(video=0)]
        assert (len(clip), clip.survey.decoding) == (14, {"deinterlace": "bwdif"})
    for order in (range(13, -1, -1), [8, 0, 13, 4, 5, 3, 12, 1]):
        with kit.opened(path) as clip:
            assert all(np.array_equal(clip.picture(frame), pictures[frame]) for frame in order)
    with kit.opened(path, Selection(start=4, stop=9, stride=2)) as clip:
        assert np.array_equal([clip.picture(frame) for frame in range(3)], pictures[4:9:2])


def test_a_recording_that_turns_interlaced_is_deinterlaced_from_there(tmp_path):
    start = kit.write_video(tmp_path / "a.ts", FIELDS[:3], codec="mpeg2video")
    (tmp_path / "both.ts").write_bytes(start.read_bytes() + write_interlaced(tmp_path / "b.ts").read_bytes())
    with kit.opened(tmp_path / "both.ts") as both, kit.opened(start) as a, kit.opened(tmp_path / "b.ts") as b:
        assert np.array_equal(both.picture(1), a.picture(1))
        assert np.array_equal(both.picture(len(both) - 2), b.picture(12))


def shots_of(pictures, tmp_path):
    frames = kit.write_frames(tmp_path / "clip", [np.rint(each).astype(np.uint8) for each in pictures])
    api.run(frames, tmp_path / "project", Settings(n=0))
    return "".join(row["shot"] for row in kit.manifest(api.export(tmp_path / "project", tmp_path / "out").folder))


def two_scenes(count):
    return [kit.scene(range(x, x + step * count, step), seed=x)[0] for x, step in ((40, 3), (150, -2))]


@pytest.mark.parametrize("length", [2, 4, 12])
def test_a_dissolve_is_one_cut_in_its_middle(tmp_path, length):
    shares = [0, 0, *np.linspace(0, 1, length + 2), 1, 1]
    pictures = [(1 - share) * a + share * b for share, a, b in zip(shares, *two_scenes(len(shares)), strict=True)]
    shots = shots_of(pictures, tmp_path)
    assert shots[-1] == "1"
    assert shots.index("1") == pytest.approx(len(shares) / 2, abs=length // 6)


@pytest.mark.parametrize(
    ("blank", "other", "shots"), [(0, 1, "000000011111"), (255, 1, "000000011111"), (0, 0, "0" * 12)]
)
def test_a_fade_is_a_cut_if_another_scene_follows(tmp_path, blank, other, shots):
    scenes, shares = two_scenes(12), [1, 1, 0.75, 0.5, 0.25, 0, 0, 0.25, 0.5, 0.75, 1, 1]
    pictures = [share * scenes[other * (at > 5)][at] + (1.0 - share) * blank for at, share in enumerate(shares)]
    assert shots_of(pictures, tmp_path) == shots


@pytest.mark.parametrize(
    ("selection", "starts", "end"),
    [
        (Selection(), [0, 0.02, 0.04, 0.4, 0.41, 0.9, 1], 1.1),
        (Selection(start=1, stop=6, stride=2), [0, 0.38, 0.88], 1.86),
    ],
)
def test_written_videos_keep_the_timing_of_their_source(tmp_path, selection, starts, end):
    source = kit.write_video(tmp_path / "a.mp4", FIELDS[:7], times=[0, 20, 40, 400, 410, 900, 1000])
    api.run(source, tmp_path / "project", Settings(n=0), selection=selection)
    api.segment(tmp_path / "project", tmp_path / "final", api.SegmentOptions(overlay=True))
    with api.Project(tmp_path / "project") as project, project.sequence("a") as sequence:
        list(write_comparison(sequence, tmp_path / "compared.mp4", Engine("cpu", silent)))
    for name in ("final/overlay/a.mp4", "compared.mp4"):
        with av.open(tmp_path / name) as file:
            assert [frame.time for frame in file.decode(video=0)] == pytest.approx(starts)
            assert file.duration / av.time_base == pytest.approx(end)
