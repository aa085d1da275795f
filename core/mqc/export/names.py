"""File and folder names that every system, and the trainer, can read."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count, pairwise

from mqc.errors import ExportError
from mqc.export import set_aside
from mqc.export.layout import Layout, Naming
from mqc.export.layouts.lims import BARE_NUMBER_DATASET, WHOLE_NAMES
from mqc.footage.clip import Clip
from mqc.footage.file_names import number_in

_LONGEST = 60
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)", re.IGNORECASE)
# A split's folder may lie at the root, beside these.
_ROOT_FOLDERS = ("flo", "candidates", "motion_saliency", set_aside.FOLDER)
_MOST_NUMBERED = 100_000


def _portable(name: str) -> str:
    name = re.sub(r'[<>:"/\\|?*\x00-\x1f\ud800-\udfff]', "-", name).strip(" .") or "clip"
    return f"{name}-" if _WINDOWS_DEVICE.fullmatch(name) else name


def _ascii(name: str) -> str:
    """Trainers split paths at dots and spaces, and read them with calls that fail on other alphabets."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return _portable(re.sub(r"[^\w-]+", "-", letters)[:_LONGEST].strip("-"))


def _readable(name: str, avoided: Sequence[str]) -> str:
    """A hyphen breaks up each text that a loader would act on, or takes its place."""
    name = _ascii(name)
    for text in avoided:
        name = name.replace(text, f"{text[0]}-{text[1:]}" if text[1:] else "-")
    return name


def _distinct(names: Sequence[str], clean: Callable[[str], str], reserved: Sequence[str] = ()) -> list[str]:
    """Names that are already clean keep their place. Case doesn't count, as on Windows and macOS."""
    taken = set(reserved)
    result = list(names)
    for position in sorted(range(len(names)), key=lambda position: clean(names[position]) != names[position]):
        base = clean(names[position])
        options = (base if copy == 1 else clean(f"{base[: _LONGEST - 8]}-{copy}") for copy in count(1))
        result[position] = next(option for option in options if _folded(option) not in taken)
        taken.add(_folded(result[position]))
    return result


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def folder_names(names: Sequence[str], naming: Naming, avoided: Sequence[str] = ()) -> dict[str, str]:
    def clean(name: str) -> str:
        if naming == Naming.OWN:
            return _portable(name)
        return name if naming == Naming.LIMS and name in WHOLE_NAMES else _readable(name, avoided)

    return dict(zip(names, _distinct(names, clean), strict=True))


def split_names(splits: Sequence[str], layout: Layout) -> dict[str, str]:
    """Several splits get one name only if the layout's `split_name` says so."""
    wanted = sorted(set(map(layout.split_name, splits)))
    clean = partial(_readable, avoided=layout.not_in_paths)
    names = dict(zip(wanted, _distinct(wanted, clean, _ROOT_FOLDERS), strict=True))
    return {split: names[layout.split_name(split)] for split in splits}


def frame_stems(clip: Clip, naming: Naming, *, folder: str, dataset: str) -> list[str]:
    if naming == Naming.NUMBERED:
        return _five_digits(clip)
    own = [clip.file(frame).stem for frame in range(len(clip))] if clip.source.path.is_dir() else []
    if own and naming == Naming.OWN:
        return _distinct(own, _portable)
    if own and naming == Naming.SORTABLE and _sorts([f"{stem}.jpg" for stem in own]) and own == list(map(_ascii, own)):
        return own
    if naming != Naming.LIMS:
        return padded(clip.numbers)
    if own and dataset == BARE_NUMBER_DATASET and _sorts(own) and all(re.fullmatch("[0-9]+", stem) for stem in own):
        return own
    # The frames' own numbers keep an export in step with the masks that a user already has.
    numbers = [number for stem in own if (number := number_in(stem)) is not None]
    stems = padded(numbers if len(numbers) == len(clip) and _sorts(numbers) else clip.numbers)
    return stems if dataset == BARE_NUMBER_DATASET else [f"{folder}_{stem}" for stem in stems]


def _five_digits(clip: Clip) -> list[str]:
    if len(clip) > _MOST_NUMBERED:
        raise ExportError(
            f"{clip.source.path} has {len(clip):,} frames, and this layout's five-digit names allow "
            f"{_MOST_NUMBERED:,}. Run it with a range or a stride."
        )
    return padded(clip.numbers if clip.numbers[-1] < _MOST_NUMBERED else range(len(clip)))


def _sorts(items: Sequence[str] | Sequence[int]) -> bool:
    return all(first < second for first, second in pairwise(items))  # type: ignore[operator]


def padded(numbers: Sequence[int]) -> list[str]:
    width = max(5, len(str(numbers[-1])))
    return [f"{number:0{width}d}" for number in numbers]
