from contextlib import closing
from fractions import Fraction

import av
import numpy as np
import pytest

import kit
from kit import opened
from mqc import api
from mqc.analysis.engine import Engine
from mqc.errors import FootageError
from mqc.export.comparison import write_comparison
from mqc.export.video import video_file
from mqc.footage.hdr import HLG, PQ, tone_map
from mqc.footage.source import Source
from mqc.footage.survey import open_reader
from mqc.imaging.geometry import Size
from mqc.progress import silent

VIDEOS = {
    "sample.mp4": (30, 1080, 720),
    "sample.mkv": (30, 1080, 720),
    "sample_av1.mp4": (30, 1080, 720),
    "sample_rotate_and_reflect.mp4": (30, 720, 1080),
    "dolbyVision-hdr.MOV": (4, 720, 1280),
    "sample.avi": (96, 960, 400),
    "sample_android_slow_motion.mp4": (7, 1280, 720),
    "iibbibb_editlist_videoonly.mp4": (12, 704, 576),
    "sample_h264.ts": (30, 854, 480),
    "bt601.mov": (30, 640, 428),
    "bear-vp9.webm": (82, 320, 240),
    "bear-vp9-odd-dimensions.webm": (30, 161, 121),
    "roadtrip-vp92-10bit.webm": (72, 426, 240),
    "bbb_176x144_128kbps_15fps_h263.3gp": (15, 176, 144),
}


def in_order(path):
    with closing(open_reader(Source(name="video", path=path))) as reader:
        return [frame.picture() for frame in reader.scan(0, None)]


def assert_random_access_is_exact(path, clip):
    expected = in_order(path)
    for frame in [
        len(clip) - 1,
        0,
        *np.random.default_rng(0).integers(len(clip), size=8),
        1,
        2,
        2,
        3,
        *range(len(clip))[::-1],
    ]:
        assert np.array_equal(clip.picture(frame), expected[frame]), frame


@pytest.mark.parametrize("name", VIDEOS)
def test_ordinary_files_give_their_listed_length_and_size(shared, name):
    path = shared / "data/videos" / name
    with opened(path) as clip:
        height, width, _ = clip.picture(0).shape
        assert (len(clip), width, height) == VIDEOS[name]
        assert clip.survey.problem is None
        assert_random_access_is_exact(path, clip)


def test_the_rotated_and_mirrored_file_is_the_transpose_of_the_plain_one(shared):
    folder = shared / "data/videos"
    with opened(folder / "sample.mp4") as plain, opened(folder / "sample_rotate_and_reflect.mp4") as turned:
        assert np.array_equal(turned.picture(3), plain.picture(3).swapaxes(0, 1))


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_the_display_matrix_is_applied(tmp_path, quarters, mirrored):
    pictures = kit.scene([40, 44])[0]
    stored = in_order(kit.write_video(tmp_path / "plain.mp4", pictures))[0]
    turned = kit.write_video(
        tmp_path / "turned.mp4",
        pictures,
        prepare=lambda stream: stream.set_display_rotation(90 * quarters, hflip=mirrored),
    )
    expected = np.rot90(stored, quarters)
    assert np.array_equal(in_order(turned)[0], expected[:, ::-1] if mirrored else expected)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("open gop: é.mp4", "h264", {"g": "12", "bf": "3", "x264-params": "open-gop=1"}),
        ("a.ts", "h264", {"g": "10", "bf": "2"}),
        ("a.avi", "mpeg4", {"g": "10", "bf": "2"}),
        ("b.avi", "h264", {"g": "10", "bf": "2"}),
        ("a.mpg", "mpeg2video", {"g": "9", "bf": "2"}),
        ("no timestamps.h264", "h264", {"g": "10"}),
        ("a.mjpeg", "mjpeg", {"strict": "unofficial", "color_range": "pc"}),
        ("a.asf", "wmv2", {"g": "10"}),
        ("a.vob", "mpeg2video", {"g": "9", "bf": "2"}),
    ],
)
def test_seeking_is_exact_in_awkward_streams(tmp_path, name, codec, options):
    path = kit.write_video(tmp_path / name, kit.scene(range(30, 130, 2))[0], codec=codec, options=options)
    with opened(path) as clip:
        assert (len(clip), clip.survey.problem) == (50, None)
        assert_random_access_is_exact(path, clip)


def test_a_variable_rate_neither_drops_nor_repeats_frames(tmp_path):
    times = np.cumsum(np.random.default_rng(0).integers(10, 300, 40)).tolist()
    path = kit.write_video(tmp_path / "a.mkv", kit.scene(range(30, 110, 2))[0], times=times, options={"g": "15"})
    with opened(path) as clip:
        assert (len(clip), clip.survey.problem) == (40, None)
        assert_random_access_is_exact(path, clip)


@pytest.mark.parametrize(("name", "container"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {}), ("a.avi", {})])
def test_a_truncated_video_names_the_frame_and_keeps_the_numbering(tmp_path, name, container):
    whole = kit.write_video(
        tmp_path / name, kit.scene(range(30, 150, 2))[0], container=container, options={"g": "10", "bf": "3"}
    )
    cut = tmp_path / f"cut-{name}"
    cut.write_bytes(whole.read_bytes()[: whole.stat().st_size * 2 // 3])
    expected = in_order(whole)
    with opened(cut) as clip:
        assert 10 < len(clip) < 60
        assert f"{cut} is cut short or damaged at frame {len(clip)}" in clip.survey.problem
        assert all(np.array_equal(clip.picture(frame), expected[frame]) for frame in range(len(clip)))


def test_sound_alone_is_refused_with_the_reason(shared):
    with pytest.raises(FootageError, match=r"sample_audio_only\.mp4 has no video stream, only sound"):
        opened(shared / "data/videos/sample_audio_only.mp4")


def test_full_range_video_keeps_its_levels(tmp_path):
    def full_range(stream):
        stream.cctx.pix_fmt = "yuvj420p"

    path = kit.write_video(tmp_path / "a.mp4", [np.full((32, 32, 3), 20, np.uint8)] * 2, prepare=full_range)
    assert in_order(path)[0].mean() == pytest.approx(20, abs=2)


@pytest.mark.parametrize(("transfer", "gray_card", "paper_white"), [(HLG, 0.38, 0.75), (PQ, 0.38, 0.58)])
def test_hdr_reference_levels_land_where_they_do_in_ordinary_video(transfer, gray_card, paper_white):
    signal = np.repeat(np.array([[0, gray_card, paper_white, 1]]) * 65535, 3).reshape(1, 4, 3).astype(np.uint16)
    black, gray, white, peak = tone_map(signal, transfer)[0, :, 1]
    assert black == 0
    assert 95 < gray < 125
    assert 215 < white < peak


def test_hdr_video_is_tone_mapped(shared):
    path = shared / "data/videos/dolbyVision-hdr.MOV"
    with av.open(path) as container:
        washed_out = next(container.decode(video=0)).to_ndarray(format="rgb24")
    assert np.ptp(in_order(path)[0], axis=2).mean() > 1.2 * np.ptp(washed_out, axis=2).mean()


@pytest.mark.parametrize("codec", ["h264", "mpeg2video"])
def test_a_recording_that_begins_between_keyframes_starts_at_the_next(tmp_path, codec):
    whole = kit.write_video(
        tmp_path / "a.ts", kit.scene(range(30, 130, 2))[0], codec=codec, options={"g": "10", "bf": "0"}
    )
    late = tmp_path / "late.ts"
    late.write_bytes(whole.read_bytes()[whole.stat().st_size // 3 // 188 * 188 :])
    with opened(late) as clip:
        assert len(clip) in (30, 40)
        assert clip.survey.problem is None
        assert np.array_equal(clip.picture(0), in_order(whole)[50 - len(clip)])
        assert_random_access_is_exact(late, clip)


@pytest.mark.parametrize("lengths", [(5, 5), (13, 7, 20)])
@pytest.mark.parametrize(("suffix", "codec"), [(".ts", "h264"), (".ts", "mpeg2video"), (".m2ts", "h264")])
def test_joined_transport_streams_give_every_frame(tmp_path, suffix, codec, lengths):
    parts = [
        kit.write_video(tmp_path / f"{seed}{suffix}", kit.scene(range(30, 30 + length), seed=seed)[0], codec=codec)
        for seed, length in enumerate(lengths)
    ]
    joined = tmp_path / f"joined{suffix}"
    joined.write_bytes(b"".join(part.read_bytes() for part in parts))
    with opened(joined) as clip:
        assert (len(clip), clip.survey.problem) == (sum(lengths), None)
        assert np.array_equal(in_order(joined), [picture for part in parts for picture in in_order(part)])
        assert_random_access_is_exact(joined, clip)


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_data_lost_from_a_transport_streams_keyframe_is_no_join(tmp_path, codec):
    path = kit.write_video(tmp_path / "a.ts", kit.scene(range(30, 90, 2))[0], codec=codec, options={"g": "10"})
    with av.open(path) as container:
        lost = [packet.pos for packet in container.demux() if packet.is_keyframe][2] + 3 * 188
    data = path.read_bytes()
    path.write_bytes(data[:lost] + data[lost + 2 * 188 :])
    with opened(path) as clip:
        assert len(clip) <= 20
        assert "damaged at frame" in clip.survey.problem


@pytest.mark.parametrize(
    ("size", "count", "chosen"),
    [((96, 56), 10, 1), ((640, 640), 1, 1), ((192, 112), 3, 1), ((192, 112), 10, 0)],
    ids=["preview", "cover", "short preview", "equal"],
)
def test_the_main_track_is_read(tmp_path, size, count, chosen):
    tracks = [kit.scene([40] * count, size=size, seed=1)[0], kit.scene(range(40, 60, 2))[0]]
    with av.open(tmp_path / "a.mkv", "w") as file:
        streams = [file.add_stream("h264", 25) for _ in tracks]
        for stream, pictures in zip(streams, tracks, strict=True):
            stream.cctx.height, stream.cctx.width = pictures[0].shape[:2]
        for stream, pictures in zip(streams, tracks, strict=True):
            for picture in pictures:
                file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
            file.mux(stream.encode(None))
    with opened(tmp_path / "a.mkv") as clip:
        assert (len(clip), clip.survey.problem) == (10, None)
        assert np.abs(clip.picture(7).astype(int) - tracks[chosen][7]).mean() < 8


@pytest.mark.parametrize(
    ("size", "tag", "rgb", "decoding"),
    [
        ((1280, 720), 2, (206, 74, 45), {"matrix": "bt709"}),
        ((720, 1280), 2, (206, 74, 45), {"matrix": "bt709"}),
        ((1280, 720), 6, (194, 63, 48), None),
        ((720, 576), 2, (194, 63, 48), None),
        ((720, 576), 1, (206, 74, 45), None),
    ],
)
def test_the_matrix_is_the_tagged_one_or_else_bt709_for_hd(tmp_path, size, tag, rgb, decoding):
    width, height = size
    planes = np.repeat(np.uint8([102] * 4 + [102, 187]), width * height // 4).reshape(-1, width)
    with av.open(tmp_path / "a.mp4", "w") as file:
        stream = file.add_stream("h264", 25, {"qp": "0", "preset": "ultrafast"}, width=width, height=height)
        stream.cctx.colorspace = tag
        for frame in (*(av.VideoFrame.from_ndarray(planes, "yuv420p") for _ in range(2)), None):
            file.mux(stream.encode(frame))
    with opened(tmp_path / "a.mp4") as clip:
        assert clip.picture(1)[9, 9].tolist() == pytest.approx(rgb, abs=3)
        assert clip.survey.decoding == decoding


def test_a_written_video_has_the_colors_that_its_tags_say(tmp_path):
    with video_file(tmp_path / "a.mp4", Size(64, 48), [0, 0.04], 1) as add_picture:
        add_picture(np.full((48, 64, 3), (206, 74, 45), np.uint8))
    with av.open(tmp_path / "a.mp4") as container:
        frame = next(container.decode(video=0))
    assert (frame.colorspace, frame.color_primaries, frame.color_trc, frame.color_range) == (1, 1, 1, 1)
    assert [bytes(plane)[0] for plane in frame.planes] == pytest.approx([102, 102, 187], abs=2)


@pytest.mark.parametrize(("degrees", "upright"), [(0, Fraction(64, 45)), (90, Fraction(45, 64))])
def test_written_videos_keep_the_sources_pixel_aspect(quick, tmp_path, degrees, upright):
    def anamorphic(stream):
        stream.cctx.sample_aspect_ratio = Fraction(64, 45)
        stream.set_display_rotation(degrees)

    source = kit.write_video(tmp_path / "a.mp4", kit.scene([50, 55, 60])[0], prepare=anamorphic)
    api.run(source, tmp_path / "project", api.Settings(n=0))
    api.segment(tmp_path / "project", tmp_path / "final", api.SegmentOptions(overlay=True))
    with api.Project(tmp_path / "project") as project, project.sequence("a") as sequence:
        list(write_comparison(sequence, tmp_path / "compared.mp4", Engine("cpu", silent)))
    for path in (tmp_path / "compared.mp4", tmp_path / "final/overlay/a.mp4"):
        with av.open(path) as container:
            assert container.streams.video[0].sample_aspect_ratio == upright


def test_a_title_in_another_encoding_than_utf8_does_no_harm(tmp_path):
    path = tmp_path / "a.mkv"
    with av.open(path, "w") as file:
        stream = file.add_stream("h264", 25, width=192, height=112)
        file.metadata["title"] = stream.metadata["title"] = "Cafe_"
        for picture in kit.scene(range(40, 50, 2))[0]:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        file.mux(stream.encode(None))
    assert path.read_bytes().count(b"Cafe_") == 2
    path.write_bytes(path.read_bytes().replace(b"Cafe_", "Café_".encode("latin-1")))
    with opened(path) as clip:
        assert (len(clip), clip.survey.problem) == (5, None)
