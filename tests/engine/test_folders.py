import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

import kit
from mqc.errors import FootageError
from mqc.footage.discover import discover
from mqc.footage.listing import list_images
from mqc.footage.mask_file import read_mask
from mqc.footage.masks import Masks
from mqc.images import read_picture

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


def palette(mask):
    labels = mask * np.where(np.arange(mask.shape[1]) % 2, 1, 8)
    image = Image.fromarray(labels.astype(np.uint8))
    image.putpalette([0, 0, 0, 128, 0, 0] + [0, 128, 0] * 6 + [64, 0, 0])
    return image


@pytest.mark.parametrize(
    "save",
    [
        lambda mask: Image.fromarray(mask),
        lambda mask: Image.fromarray(mask.astype(np.uint8)),
        lambda mask: Image.fromarray(mask * np.uint8(255)),
        lambda mask: Image.fromarray(mask * np.uint16(3)),
        lambda mask: Image.fromarray(np.where(mask, 160, 90).astype(np.uint8)),
        lambda mask: Image.fromarray(mask * np.uint8(255)).convert("LA"),
        lambda mask: Image.fromarray(mask * np.uint8(255)).convert("RGB"),
        palette,
    ],
    ids=["1-bit", "0/1", "0/255", "16-bit", "soft", "alpha", "rgb", "palette"],
)
def test_every_kind_of_mask_gives_the_same_object(tmp_path, save):
    save(MASKS[0]).save(tmp_path / "mask.png")
    assert np.array_equal(read_mask(tmp_path / "mask.png"), MASKS[0])


def test_masks_in_one_folder_an_object_are_united_and_may_be_sparse(tmp_path):
    kit.write_frames(tmp_path / "1", MASKS[:1], "b.bmp")
    kit.write_frames(tmp_path / "2", MASKS[2:], "b.png")
    masks = Masks(tmp_path, ["a", "b", "c"])
    assert np.array_equal(masks.read(1), MASKS[0] | MASKS[2])
    assert masks.read(0) is None


def test_a_videos_masks_pair_by_frame_number(tmp_path):
    kit.write_frames(tmp_path, MASKS, "clip2_{}0.png")
    assert sorted(Masks(tmp_path, None).files) == [0, 10, 20]


def test_masks_that_match_no_frame_are_an_error(tmp_path):
    with pytest.raises(FootageError, match="No mask in"):
        Masks(kit.write_frames(tmp_path, MASKS, "m{}.png"), ["a", "b"])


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


def test_the_real_benchmarks(datasets):
    assert len(discover(datasets / "DAVIS2016", split="val")) == 20
    segtrack = discover(datasets / "SegTrackv2")
    assert len(segtrack) == 13
    for source in segtrack:
        stems = [path.stem for path in list_images(source.path)]
        assert sorted(Masks(source.masks, stems).files) == list(range(len(stems)))
    assert 0.05 < read_mask(datasets / "DAVIS2016/Annotations/480p/bear/00077.png").mean() < 0.3
