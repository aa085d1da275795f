import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

import kit
from mqc.errors import FootageError
from mqc.footage.discover import discover
from mqc.footage.listing import list_frames, list_images
from mqc.footage.masks import Masks
from mqc.imaging.picture_files import read_picture

PICTURES, MASKS = kit.scene([20, 24, 28], size=(64, 48))


def test_frames_come_in_natural_order_without_strays(tmp_path):
    names = ["Bild ü 1.PNG", "bild ü 2.jpg", "Bild ü 10.Jpeg", "Bild ü 11.bmp"]
    for name in names:
        Image.fromarray(PICTURES[0]).save(tmp_path / name)
    for stray in ("Thumbs.db", "._Bild ü 1.PNG", ".DS_Store", "notes.txt"):
        (tmp_path / stray).write_bytes(b"stray")
    assert [path.name for path in list_images(tmp_path)] == names
    assert {read_picture(path).shape for path in list_images(tmp_path)} == {(48, 64, 3)}


def test_frames_as_people_save_them_read_like_clean_ones(tmp_path):
    picture = PICTURES[0]
    Image.fromarray(picture).convert("RGBA").save(tmp_path / "alpha.png")
    cv2.imwrite(str(tmp_path / "deep.png"), picture[..., ::-1].astype(np.uint16) * 257)
    cv2.imwrite(str(tmp_path / "deep.tif"), picture[..., ::-1].astype(np.uint16) * 257)
    for name in ("alpha.png", "deep.png", "deep.tif"):
        assert np.array_equal(read_picture(tmp_path / name), picture), name
    Image.fromarray(picture[..., 1]).save(tmp_path / "gray.png")
    assert np.array_equal(read_picture(tmp_path / "gray.png"), picture[..., [1, 1, 1]])
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(picture)).save(tmp_path / "turned.jpg", exif=exif, quality=100, subsampling=0)
    assert np.abs(read_picture(tmp_path / "turned.jpg").astype(int) - picture).mean() < 2


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
@pytest.mark.parametrize("share", [0, 0.7])
def test_a_cut_off_picture_is_refused_by_name(tmp_path, suffix, share):
    path = tmp_path / f"frame{suffix}"
    Image.fromarray(PICTURES[0]).save(path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(FootageError, match=f"frame{suffix}: it is damaged"):
        read_picture(path)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("size", [(9000, 100), (10_000, 10_000), (60_000, 60_000)])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, size):
    path = tmp_path / "huge.png"
    Image.new("L", (1, 1)).save(path)
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", *size)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with pytest.raises(FootageError, match=r"huge\.png .*limit.* 8192"):
        read_picture(path)


@pytest.mark.parametrize(
    ("frames", "masks"),
    [
        ("JPEGImages/480p/{}", "Annotations/480p/{}"),
        ("JPEGImages/{}", "GroundTruth/{}"),
        ("{}/Imgs", "{}/ground-truth"),
        ("{}/Imgs", "{}/GT_object_level"),
        ("{}/frames", "{}/masks"),
    ],
)
def test_data_sets_are_found_whole_and_by_sequence(tmp_path, frames, masks):
    for name in ("cat", "dog"):
        kit.write_frames(tmp_path / frames.format(name), PICTURES)
        kit.write_frames(tmp_path / masks.format(name), MASKS)
        if frames.startswith("{}"):
            kit.write_frames(tmp_path / name / "Fixation_maps", MASKS)
    expected = [(name, tmp_path / frames.format(name), tmp_path / masks.format(name)) for name in ("cat", "dog")]
    assert [(source.name, source.path, source.masks) for source in discover(tmp_path)] == expected
    assert [(source.name, source.path, source.masks) for source in discover(expected[1][1])] == expected[1:]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("480p/val.txt", "/JPEGImages/480p/dog/00000.jpg /Annotations/480p/dog/00000.png \n"),
        ("2017/val.txt", "dog\n"),
        ("2017/val.txt", "\ufeffdog \r\n\r\n"),
        ("val.txt", "*dog\n"),
    ],
)
def test_splits_in_each_published_form(tmp_path, name, text):
    for sequence in ("cat", "dog"):
        kit.write_frames(tmp_path / "JPEGImages/480p" / sequence, PICTURES)
    (tmp_path / "ImageSets" / name).parent.mkdir(parents=True)
    (tmp_path / "ImageSets" / name).write_bytes(text.encode())
    assert [source.name for source in discover(tmp_path, split="val")] == ["dog"]
    with pytest.raises(FootageError, match=r"no split 'test'\. Its splits are: .*val"):
        discover(tmp_path, split="test")


def test_a_folder_of_videos_and_frame_folders(tmp_path):
    for name in ("a.mp4", "a.MKV", "b.mp4"):
        kit.write_video(tmp_path / name, PICTURES)
    kit.write_frames(tmp_path / "c", PICTURES)
    kit.write_frames(tmp_path, PICTURES[:1], "poster.jpg")
    assert sorted(source.name for source in discover(tmp_path)) == ["a.MKV", "a.mp4", "b", "c"]


def test_masks_can_be_given(tmp_path):
    for name in ("cat", "dog"):
        kit.write_frames(tmp_path / "clips" / name, PICTURES)
    truth = kit.write_frames(tmp_path / "truth/dog", MASKS)
    assert [source.masks for source in discover(tmp_path / "clips", masks=truth.parent)] == [None, truth]
    assert discover(tmp_path / "clips/cat", masks=truth)[0].masks == truth


def found(path, **options):
    told = []
    return {source.name: source for source in discover(path, notify=told.append, **options)}, told


def names_in(folder):
    return [path.name for path in list_frames(folder)]


def test_visal_as_published_has_its_masks_in_one_flat_folder(tmp_path):
    for name, stem, suffix in (("boat", "Boat1_", ".bmp"), ("cow", "cow", ".png"), ("cow2", "cow2_", ".png")):
        kit.write_frames(tmp_path / "ViSal" / name, PICTURES * 4, stem + "{:03d}" + suffix)
        for frame in (1, 6, 11):
            kit.write_frames(tmp_path / "GroundTruth", MASKS[:1], f"{stem}{frame:03d}.png")
    for sources, told in (found(tmp_path), found(tmp_path / "ViSal"), found(tmp_path, masks=tmp_path / "GroundTruth")):
        assert (list(sources), told) == (["boat", "cow", "cow2"], [])
        for source in sources.values():
            stems = [path.stem for path in list_frames(source.path)]
            paired = {frame: [file.stem for file in each] for frame, each in Masks(source.masks, stems).files.items()}
            assert paired == {frame: [stems[frame]] for frame in (1, 6, 11)}
            assert source.dataset == "ViSal"
    assert discover(tmp_path / "ViSal/cow")[0].masks == tmp_path / "GroundTruth"


def test_flat_masks_are_not_given_to_sequences_that_share_their_names(tmp_path):
    for name in ("cat", "dog"):
        kit.write_frames(tmp_path / "clips" / name, PICTURES)
    kit.write_frames(tmp_path / "GroundTruth", MASKS)
    assert [source.masks for source in discover(tmp_path / "clips")] == [None, None]


@pytest.mark.parametrize(
    ("frame", "mask"),
    [
        ("{:05d}.jpg", "{:05d}.png"),
        ("{:05d}.jpg", "{:05d}_mask.png"),
        ("{:05d}.png", "{:05d}_mask.png"),
        ("{:05d}.png", "{:05d}.bmp"),
        ("{:05d}.bmp", "{:05d}.png"),
        ("{:05d}.jpg", "{:05d}_obj1.png"),
        ("frame_{}.png", "mask_{}.png"),
    ],
)
def test_masks_beside_their_frames_are_masks(tmp_path, frame, mask):
    kit.write_frames(kit.write_frames(tmp_path / "walk", PICTURES, frame), MASKS[:2], mask)
    sources, told = found(tmp_path / "walk")
    assert (names_in(sources["walk"].path), told) == ([frame.format(number) for number in range(3)], [])
    masks = Masks(sources["walk"].masks, [path.stem for path in list_frames(tmp_path / "walk")])
    assert list(masks.files) == [0, 1]
    assert np.array_equal(masks.read(1), MASKS[1])


@pytest.mark.parametrize("other", ["{:05d}.jpg", "{:05d}_depth.png"])
def test_other_pictures_of_the_same_frames_are_skipped_and_counted(tmp_path, other):
    kit.write_frames(kit.write_frames(tmp_path, PICTURES), PICTURES, other)
    sources, (told,) = found(tmp_path)
    assert names_in(tmp_path) == ["00000.png", "00001.png", "00002.png"]
    assert sources[tmp_path.name].masks is None
    assert told.startswith("Skipped 3 ")


@pytest.mark.parametrize(
    "stems",
    [
        ["t0.75", "t1", "t1.05", "t1.125", "t1.25", "t1.5", "t2.0", "t10.1"],
        ["cam2_1.25s", "cam2_1.5s"],
        ["t-1.5", "t-1.25", "t0", "t0.5"],
        ["take1.8", "take1.9", "take1.10", "take1.11", "take2.1"],
        ["frame-1", "frame-2", "frame-10"],
        ["2024.1.9", "2024.1.11"],
        ["seg_1", "seg_2"],
    ],
)
def test_frames_are_in_the_order_of_time(tmp_path, stems):
    for stem in stems:
        (tmp_path / f"{stem}.jpg").touch()
    assert [path.stem for path in list_frames(tmp_path)] == stems


def test_each_multi_page_tiff_is_a_sequence(tmp_path):
    pages = [Image.fromarray(picture) for picture in PICTURES]
    for name in ("a.tif", "b.TIFF"):
        pages[0].save(tmp_path / name, save_all=True, append_images=pages[1:])
    (tmp_path / "c").mkdir()
    for number, page in enumerate(pages):
        page.save(tmp_path / f"c/{number}.tif", save_all=True, append_images=[page.resize((16, 12))])
    assert [source.path.name for source in discover(tmp_path)] == ["a.tif", "b.TIFF", "c"]
    assert [(source.name, source.path) for source in discover(tmp_path / "a.tif")] == [("a", tmp_path / "a.tif")]


@pytest.mark.parametrize("thumbnail", ["a-{}.jpg", "thumb{}.jpg", "images/{}.jpg", "thumbnails/{}.jpg"])
def test_videos_are_opened_beside_more_thumbnails_and_the_rest_is_counted(tmp_path, thumbnail):
    for name in ("a.mp4", "b.h264", "c.mjpeg", "d.asf", "e.VOB", "notes.txt", ".hidden"):
        (tmp_path / name).touch()
    kit.write_frames(tmp_path, PICTURES * 3, thumbnail)
    sources, (told,) = found(tmp_path)
    assert list(sources) == list("abcde")
    assert told.startswith(f"Skipped {2 if '/' in thumbnail else 10} of the files and folders in {tmp_path}: ")


def test_a_video_among_frames_is_opened_too_unless_it_is_their_preview(tmp_path):
    folder = kit.write_frames(tmp_path / "walk", PICTURES * 4)
    (folder / "run.mp4").touch()
    assert list(found(folder)[0]) == ["walk", "run"]
    (folder / "run.mp4").rename(folder / "preview.mp4")
    sources, (told,) = found(folder)
    assert list(sources) == ["walk"]
    assert told.endswith(": preview.mp4.")


def test_the_real_benchmarks(datasets):
    assert len(discover(datasets / "DAVIS2016", split="val")) == 20
    segtrack = discover(datasets / "SegTrackv2")
    assert len(segtrack) == 13
    for source in segtrack:
        stems = [path.stem for path in list_images(source.path)]
        assert sorted(Masks(source.masks, stems).files) == list(range(len(stems)))
    assert 0.05 < kit.read_mask(datasets / "DAVIS2016/Annotations/480p/bear/00077.png").mean() < 0.3
