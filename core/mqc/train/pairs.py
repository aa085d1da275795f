"""Finding still images and their masks."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from mqc.errors import FootageError
from mqc.footage.listing import frames_and_masks, list_images, visible_entries
from mqc.footage.mask_file import annotation_of, read_mask_pixels
from mqc.footage.mask_fit import drawn_as_stored, read_header, turned
from mqc.imaging.arrays import Mask, Picture
from mqc.imaging.geometry import Size
from mqc.imaging.picture_files import read_picture

_IMAGE_FOLDERS = ("images", "image", "imgs", "img")
_MASK_FOLDERS = ("masks", "mask", "gt", "ground-truth", "annotations")


@dataclass(frozen=True)
class ImagePair:
    image: Path
    mask: Path

    def read(self) -> tuple[Picture, Mask]:
        picture, annotation = read_picture(self.image), annotation_of(read_mask_pixels(self.mask))
        orientation = read_header(self.image).orientation
        if orientation != 1 == read_header(self.mask).orientation and drawn_as_stored(
            [(annotation.objects, self.image)]
        ):
            annotation = turned(annotation, orientation)
        mask = annotation.objects
        if Size.of(picture) != Size.of(mask):
            raise FootageError(f"{self.mask} is {Size.of(mask)}, but {self.image} is {Size.of(picture)}.")
        return picture, mask


def find_pairs(root: Path, masks: Path | None = None) -> list[ImagePair]:
    """Pairs by stem: `images/` beside `masks/`, DUTS's folders, or MSRA10K's `1.jpg` beside `1.png`."""
    for folder in (root, masks):
        if folder is not None and not folder.is_dir():
            raise FootageError(f"{folder} isn't a folder.")
    image_folder = _subfolder(root, _IMAGE_FOLDERS) or root
    mask_folder = masks or _subfolder(root, _MASK_FOLDERS)
    images = list_images(image_folder)
    if mask_folder is None:
        mask_files = frames_and_masks(image_folder)[1] or [path for path in images if path.suffix.lower() == ".png"]
        taken = set(mask_files)
        images = [path for path in images if path not in taken]
    else:
        mask_files = list_images(mask_folder)
    if not images:
        raise FootageError(
            f"{root} holds no images with masks. Expected images/ beside masks/, or name.jpg beside name.png."
        )
    by_stem = {re.sub(r"[_-](mask|gt)$", "", path.stem): path for path in mask_files} | {
        path.stem: path for path in mask_files
    }
    if lonely := [path for path in images if path.stem not in by_stem]:
        raise FootageError(
            f"{lonely[0]} has no mask of the same name in {mask_folder or image_folder} "
            f"({len(lonely)} of {len(images)} images have none)."
        )
    return [ImagePair(path, by_stem[path.stem]) for path in images]


def files_of(pairs: Iterable[ImagePair]) -> list[Path]:
    return [path for pair in pairs for path in (pair.image, pair.mask)]


def _subfolder(root: Path, endings: tuple[str, ...]) -> Path | None:
    folders = (path for path in visible_entries(root) if path.is_dir())
    return next((path for path in folders if path.name.lower().endswith(endings)), None)
