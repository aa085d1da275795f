"""Which frame each mask, map or flow belongs to."""

from collections.abc import Callable, Sequence
from pathlib import Path

from mqc.errors import FootageError
from mqc.footage.file_names import frame_name, frame_numbers, pattern_of


def paired_with_frames(
    files: Sequence[Path],
    stems: Sequence[str] | None,
    count: int = 0,
    *,
    rename: Callable[[str], str] = str,
    flows: bool = False,
) -> dict[int, list[Path]]:
    """By source frame: files with the frames' names, or else with their numbers.

    A video has no `stems`, and `count` frames if that is known. The last frame needs no file among `flows`.
    """
    own = set(stems or ())
    names = {file: name if (name := rename(file.stem)) in own else frame_name(name) for file in files}
    if by_name := not own.isdisjoint(names.values()):
        # The folder may hold other sequences' files too, as ViSal's does.
        patterns = set(map(pattern_of, own))
        names = {file: name for file, name in names.items() if pattern_of(name) in patterns}
    numbered: dict[int, list[Path]] = {}
    for file, number in zip(names, frame_numbers(list(names.values()), own), strict=True):
        if number is not None:
            numbered.setdefault(number, []).append(file)
    frames = list(range(count or 1)) if stems is None else frame_numbers(stems)
    known = sorted({number for number in frames if number is not None})
    has_numbers = bool(numbered) and len(known) == len(frames) > 0
    shift = _shift(sorted(numbered), known, by_name=by_name, flows=flows) if has_numbers else 0
    if shift is None:
        first = numbered[min(numbered)][0]
        span = f"{known[0]} to {known[-1]}" if len(known) > 1 else f"from {known[0]}"
        raise FootageError(
            f"The files in {first.parent} are numbered {min(numbered)} to {max(numbered)}, but the frames {span}, so "
            f"it is unclear whose {first.name} is. Number them as the frames are, with a file for the first frame."
        )
    if stems is None:
        return {number - shift: each for number, each in sorted(numbered.items())}
    if by_name and not shift:
        named: dict[str, list[Path]] = {}
        for file, name in names.items():
            named.setdefault(name, []).append(file)
        return {frame: named[stem] for frame, stem in enumerate(stems) if stem in named}
    wanted = {frame: number + shift for frame, number in enumerate(frames) if number is not None}
    distinct = len(set(wanted.values())) == len(wanted)
    return {frame: numbered[number] for frame, number in wanted.items() if distinct and number in numbered}


def _shift(files: list[int], frames: list[int], *, by_name: bool, flows: bool) -> int | None:
    """How far the files' numbers are ahead of the frames'. None if they may be, and it can't be told."""
    if {files[0], frames[0]} == {0, 1}:
        shift = files[0] - frames[0]
        shifted = [number + shift for number in frames]
        # Flows 1 to u − 1 for frames from 0 prove nothing: they may lead backward.
        if len(files) > 1 and (files == shifted or (flows and shift < 0 and files == shifted[:-1])):
            return shift
        if shift < 0:
            return 0 if files[-1] >= frames[-1] else None
        return 0 if by_name and not flows and files[-1] <= frames[-1] else None
    one_each = len(frames) > 1 and len(files) in (len(frames), len(frames) - flows)
    counted_off = files[-1] - files[0] == len(files) - 1
    return None if one_each and counted_off and not set(files) <= set(frames) else 0
