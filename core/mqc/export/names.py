"""File and folder names that every system, and the trainer, can read."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import count, pairwise

from mqc.errors import ExportError
from mqc.export.layout import Naming
from mqc.export.layouts import BARE_NUMBER_DATASET
from mqc.footage.clip import Clip
from mqc.footage.file_names import number_in

_LONGEST = 60
# LIMS finds a frame's folder by splitting its name at the underscore, except for these.
_LIMS_SPECIAL_CASES = ("bird_of_paradise", "snow_leopards")
_LIMS_SPLITS_AT = re.compile("(m(?=v)|s(?=ec)|T(?=1))")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)", re.IGNORECASE)
# A split's folder may lie at the root, beside these.
_ROOT_FOLDERS = ("flo", "candidates")
_MOST_NUMBERED = 100_000


def _portable(name: str) -> str:
    name = re.sub(r'[<>:"/\\|?*\x00-\x1f\ud800-\udfff]', "-", name).strip(" .") or "clip"
    return f"{name}-" if _WINDOWS_DEVICE.fullmatch(name) else name


def _ascii(name: str) -> str:
    """Trainers split paths at dots and spaces, and read them with calls that fail on other alphabets."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return _portable(re.sub(r"[^\w-]+", "-", letters)[:_LONGEST].strip("-"))


def _lims(name: str) -> str:
    return name if name in _LIMS_SPECIAL_CASES else _LIMS_SPLITS_AT.sub(r"\1-", _ascii(name).replace("_", "-"))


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


def folder_names(names: Sequence[str], naming: Naming) -> dict[str, str]:
    clean = {Naming.LIMS: _lims, Naming.OWN: _portable}.get(naming, _ascii)
    return dict(zip(names, _distinct(names, clean), strict=True))


def split_names(splits: Sequence[str]) -> dict[str, str]:
    return dict(zip(splits, _distinct(splits, _ascii, _ROOT_FOLDERS), strict=True))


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
