"""Footage with a known answer, and quick stand-ins for the color model and SAM.

The color model's marks whatever is red. Flow, the motion network and everything after them are the real ones.
"""

import csv
import hashlib
import json
import os
import subprocess
import sys
import zlib
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional

from mqc.footage.clip import Clip
from mqc.footage.mask_file import annotation_of, read_mask_pixels
from mqc.footage.source import Selection, Source
from mqc.footage.survey import open_reader, take_survey
from mqc.imaging.picture_files import write_image
from mqc.marks.model import ObjectMask
from mqc.models.registry import listings, registered
from mqc.progress import silent

# It walks, rests from frame 3 to frame 6, and walks on.
PAUSING = [50, 55, 60, 65, 65, 65, 65, 70, 75, 80, 85]
AT_REST = [3, 4, 5]
# With n = 1, no candidate of frames 3 to 6 shows any motion.
LONG_PAUSE = [50, 55, 60, 60, 60, 60, 60, 60, 65, 70]
STRANDED = [3, 4, 5, 6]
SIZE = (192, 112)
SIGN = np.s_[10:50, 140:180]


def texture(seed, width, height):
    """Gray-green, so that nothing in it is red."""
    random = np.random.default_rng(seed)
    layers = (cv2.GaussianBlur(random.standard_normal((height, width)), (0, 0), sigma) for sigma in (1, 3, 8))
    gray = sum(layer / layer.std() for layer in layers) * 22 + 120
    return np.dstack([gray * 0.8, gray, gray * 0.9]).clip(30, 255).astype(np.uint8)


def scene(positions, *, size=SIZE, pan=1, seed=0, radius=None):
    """A red disc at each x of the ground, seen by a camera that pans. Returns pictures and masks."""
    width, height = size
    radius = radius or min(size) // 5
    ground = texture(seed, width + pan * len(positions), height)
    skin = texture(seed + 100, width, height)[..., 1:2] * np.array([1.7, 0.4, 0.35])
    y, x = np.mgrid[:height, :width]
    pictures, masks = [], []
    for frame, position in enumerate(positions):
        middle = position - pan * frame
        mask = np.hypot(x - middle, y - height / 2) < radius
        disc = np.roll(skin, middle, 1).clip(0, 255).astype(np.uint8)
        pictures.append(np.where(mask[..., None], disc, ground[:, pan * frame : pan * frame + width]))
        masks.append(mask)
    return pictures, masks


COLORS = ((1.7, 0.4, 0.35), (1.7, 0.9, 0.1), (1.5, 0.3, 1.3))


def crowd(paths, *, size=SIZE, radius=13, seed=0):
    """A disc of another hue on each path, which gives its (x, y) by frame. Returns pictures and numbered masks."""
    y, x = np.mgrid[: size[1], : size[0]]
    pictures, labels = [], []
    for places in zip(*paths, strict=True):
        picture, numbers = texture(seed, *size), np.zeros(size[::-1], np.uint8)
        for index, place in enumerate(places):
            inside = np.hypot(x - place[0], y - place[1]) < radius
            skin = texture(seed + 100 + index, *size)[..., 1:2] * np.array(COLORS[index % len(COLORS)])
            picture[inside], numbers[inside] = np.roll(skin, place, (1, 0)).clip(0, 255)[inside], index + 1
        pictures.append(picture)
        labels.append(numbers)
    return pictures, labels


def write_frames(folder, pictures, name="{:05d}.png"):
    for frame, picture in enumerate(pictures):
        write_image(folder / name.format(frame), picture * np.uint8(255) if picture.dtype == bool else picture)
    return folder


def write_clip(folder, positions=PAUSING, *, masks=True, **options):
    pictures, truth = scene(positions, **options)
    write_frames(folder / "frames", pictures)
    if masks:
        write_frames(folder / "masks", truth)
    return folder


def write_video(
    path, pictures, *, codec="h264", options=None, container=None, times=None, prepare=None, pixels="rgb24"
):
    import av  # Late, so that the tests on folders run where PyAV isn't installed.

    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(f"file:{path}", "w", options=container or {}) as file:
        stream = file.add_stream(codec, 25, options or {})
        stream.cctx.height, stream.cctx.width = pictures[0].shape[:2]
        if times:
            stream.cctx.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, pixels)
            if times:
                frame.pts, frame.time_base = times[number], Fraction(1, 1000)
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return path


def opened(path, selection=None):
    """The footage as a clip, whose reader knows only the stored survey."""
    source = Source(name="clip", path=path)
    with closing(open_reader(source)) as reader:
        survey = take_survey(source, reader, selection or Selection(), silent)
    survey = survey.from_json(json.loads(json.dumps(survey.to_json())))
    return closing(Clip(source, open_reader(source, survey), survey))


def manifest(export, name="manifest.csv"):
    with (export / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def unchanged(path):
    return cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)


def contents(folder):
    """Each file's digest, without an export's note of the project that it came from."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "origin.json")
    return {path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


class RedDecoder(torch.nn.Module):
    """Marks what is red, and can learn exceptions from the features."""

    def __init__(self):
        super().__init__()
        self.exceptions = torch.nn.Parameter(torch.zeros(1, 12, 1, 1))

    def forward(self, features, images):
        halved = functional.avg_pool2d(images, 2)
        learned = functional.interpolate(100 * (features * self.exceptions).sum(1, keepdim=True), halved.shape[2:])
        return (20 * (halved[:, :1] - halved[:, 1:2]) - 6).clamp(-8, 8) + learned


class RedIsSalient:
    def __init__(self):
        self.decoder = RedDecoder()

    def backbone(self, images):
        return 3 * functional.avg_pool2d(images, 14).repeat(1, 4, 1, 1)

    def features(self, frames):
        return (frames.float(),)

    def decode(self, features):
        return (features[0][:, :1] - features[0][:, 1:2] - 25) / 3


class SameHue:
    """In SAM's place: an object is whatever has the hue of the places that were pointed at."""

    followed = 0
    stray = np.s_[:0]
    """A part of the picture that a click or a box wrongly takes in."""
    drift = 0
    """Pixels by which a follower slips with each frame, so that it is wrong, and depends on its history."""
    frames_a_batch = 3

    def encode(self, pictures, framing=None):
        return [picture / (picture.sum(2, keepdims=True) + 1.0) for picture in pictures]

    def segment(self, hues, prompt):
        def pieces(places):
            found = np.zeros(hues.shape[:2], bool)
            for x, y in (places * hues.shape[1::-1]).astype(int):
                labels = cv2.connectedComponents(alike(hues, hues[y, x]).astype(np.uint8))[1]
                found |= labels == labels[y, x]
            return found

        if prompt.start is not None and prompt.box is not None:
            found = cv2.resize(prompt.start.astype(np.uint8), hues.shape[1::-1]) > 0
        else:
            found = pieces(prompt.points if prompt.box is None else prompt.box.mean(0, keepdims=True))
            found[self.stray] = True
        return ObjectMask(np.where(found & ~pieces(prompt.not_points), 9, -9).astype(np.float32))

    def follower(self):
        return HueFollower()


class HueFollower:
    def __init__(self):
        self.hue, self.steps = None, 0

    def remember(self, hues, logits, *, marked):
        if (inside := cv2.resize(logits, hues.shape[1::-1]) > 0).any():
            self.hue, self.area = np.median(hues[inside], 0), inside.sum()

    def follow(self, hues):
        SameHue.followed += 1
        self.steps += 1
        found = np.roll(alike(hues, self.hue), SameHue.drift * self.steps, 0)
        sureness = min(found.sum() / self.area, 1) if found.any() else 1
        return ObjectMask(np.where(found, 9, -9).astype(np.float32), float(sureness))


def alike(hues, hue):
    return np.abs(hues - hue).sum(2) < 0.15


def decoy_scene(positions=PAUSING):
    """The disc turns blue, and a red sign stands still, so that the color model has the wrong object."""
    pictures, masks = scene(positions, pan=0)
    for picture, mask in zip(pictures, masks, strict=True):
        picture[mask] = picture[mask][:, ::-1]
        picture[SIGN] = (250, 40, 40)
    return pictures, masks


def seeded_checkpoint(shapes):
    """The weights that the reference outputs were computed from."""

    def values(key, shape):
        random = np.random.RandomState(zlib.crc32(key.encode()))
        if key.endswith("gaussian_kernel"):
            return random.uniform(0, 2 / 961, shape)
        if len(shape) == 4:
            return random.standard_normal(shape) * np.sqrt(1.5 / np.prod(shape[1:]))
        return (
            random.uniform(0.5, 1, shape)
            if key.endswith(("weight", "running_var"))
            else random.uniform(-0.05, 0.05, shape)
        )

    return {key: torch.tensor(values(key, shape), dtype=torch.float32) for key, shape in shapes.items()}


def quick_color(*arguments, **options):
    return RedIsSalient()


def quick_models():
    """While it is entered, the stand-ins take the place of every color model, and of SAM."""
    factories = {"color": quick_color, "object": lambda **_: SameHue()}
    return registered(*(replace(each, factory=factories[each.role]) for each in listings() if each.role in factories))


def unloadable_models():
    """While it is entered, loading any model is an error."""
    return registered(*(replace(each, factory=None) for each in listings()))


def start_quick_command(*arguments, **options):
    """The `mqc` command in a process of its own, with the stand-in."""
    program = "import kit; from mqc.cli.main import main\nwith kit.quick_models(): main()"
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.Popen(
        command, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options
    )


def program(name):
    return str(Path(sys.executable).parent / name)


def read_mask(path):
    """The union of all objects."""
    return annotation_of(read_mask_pixels(path)).objects
