"""Reading masks as people save them, and pairing them with their frames."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

import kit
from mqc.errors import FootageError
from mqc.footage.discover import discover
from mqc.footage.masks import Masks
from mqc.footage.pairing import paired_with_frames
from mqc.imaging.geometry import Size
from mqc.train.data import MaskedFrames
from mqc.train.pairs import find_pairs

PICTURES, MASKS = kit.scene([40, 44, 48])
RIGHT_HALF = np.arange(kit.SIZE[0]) > 42
VOID = np.zeros_like(MASKS[0])
VOID[:30, 120:] = True


def gray(levels):
    return Image.fromarray(np.asarray(levels, np.uint8))


def colored(mask, color, background):
    return gray(np.where(mask[..., None], color, background))


def palette(labels, void=(224, 224, 192)):
    image = gray(labels)
    image.putpalette([0, 0, 0, 128, 0, 0, *[0, 128, 0] * 6, 64, 0, 0, *[9, 9, 9] * 246, *void])
    return image


KINDS = {
    "1-bit": Image.fromarray,
    "0/1": gray,
    "0/255": lambda mask: gray(mask * 255),
    "16-bit": lambda mask: Image.fromarray(mask * np.uint16(3)),
    "16-bit white": lambda mask: Image.fromarray(mask * np.uint16(65535)),
    "two grays": lambda mask: gray(np.where(mask, 160, 90)),
    "opaque alpha": lambda mask: gray(mask * 255).convert("LA"),
    "rgb": lambda mask: gray(mask * 255).convert("RGB"),
    "palette": lambda mask: palette(mask * np.where(RIGHT_HALF, 1, 8)),
    "red on white": lambda mask: colored(mask, (255, 0, 0), (255, 255, 255)),
    "red on white, palette": lambda mask: colored(mask, (255, 0, 0), (255, 255, 255)).quantize(2),
    "black on white": lambda mask: gray(~mask * 255),
    "viridis": lambda mask: colored(mask, (253, 231, 36, 255), (68, 1, 84, 255)),
    "white on green": lambda mask: colored(mask, (255, 255, 255), (0, 177, 64)),
    "cut-out": lambda mask: gray(np.dstack([PICTURES[0], mask * 255])),
    "white in alpha": lambda mask: colored(mask, (255, 255, 255, 255), (255, 255, 255, 0)),
    "black in alpha": lambda mask: colored(mask, (0, 0, 0, 128), (0, 0, 0, 0)),
    "85 and 255": lambda mask: gray(mask * np.where(RIGHT_HALF, 85, 255)),
    "specks of noise": lambda mask: gray(np.where(mask, 255, np.eye(*mask.shape))),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_mask_gives_the_same_object(tmp_path, kind):
    KINDS[kind](MASKS[0]).save(tmp_path / "mask.png")
    assert np.array_equal(kit.read_mask(tmp_path / "mask.png"), MASKS[0])


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in ("two grays", "specks of noise")])
def test_an_empty_mask_among_others_is_empty(tmp_path, kind):
    for frame, mask in enumerate((MASKS[0], np.zeros_like(MASKS[0]), MASKS[2])):
        KINDS[kind](mask).save(tmp_path / f"{frame}.png")
    assert not Masks(tmp_path, None).read(1).any()


@pytest.mark.parametrize("kind", ["0/255", "85 and 255", "red on white", "viridis", "palette"])
@pytest.mark.parametrize("name", ["compressed.jpg", "blurred.png"])
def test_soft_edges_are_cut_near_their_middle(tmp_path, kind, name):
    image = np.array(KINDS[kind](MASKS[0]).convert("RGB"))
    Image.fromarray(cv2.GaussianBlur(image, (0, 0), 0.7) if "blurred" in name else image).save(tmp_path / name)
    mask = kit.read_mask(tmp_path / name)
    assert (mask & MASKS[0]).sum() / (mask | MASKS[0]).sum() > 0.93


@pytest.mark.parametrize(
    "save",
    [gray, palette, lambda labels: palette(labels, (255, 255, 255)), lambda labels: palette(labels).convert("RGB")],
    ids=["gray", "palette", "white void", "rgb"],
)
def test_255_beside_numbered_objects_is_void_even_where_the_object_has_left(tmp_path, save):
    truth = [MASKS[0], np.zeros_like(VOID), MASKS[2]]
    for frame, mask in enumerate(truth):
        save(np.where(VOID, 255, mask)).save(tmp_path / f"{frame}.png")
    for frame, mask in enumerate(truth):
        annotation = Masks(tmp_path, None).annotation(frame)
        assert np.array_equal(annotation.objects, mask)
        assert np.array_equal(annotation.void, VOID)


def test_masks_in_one_folder_an_object_are_united_and_may_be_sparse(tmp_path):
    kit.write_frames(tmp_path / "1", [MASKS[0].astype(np.uint8)], "b.bmp")
    kit.write_frames(tmp_path / "2", MASKS[2:], "b.png")
    masks = Masks(tmp_path, ["a", "b", "c"])
    assert np.array_equal(masks.read(1), MASKS[0] | MASKS[2])
    assert masks.read(0) is None


def test_masks_that_match_no_frame_are_an_error(tmp_path):
    with pytest.raises(FootageError, match="No mask in"):
        Masks(kit.write_frames(tmp_path, MASKS, "m{}.png"), ["a", "b"])


def pair(files, frames, **options):
    """`frames` are their names, or a video's length."""
    stems, count = (None, frames) if isinstance(frames, int) else (frames.split(), 0)
    paired = paired_with_frames([Path(f"{stem}.png") for stem in files.split()], stems, count, **options)
    return {frame: " ".join(file.stem for file in each) for frame, each in paired.items()}


@pytest.mark.parametrize(
    ("files", "frames", "expected"),
    [
        ("001 002 003", "000 001 002", {0: "001", 1: "002", 2: "003"}),
        ("m0 m1 m2", "f1 f2 f3", {0: "m0", 1: "m1", 2: "m2"}),
        ("1 2 3", 3, {0: "1", 1: "2", 2: "3"}),
        ("0 1 2 3", "1 2 3", {0: "1", 1: "2", 2: "3"}),
        ("1 2", "0 1 2 3", {1: "1", 2: "2"}),
        ("clip2_00 clip2_10 clip2_20", 30, {0: "clip2_00", 10: "clip2_10", 20: "clip2_20"}),
        ("000_obj1 000_obj2 001_obj1", "000 001 002", {0: "000_obj1 000_obj2", 1: "001_obj1"}),
        ("000_obj1 000_obj2", 3, {0: "000_obj1 000_obj2"}),
        ("000_1 000_2 000_3 001_1", 3, {0: "000_1 000_2 000_3", 1: "001_1"}),
        ("002_1 002_2", "000 001 002", {2: "002_1 002_2"}),
        ("m0_cam2 m1_cam2", "f0_cam2 f1_cam2", {0: "m0_cam2", 1: "m1_cam2"}),
        ("t1.5_mask t2.5_mask", "t1.25 t1.5 t2.5", {1: "t1.5_mask", 2: "t2.5_mask"}),
    ],
)
def test_files_find_their_frames(files, frames, expected):
    assert pair(files, frames) == expected


def test_flows_from_zero_find_frames_from_one():
    assert pair("0 1", "1 2 3", flows=True) == {0: "0", 1: "1"}


@pytest.mark.parametrize(
    ("files", "frames", "numberings"),
    [
        ("1 3", "0 1 2", "1 to 3, but the frames 0 to 2"),
        ("m1 m3", "f0 f1 f2 f3", "1 to 3, but the frames 0 to 3"),
        ("0 2", "1 2 3", "0 to 2, but the frames 1 to 3"),
        ("1 6 11", 20, "1 to 11, but the frames 0 to 19"),
        ("0 1 2 3", "2 3 4 5", "0 to 3, but the frames 2 to 5"),
        ("0 1 2", "0 2 4", "0 to 2, but the frames 0 to 4"),
    ],
)
def test_numberings_that_may_differ_are_refused_and_both_named(files, frames, numberings):
    with pytest.raises(FootageError, match=numberings):
        pair(files, frames)


def tagged(image, orientation):
    image.getexif()[0x0112] = orientation
    return image


@pytest.mark.parametrize("orientation", range(2, 9))
@pytest.mark.parametrize("saved", ["as stored", "upright", "tagged"])
def test_masks_follow_their_frames_exif_rotation(tmp_path, orientation, saved):
    (tmp_path / "images").mkdir()
    (tmp_path / "masks").mkdir()
    for frame in range(2):
        picture = tagged(Image.fromarray(np.roll(PICTURES[frame], 25, 0)), orientation)
        picture.save(tmp_path / f"images/{frame}.jpg", exif=picture.getexif())
        mask = tagged(gray(np.roll(MASKS[frame], 25, 0) * 255), orientation)
        upright = ImageOps.exif_transpose(mask)
        options = {"exif": mask.getexif() if saved == "tagged" else b""}
        (upright if saved == "upright" else mask).save(tmp_path / f"masks/{frame}.png", **options)
    assert np.array_equal(MaskedFrames.of(discover(tmp_path)[0]).read(1)[1][0], np.array(upright) > 0)
    assert np.array_equal(find_pairs(tmp_path)[1].read()[1], np.array(upright) > 0)


def test_a_mask_may_be_smaller_than_its_frame_but_is_never_squeezed(tmp_path):
    kit.write_frames(tmp_path, [MASKS[0][::2, ::2], MASKS[1].T])
    masks = Masks(tmp_path, None, size=Size(*kit.SIZE))
    assert masks.read(0).shape == (56, 96)
    with pytest.raises(FootageError, match=r"00001\.png is 112×192, but its frame is 192×112"):
        masks.read(1)


def test_the_benchmarks_masks_are_cut_at_half(datasets):
    for source in (*discover(datasets / "SegTrackv2"), *discover(datasets / "DAVIS2016")[:3]):
        masks = MaskedFrames.of(source).masks
        for frame in list(masks.files)[::40]:
            expected = np.any([np.array(Image.open(file).convert("L")) > 127 for file in masks.files[frame]], 0)
            assert np.array_equal(masks.read(frame), expected), masks.files[frame]
