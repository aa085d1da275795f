"""How footage that is given again, or anew, changes a project's list of sequences."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from mqc.footage.source import Selection, Source
from mqc.project.catalog import Entry

Frames = Selection | Mapping[str, int]
"""A range, or those of `start`, `stop` and `stride` that are to change."""


def added(
    listed: Sequence[Entry],
    sources: Sequence[Source],
    selection: Frames | None,
    *,
    taken: Collection[int],
    has_moved: Callable[[Entry, Source], bool],
) -> tuple[list[Entry], list[str]]:
    """All the entries, and the names that the sources have among them. New ones get numbers past the `taken`."""
    entries = {entry.source.name: entry for entry in listed}
    by_place = {entry.source.path.resolve(): name for name, entry in entries.items()}
    number = max({-1, *taken, *(entry.number for entry in listed)})
    names = []
    for source in sources:
        if (name := by_place.get(source.path.resolve())) is None:
            namesake = entries.get(source.name)
            moved = namesake and not namesake.source.path.exists() and has_moved(namesake, source)
            name = source.name if moved else free_name(source.name, entries)
        if known := entries.get(name):
            entries[name] = Entry(known.number, merged(known.source, source), selected(known.selection, selection))
        else:
            number += 1
            entries[name] = Entry(number, replace(source, name=name), selected(Selection(), selection))
        names.append(name)
    return list(entries.values()), names


def free_name(name: str, taken: Collection[str]) -> str:
    options = (name if count == 1 else f"{name} ({count})" for count in range(1, len(taken) + 2))
    return next(option for option in options if option not in taken)


def merged(old: Source, new: Source) -> Source:
    """The new source, with what it doesn't give anew taken from the old."""
    old_masks_stand = old.masks_given and not new.masks_given and old.masks is not None and old.masks.exists()
    masks = old if old_masks_stand else new
    return replace(
        new,
        name=old.name,
        masks=masks.masks,
        masks_given=masks.masks_given,
        split=new.split or old.split,
        reference_maps=new.reference_maps or old.reference_maps,
        flows=new.flows or old.flows,
    )


def selected(current: Selection, frames: Frames | None) -> Selection:
    return frames if isinstance(frames, Selection) else replace(current, **frames or {})
