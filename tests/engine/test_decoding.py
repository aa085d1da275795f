"""Deep samples, multi-page TIFFs and damaged JPEGs."""

import io
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

import kit
from mqc import api
from mqc.errors import FootageError
from mqc.export.frames import frame_file
from mqc.footage.discover import discover
from mqc.footage.imports import imported_maps
from mqc.footage.masks import Masks
from mqc.footage.source import Selection
from mqc.footage.survey import Survey
from mqc.imaging import jpeg
from mqc.imaging.picture_files import encode_image, map_stretch, read_map, read_picture, write_image

# The first frame alone has the darkest level, and the last the brightest: a stretch for each frame would flicker.
COLOR = np.array(kit.scene([50, 55, 60, 65])[0]).clip(30, 220)
COLOR[0, :4, :4], COLOR[-1, :4, :4] = 0, 255
GRAY = COLOR[..., 1]
DEEP = {
    "12 bits": lambda levels: levels.astype(np.uint16) * 16,
    "8 bits": lambda levels: levels.astype(np.uint16),
    "thermal": lambda levels: 7500 + 2 * levels.astype(np.uint16),
    "signed": lambda levels: 4 * levels.astype(np.int16) - 1000,
    "0 to 1": lambda levels: levels.astype(np.float32) / 255,
    "kelvin": lambda levels: 290 + levels.astype(np.float64) / 20,
}


def assert_shows(clip, levels, slack=1):
    pictures = np.array([clip.picture(frame) for frame in range(len(clip))])
    assert len(pictures) == len(levels)
    assert np.abs(pictures.astype(int) - [np.atleast_3d(each) for each in levels]).max() <= slack


def write_stack(path, pages):
    path.write_bytes(cv2.imencodemulti(".tif", [page[..., ::-1] if page.ndim == 3 else page for page in pages])[1])
    return path


@pytest.mark.parametrize(
    ("kind", "suffix", "levels"),
    [
        *((kind, ".tif", GRAY) for kind in DEEP),
        ("12 bits", ".png", GRAY),
        ("thermal", ".pgm", GRAY),
        ("12 bits", ".png", COLOR),
        ("12 bits", ".tif", COLOR),
        ("12 bits", ".ppm", COLOR),
    ],
)
def test_deep_frames_give_the_8_bit_clip(tmp_path, kind, suffix, levels):
    with kit.opened(kit.write_frames(tmp_path, DEEP[kind](levels), "{}" + suffix)) as clip:
        assert_shows(clip, levels)
        assert clip.survey.decoding


def test_float_color_frames_give_the_8_bit_clip(tmp_path):
    for frame, picture in enumerate(DEEP["0 to 1"](COLOR)):
        with_alpha = cv2.cvtColor(picture, cv2.COLOR_RGB2BGRA if frame % 2 else cv2.COLOR_RGB2BGR)
        cv2.imwrite(str(tmp_path / f"{frame}.tif"), with_alpha, [cv2.IMWRITE_TIFF_COMPRESSION, 1])
    with kit.opened(tmp_path) as clip:
        assert_shows(clip, COLOR, 0)


@pytest.mark.parametrize(
    ("kind", "pixels", "stored", "levels"),
    [("thermal", "gray16le", "gray16le", GRAY), ("12 bits", "rgb48le", "gbrp16le", COLOR)],
)
def test_deep_video_gives_the_8_bit_clip(tmp_path, kind, pixels, stored, levels):
    path = kit.write_video(
        tmp_path / "a.mkv",
        DEEP[kind](levels),
        codec="ffv1",
        pixels=pixels,
        prepare=lambda stream: setattr(stream.cctx, "pix_fmt", stored),
    )
    with kit.opened(path) as clip:
        assert_shows(clip, levels)
    with kit.opened(path, Selection(start=1, stop=3)) as clip:
        assert_shows(clip, levels[1:3])


def test_the_stretch_is_the_same_for_any_range(tmp_path):
    with kit.opened(kit.write_frames(tmp_path, DEEP["thermal"](GRAY)), Selection(start=1, stop=3)) as clip:
        assert_shows(clip, GRAY[1:3], 0)
        assert clip.survey.decoding == {"stretch": [7500, 8010]}


@pytest.mark.parametrize(("kind", "dead", "hot"), [("thermal", 0, 65535), ("kelvin", np.nan, np.inf)])
def test_dead_pixels_fill_values_and_blank_frames_leave_the_stretch_alone(tmp_path, kind, dead, hot):
    frames, levels = DEEP[kind](GRAY), GRAY.copy()
    frames[:, -20:], frames[:, 9, 9], frames[1] = dead, hot, dead
    levels[:, -20:], levels[:, 9, 9], levels[1] = 0, 255, 0
    with kit.opened(kit.write_frames(tmp_path, frames, "{}.tif")) as clip:
        assert_shows(clip, levels, 0)


def test_full_range_16_bit_frames_are_not_stretched(tmp_path):
    with kit.opened(kit.write_frames(tmp_path, COLOR[1:3].astype(np.uint16) * 257)) as clip:
        assert_shows(clip, COLOR[1:3], 0)
        assert clip.survey.decoding is None


def test_checksums_which_key_edits_are_of_the_unstretched_picture(tmp_path):
    frames = DEEP["12 bits"](COLOR)
    with kit.opened(kit.write_frames(tmp_path, frames)) as clip:
        assert clip.survey.checksums == [zlib.crc32((frame >> 8).astype(np.uint8).tobytes()) for frame in frames]


def test_a_survey_stored_without_the_newer_fields_loads(tmp_path):
    with kit.opened(kit.write_frames(tmp_path, COLOR)) as clip:
        stored = {key: value for key, value in clip.survey.to_json().items() if key not in ("decoding", "pixel_aspect")}
        assert Survey.from_json(stored) == clip.survey


def test_a_deep_frame_is_exported_as_it_is_analyzed(tmp_path):
    with kit.opened(kit.write_frames(tmp_path / "clip", DEEP["12 bits"](COLOR))) as clip:
        exported = Image.open(io.BytesIO(frame_file(clip, 1, ".png")()))
        assert np.array_equal(exported, clip.picture(1))


def test_thermal_frames_score_as_the_8_bit_clip(quick, tmp_path):
    scores = [
        api.run(kit.write_frames(tmp_path / name / "clip", frames, "{}.tif"), tmp_path / name / "project")
        .sequences["clip"]
        .avg_sm
        for name, frames in (("plain", COLOR), ("deep", DEEP["thermal"](COLOR)))
    ]
    assert scores[0] == scores[1] > 0.8


@pytest.mark.parametrize("white", [np.uint16(255), np.uint16(4095), np.uint16(65535), np.float32(1), np.float32(255)])
def test_deep_maps_read_as_8_bit_ones_and_a_faint_one_stays_faint(tmp_path, white):
    maps = [GRAY[1], GRAY[1] // 20]
    kit.write_frames(tmp_path, [(levels / 255 * white).astype(white.dtype) for levels in maps], "{}.tif")
    files = sorted(tmp_path.iterdir())
    assert np.abs(read_map(files[0]).astype(int) - maps[0]).max() <= 1
    assert np.abs(read_map(files[1], map_stretch(files)).astype(int) - maps[1]).max() <= 1


def test_logits_are_refused_as_maps(tmp_path):
    write_image(tmp_path / "map.tif", np.float32([[-8, 8]]))
    with pytest.raises(FootageError, match=r"map\.tif has values down to -8"):
        read_map(tmp_path / "map.tif")


@pytest.mark.parametrize(("pages", "levels"), [(COLOR, COLOR), (DEEP["thermal"](GRAY), GRAY), (GRAY / 255, GRAY)])
def test_a_multi_page_tiff_is_a_sequence(tmp_path, pages, levels):
    path = write_stack(tmp_path / "stäck.TIF", pages)
    before = path.read_bytes()
    with kit.opened(path) as clip:
        assert_shows(clip, levels, 0)
        assert (clip.stems, clip.file(2), clip.survey.problem) == (None, path, None)
    assert path.read_bytes() == before


@pytest.mark.parametrize(("order", "big"), [(">u2", False), ("<u2", True)])
def test_big_endian_and_bigtiff_stacks(tmp_path, order, big):
    first, *rest = (Image.fromarray(page.astype(order)) for page in DEEP["thermal"](GRAY))
    first.save(tmp_path / "a.tif", save_all=True, append_images=rest, big_tiff=big)
    with kit.opened(tmp_path / "a.tif") as clip:
        assert_shows(clip, GRAY, 0)


def test_a_cut_off_stack_keeps_its_whole_pages(tmp_path):
    path = write_stack(tmp_path / "a.tif", COLOR)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 8])
    with kit.opened(path) as clip:
        assert_shows(clip, COLOR[:3], 0)
        assert "a.tif: it is damaged, cut short" in clip.survey.problem


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"optimize": True}, {"restart_marker_rows": 1}])
@pytest.mark.parametrize("share", [0.1, 0.4, 0.7])
def test_a_jpeg_with_8_kb_zeroed_is_named(tmp_path, options, share):
    for frame, picture in enumerate(kit.scene([200, 205, 210], size=(480, 270))[0]):
        Image.fromarray(picture).save(tmp_path / f"{frame}.jpg", quality=95, **options)
    data = bytearray((tmp_path / "2.jpg").read_bytes())
    start = int(len(data) * share)
    data[start : start + 8192] = bytes(8192)
    (tmp_path / "2.jpg").write_bytes(data)
    with kit.opened(tmp_path) as clip:
        assert len(clip) == 2
        assert "2.jpg: it is damaged" in clip.survey.problem


def test_zeros_are_noticed_wherever_they_fall():
    data = encode_image(kit.scene([200], size=(480, 270))[0][0], ".jpg")
    for start in range(700, len(data) - 8200, 101):
        assert jpeg.is_damaged(data[:start] + bytes(8192) + data[start + 8192 :]), start


@pytest.mark.parametrize(
    ("mode", "options", "spare"),
    [("RGB", {"optimize": True}, b""), ("CMYK", {}, b""), ("RGB", {}, b"spare bytes"), ("L", {}, bytes(3000))],
    ids=["zeros of a flat picture", "CMYK", "spare bytes", "padding"],
)
def test_sound_jpegs_are_not_called_damaged(tmp_path, mode, options, spare):
    path = tmp_path / "a.jpg"
    Image.new("RGB", (1920, 1080), (90, 90, 90)).convert(mode).save(path, **options)
    path.write_bytes(path.read_bytes()[:-2] + spare + b"\xff\xd9")
    assert np.abs(read_picture(path).astype(int) - 90).max() <= 2


def test_double_precision_tiffs_are_found_as_a_stack_and_as_frames_with_masks(tmp_path):
    pictures, masks = kit.scene([50, 55, 60])
    grays = [picture[..., 1] / 255 for picture in pictures]
    (tmp_path / "stacks").mkdir()
    cv2.imwritemulti(str(tmp_path / "stacks/cells.tif"), grays)
    assert [source.path.name for source in discover(tmp_path / "stacks")] == ["cells.tif"]
    frames = sorted(kit.write_frames(tmp_path / "frames", grays, "{}.tif").iterdir())
    found = Masks(kit.write_frames(tmp_path / "masks", masks, "{}.png"), ["0", "1", "2"], frames=frames)
    assert (found.read(1) == masks[1]).all()


def test_a_faint_imported_map_stays_faint_beside_the_others(tmp_path):
    disc = kit.scene([50])[1][0].astype(np.uint16)
    maps = imported_maps(kit.write_frames(tmp_path, [disc * 4095, disc * 200]), None, range(2))
    assert [read_map(maps.files[frame], maps.stretch).max() for frame in (0, 1)] == [255, 12]
