"""Each trainer's layout, on two splits with missing masks and excluded frames.

TMO's, TransFlow's and FSNet's own loaders read the exports in `make test-extras`.
"""

import random
import shutil
import sys
from collections import Counter
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PIL import Image

import kit
from lims_rules import check_lims_export
from mqc import api
from mqc.api import ExportOptions, Settings
from mqc.imaging.picture_files import read_picture

COUNT = 6
EVERY = list(range(COUNT))
# `own` is a clip beside the data set, with no split.
MASKED = {"full": EVERY, "sparse_one": [1, 2, 4, 5], "dropped": [3], "held-out": [0, 1, 2, 4, 5], "own": []}
EXCLUDED = {"full": [2, 5], "sparse_one": [2], "dropped": [3], "held-out": [1], "own": [4]}
TRAINED = {"full": [0, 1, 3, 4], "sparse_one": [1, 4, 5]}
SCORED = {"held-out": MASKED["held-out"]}
UNLABELED = {"own": EVERY}
SHARED_FOLDERS = {"train": TRAINED, "val": SCORED, "unlabeled": UNLABELED}
SCENES = {name: kit.scene(range(40 + 2 * seed, 130, 9)[:COUNT], seed=seed) for seed, name in enumerate(MASKED)}


def samples(sequences):
    return [(name, frame) for name, frames in sequences.items() for frame in frames]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """`folder(layout)` is an export, and `flows` holds each frame's flow picture, from before any was excluded."""
    root = tmp_path_factory.mktemp("trainers")
    for name, (pictures, masks) in SCENES.items():
        kit.write_frames(root / (name if name == "own" else f"set/JPEGImages/480p/{name}"), pictures)
        for frame in MASKED[name]:
            kit.write_frames(root / "set/Annotations/480p" / name, [masks[frame]], f"{frame:05d}.png")
    (root / "set/ImageSets").mkdir()
    (root / "set/ImageSets/train.txt").write_text("full\nsparse_one\ndropped\n")
    (root / "set/ImageSets/val.txt").write_text("held-out\n")
    with kit.quick_models():
        for source, split in (("set", "train"), ("set", "val"), ("own", None)):
            api.run(root / source, root / "project", Settings(n=0), split=split)
    plain = api.export(root / "project", root / "flows", ExportOptions(layout="plain")).folder
    flows = {(row["sequence"], int(row["frame"])): plain / row["flow_picture"] for row in kit.manifest(plain)}
    with api.Project(root / "project", writable=True) as project:
        for name, frame in samples(EXCLUDED):
            with project.sequence(name) as sequence:
                sequence.exclude(frame)

    @cache
    def plan(layout, *sequences):
        options = ExportOptions(layout=layout, sequences=sequences, camera=True)
        return api.export(root / "project", root / "-".join([layout, *sequences]), options)

    flows = {key: read_picture(path) for key, path in flows.items()}
    return SimpleNamespace(root=root, plan=plan, folder=lambda *choice: plan(*choice).folder, flows=flows)


def nearest(picture, options):
    size = picture.shape[1::-1]
    return min(options, key=lambda key: np.abs(cv2.resize(options[key], size) - picture.astype(float)).mean())


FRAMES = {(name, frame): SCENES[name][0][frame] for name in SCENES for frame in EVERY}


def identify(exported, image, flow, mask=None):
    """The sequence and frame that the image shows. The flow and the mask must be that frame's too."""
    name, frame = nearest(image, FRAMES)
    assert nearest(flow, exported.flows) == (name, frame)
    if mask is not None:
        truth = cv2.resize(SCENES[name][1][frame].astype(float), mask.shape[::-1]) > 0.5
        assert (mask & truth).sum() / (mask | truth).sum() > 0.9
    return name, frame


def read_back(exported, images, flows, masks, *, mode, value):
    found = []
    for image, flow, path in zip(images, flows, masks, strict=True):
        with Image.open(path) as file:
            mask = np.array(file)
            assert (file.mode, np.unique(mask).tolist()) == (mode, [0, value])
        found.append(identify(exported, read_picture(image), read_picture(flow), mask == value))
    return found


def files(folder):
    return sorted(folder.iterdir())


def split_lists(folder):
    return {path.stem: path.read_bytes() for path in files(folder / "ImageSets/2016")}


@pytest.mark.parametrize("layout", ["tmo", "matnet"])
def test_the_lists_keep_the_splits_apart_and_name_no_empty_sequence(exported, layout):
    expected = {"train": b"full\nsparse_one\n", "val": b"held-out\n", "unlabeled": b"own\n"}
    assert split_lists(exported.folder(layout)) == expected


def test_tmo_gets_equal_numbers_of_frames_flows_and_palette_masks(exported):
    out = exported.folder("tmo")
    for name, frames in (TRAINED | SCORED).items():
        found = [files(out / top / "480p" / name) for top in ("JPEGImages", "JPEGFlows", "Annotations")]
        assert read_back(exported, *found, mode="P", value=1) == samples({name: frames})
    assert [kit.unchanged(path).any() for path in files(out / "Annotations/480p/own")] == [False] * COUNT
    assert {row["mask"] for row in kit.manifest(out) if row["sequence"] == "own"} == {""}


def test_matnet_gets_a_flow_for_every_frame_but_the_last(exported):
    out = exported.folder("matnet")
    for name, frames in (TRAINED | SCORED).items():
        images, masks = (files(out / top / "480p" / name)[:-1] for top in ("JPEGImages", "Annotations"))
        flows = files(out / "davis2017-flow" / name)
        assert read_back(exported, images, flows, masks, mode="P", value=1) == samples({name: frames[:-1]})
        assert [path.name for path in flows] == [f"{frame:05d}_{frame + 1:05d}.png" for frame in frames[:-1]]
    # Its training loader reads the colors, not the indices.
    assert kit.unchanged(out / "Annotations/480p/full/00000.png")[56, 40].tolist() == [0, 0, 128]
    assert (len(files(out / "JPEGImages/480p/own")), len(files(out / "davis2017-flow/own"))) == (COUNT, COUNT - 1)


def test_hfan_gets_flat_names_and_labels_0_and_1(exported):
    out = exported.folder("hfan")
    for split, sequences in SHARED_FOLDERS.items():
        found = [files(out / top / split) for top in ("frame", "flow", "mask")]
        assert [path.name for path in found[0]] == [f"{name}_{frame:05d}.jpg" for name, frame in samples(sequences)]
        assert [path.name for path in found[1]] == [path.name for path in found[0]]
        if split != "unlabeled":
            assert [path.name for path in found[2]] == [f"{path.stem}.png" for path in found[0]]
            assert read_back(exported, *found, mode="L", value=1) == samples(sequences)


def test_fsnet_gets_a_flat_tree_for_training_and_whole_sequences_for_testing(exported):
    out = exported.folder("fsnet")
    for split, sequences in {"train": TRAINED, "val": {"held-out": [0, 2, 4, 5]}}.items():
        found = [files(out / "training" / split / top) for top in ("Imgs", "Flow", "ground-truth")]
        assert read_back(exported, *found, mode="L", value=255) == samples(sequences)
    tested = {folder.name: [path.name for path in files(folder)] for folder in files(out / "testing")}
    assert tested == {"train": ["dropped", "full", "sparse_one"], "val": ["held-out"], "unlabeled": ["own"]}
    for folder in out.glob("testing/*/*"):
        assert [path.name for path in files(folder / "Frame")] == [f"{frame:05d}.jpg" for frame in EVERY]
        assert [path.name for path in files(folder / "OF_FlowNet2")] == [f"{frame:05d}.jpg" for frame in EVERY[:-1]]
    trained = [(row["sequence"], int(row["frame"])) for row in kit.manifest(out) if row["training_image"]]
    assert sorted(trained) == sorted(samples(TRAINED | {"held-out": [0, 2, 4, 5]}))


def test_dpa_gets_flat_names_that_split_at_the_sequence_and_no_sequence_of_under_four_frames(exported):
    plan = exported.plan("dpa")
    for split, sequences in {"train": {"full": TRAINED["full"]}, "val": SCORED}.items():
        found = [files(plan.folder / split / top) for top in ("RGB", "FLOW", "GT")]
        assert read_back(exported, *found, mode="L", value=255) == samples(sequences)
        assert {path.name.split("_")[0] for path in found[0]} == set(sequences)
    assert "sparse_one is left out, as the trainer needs 4 frames of a sequence." in plan.notices


def test_samba_gets_a_list_of_image_mask_and_flow_for_train_and_for_test(exported):
    for split, sequences in {"train": TRAINED, "test": SCORED}.items():
        root = exported.folder("samba") / "vsod_dataset" / split / "DAVIS"
        lines = [line.split(" ") for line in (root / f"{split}.txt").read_text().splitlines()]
        images, masks, flows = ([Path(f"{root}{path}") for path in column] for column in zip(*lines, strict=True))
        found = read_back(exported, images, flows, masks, mode="L", value=255)
        assert sorted(found) == samples(sequences)
        assert [line[0].split("/")[-3] for line in lines] == [name for name, _ in found]


def isomer_frame(mask):
    return Path(str(mask).replace("GT", "Frame").replace("png", "jpg"))


def test_isomer_gets_only_sequences_in_its_root_and_finds_each_frame_from_its_mask(exported):
    for split, sequences in {"train": TRAINED, "val": SCORED}.items():
        folders = files(exported.folder("isomer") / split)
        flows, masks = ([path for folder in folders for path in files(folder / top)] for top in ("Flow", "GT"))
        assert read_back(exported, map(isomer_frame, masks), flows, masks, mode="L", value=255) == samples(sequences)


def test_names_with_spaces_underscores_and_the_loaders_own_words_work(quick, tmp_path):
    awkward = ["my clip", "my_clip", "GT_run 2", "Frame.png.jpg"]
    pictures, masks = kit.scene([20, 23, 26, 29], size=(64, 48))
    for name in awkward:
        kit.write_frames(tmp_path / "set/JPEGImages" / name, pictures, "GT {} png.png")
        kit.write_frames(tmp_path / "set/Annotations" / name, masks, "GT {} png.png")
    api.run(tmp_path / "set", tmp_path / "project", Settings(n=0))
    dpa, samba, isomer = (
        api.export(tmp_path / "project", tmp_path / layout, ExportOptions(layout=layout)).folder
        for layout in ("dpa", "samba", "isomer")
    )
    assert list(Counter(path.name.split("_")[0] for path in files(dpa / "train/RGB")).values()) == [4] * 4
    root = samba / "vsod_dataset/train/DAVIS"
    assert [Path(f"{root}{path}").is_file() for path in (root / "train.txt").read_text().split()] == [True] * 48
    assert [isomer_frame(mask).is_file() for mask in isomer.glob("train/*/GT/*")] == [True] * 16
    told = api.export(tmp_path / "project", tmp_path / "with GT", ExportOptions(layout="isomer")).notices
    assert "replaces 'GT' in any path" in told[-1]


def test_yolo_trains_on_one_split_and_validates_on_the_other(exported):
    options = ExportOptions(layout="yolo", labels="true")
    out = api.export(exported.root / "project", exported.root / "yolo", options).folder
    assert (out / "data.yaml").read_text().startswith("train: [images/train]\nval: [images/val]\n")
    for split, sequences in {"train": TRAINED, "val": SCORED}.items():
        stems = [[path.stem for path in files(out / top / split)] for top in ("images", "labels")]
        assert stems == [[f"{name}_{frame:05d}" for name, frame in samples(sequences)]] * 2


def test_lims_and_plain_get_a_root_for_each_split_only_if_there_are_several(exported):
    for layout, middle in (("lims", "flow/davis_test"), ("plain", "flow")):
        out = exported.folder(layout)
        assert [path.name for path in files(out / "val" / middle)] == ["held-out"]
        assert len(files(out / "train" / middle)) == 4
    check_lims_export(exported.folder("lims", "held-out"), dataset="davis_test", frames=5, masks=4, excluded=1)


@pytest.mark.parametrize("layout", ["tmo", "fsnet", "matnet", "hfan"])
def test_the_manifest_lists_the_files_and_the_size_is_estimated_from_those_written(exported, layout):
    plan = exported.plan(layout)
    listed = {cell for row in kit.manifest(plan.folder) for cell in row.values() if "/" in cell}
    written = {path for path in kit.contents(plan.folder) if path.endswith((".jpg", ".png"))}
    assert listed == {path for path in written if not path.startswith("Annotations/480p/own")}
    assert plan.cost.size == pytest.approx(sum((plan.folder / path).stat().st_size for path in written), rel=0.15)


def test_what_is_left_out_is_told(exported):
    assert exported.plan("tmo", "sparse_one", "own").notices == [
        "sparse_one: 2 frames have no mask, so they are left out of training and scoring.",
        "own has no masks, so it is exported for inference only, in the split unlabeled.",
        "own: excluded frames are kept for testing only.",
        "The split val is empty, as no exported sequence is in it.",
    ]


def test_footage_without_masks_goes_where_the_inference_scripts_look(exported):
    assert split_lists(exported.folder("matnet", "own")) == {"train": b"", "val": b"own\n"}
    out = exported.folder("hfan", "own")
    assert [len(files(out / folder)) for folder in ("frame/val", "flow/val", "frame/train")] == [COUNT, COUNT, 0]


def test_a_training_split_without_masks_is_never_listed_for_training(exported, quick, tmp_path):
    shutil.copytree(exported.root / "set", tmp_path / "set", ignore=shutil.ignore_patterns("Annotations"))
    (tmp_path / "set/ImageSets/train.txt").write_text("full\n")
    for split in ("train", "val"):
        api.run(tmp_path / "set", tmp_path / "project", Settings(n=0), split=split)
    out = api.export(tmp_path / "project", tmp_path / "out", ExportOptions(layout="tmo")).folder
    assert split_lists(out) == {"train": b"", "train-unlabeled": b"full\n", "val": b"held-out\n"}


@pytest.mark.learned_flow
@pytest.mark.skipif(find_spec("torchvision") is None, reason="it needs the extras: `make test-extras`")
@pytest.mark.filterwarnings("ignore:TypedStorage is deprecated")
class TestTheTrainersOwnLoaders:
    @pytest.fixture(autouse=True)
    def _loaders(self, shared, monkeypatch):
        monkeypatch.syspath_prepend(shared / "reference/loaders")
        monkeypatch.setattr(sys, "dont_write_bytecode", True)

    @staticmethod
    def picture(tensor, mean=0, deviation=1):
        return (tensor.permute(1, 2, 0).numpy() * deviation + mean) * 255

    def from_imagenet(self, tensor):
        return self.picture(tensor, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))

    def test_tmo_trains_on_whole_samples_and_on_no_excluded_frame(self, exported, monkeypatch):
        davis = import_module("tmo.davis")
        monkeypatch.setattr(davis, "random", SimpleNamespace(choice=random.Random(0).choice, random=float))  # No flips.
        loader, seen = davis.TrainDAVIS(exported.folder("tmo"), "2016", "train", 30), set()
        for index in range(len(loader)):
            sample = {key: tensor[0, :, ::4, ::4] for key, tensor in loader[index].items()}
            mask = sample["masks"][0].numpy() == 1
            seen.add(identify(exported, self.picture(sample["imgs"]), self.picture(sample["flows"]), mask))
        assert seen == set(samples(TRAINED))

    def test_tmo_trains_on_a_bare_clip_with_final_masks_as_labels(self, exported, quick, monkeypatch):
        options = ExportOptions(layout="tmo", labels="final", sequences=("own",), camera=True)
        out, davis = api.export(exported.root / "project", exported.root / "bare", options), import_module("tmo.davis")
        monkeypatch.setattr(davis, "random", SimpleNamespace(choice=random.Random(0).choice, random=float))
        loader, seen = davis.TrainDAVIS(out.folder, "2016", "train", 40), set()
        for index in range(len(loader)):
            sample = {key: tensor[0, :, ::4, ::4] for key, tensor in loader[index].items()}
            mask = sample["masks"][0].numpy() == 1
            seen.add(identify(exported, self.picture(sample["imgs"]), self.picture(sample["flows"]), mask))
        assert seen == set(samples({"own": [0, 1, 2, 3, 5]}))

    @pytest.mark.parametrize("split", SHARED_FOLDERS)
    def test_tmo_tests_on_every_split(self, exported, split):
        seen = []
        for name, (video,) in import_module("tmo.davis").TestDAVIS(exported.folder("tmo"), "2016", split).get_videos():
            for image, flow, mask in zip(video["imgs"][0], video["flows"][0], video["masks"][0], strict=True):
                labels = mask[0].numpy() == 1 if MASKED[name] else None
                seen.append(identify(exported, self.picture(image), self.picture(flow), labels))
        assert seen == samples(SHARED_FOLDERS[split])

    def test_transflow_trains_on_whole_samples_and_on_no_excluded_frame(self, exported, monkeypatch):
        davis = import_module("transflow.davis")
        monkeypatch.setattr(davis, "random", SimpleNamespace(choice=random.Random(0).choice, random=float))
        loader, seen = davis.TrainDAVIS(exported.folder("transflow") / "train", 30), set()
        for index in range(len(loader)):
            sample = {key: tensor[0, :, ::4, ::4] for key, tensor in loader[index].items()}
            mask = sample["masks"][0].numpy() == 1
            seen.add(identify(exported, self.picture(sample["imgs"]), self.picture(sample["flows"]), mask))
        assert seen == set(samples(TRAINED))

    @pytest.mark.parametrize("split", SHARED_FOLDERS)
    def test_transflow_tests_on_every_split(self, exported, split):
        loader, seen = import_module("transflow.davis").TestDAVIS(exported.folder("transflow") / split), []
        for video in map(loader.__getitem__, range(len(loader))):
            for image, flow, mask in zip(video["imgs"], video["flows"], video["masks"], strict=True):
                labels = mask[0].numpy() == 1 if MASKED[video["video_name"]] else None
                seen.append(identify(exported, self.picture(image), self.picture(flow), labels))
        assert seen == samples(SHARED_FOLDERS[split])

    def test_fsnet_trains_on_whole_samples_and_on_no_excluded_frame(self, exported):
        roots = [f"{exported.folder('fsnet')}/training/train/{top}/" for top in ("Imgs", "Flow", "ground-truth")]
        seen = [
            identify(exported, self.from_imagenet(image), self.from_imagenet(flow), mask[0].numpy() > 0.5)
            for image, flow, mask in import_module("fsnet.dataloader").VideoObjDataset(*roots, 96)
        ]
        assert seen == samples(TRAINED)

    def test_fsnet_tests_on_every_frame_but_the_last(self, exported):
        seen = []
        for root in files(exported.folder("fsnet") / "testing"):
            for image, flow, path in import_module("fsnet.dataloader").test_loader(str(root), 96):
                seen.append(identify(exported, self.from_imagenet(image), self.from_imagenet(flow)))
                assert seen[-1] == (Path(path).parts[-3], int(Path(path).stem))
        assert sorted(seen) == sorted(samples(dict.fromkeys(MASKED, EVERY[:-1])))
