"""Which fragments are one object. Something in front of it cuts it up, but its parts never stay far apart."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

_FAR_FRAMES, _FAR_SHARE = 3, 0.1
_APART_FRAMES = 8
_MOMENT = 15
_PART_SHARE = 0.2
"""A neighbor that is so much smaller is a tail or a foot."""


@dataclass
class Contact:
    """The frames on which two fragments are near each other, and those of them on which they touch."""

    near: set[int] = field(default_factory=set)
    touching: set[int] = field(default_factory=set)


def group_fragments(areas: dict[int, dict[int, int]], contacts: dict[tuple[int, int], Contact]) -> dict[int, int]:
    """Gives each fragment the number of one in its group. `areas` are by fragment and frame."""
    groups = {fragment: fragment for fragment in areas}
    seen = {fragment: Counter(own) for fragment, own in areas.items()}
    between: dict[int, dict[int, Contact]] = defaultdict(dict)
    for (first, second), contact in contacts.items():
        between[first][second] = between[second][first] = Contact(set(contact.near), set(contact.touching))

    def group_of(fragment: int) -> int:
        while groups[fragment] != fragment:
            fragment = groups[fragment]
        return fragment

    def is_ever_alone(group: int) -> bool:
        touching = set().union(*(contact.touching for contact in between[group].values()))
        return len(seen[group].keys() - touching) >= _FAR_FRAMES

    for pair in sorted(contacts, key=lambda pair: (-len(contacts[pair].touching), -len(contacts[pair].near))):
        kept, joined = sorted(map(group_of, pair))
        if kept == joined:
            continue
        if _are_distinct(between[kept][joined], seen[kept], seen[joined]) and all(map(is_ever_alone, (kept, joined))):
            continue
        groups[joined] = kept
        seen[kept] += seen.pop(joined)
        for other, contact in between.pop(joined).items():
            del between[other][joined]
            if other != kept:
                united = between[other][kept] = between[kept].setdefault(other, Contact())
                united.near |= contact.near
                united.touching |= contact.touching
    return {fragment: group_of(fragment) for fragment in areas}


def _is_whole(areas: Mapping[int, int], frame: int) -> bool:
    """As opposed to a speck of what it is a moment before or after."""
    around = range(frame - _MOMENT, frame + _MOMENT + 1)
    return areas[frame] > _PART_SHARE * max(areas.get(other, 0) for other in around)


def _are_distinct(contact: Contact, first: Mapping[int, int], second: Mapping[int, int]) -> bool:
    """They are far apart at times, or are alike in size and don't touch for a while."""
    together = {frame for frame in first.keys() & second.keys() if _is_whole(first, frame) and _is_whole(second, frame)}
    alike = (frame for frame in together if _PART_SHARE < first[frame] / second[frame] < 1 / _PART_SHARE)
    apart = sorted(set(alike) - contact.touching)
    stay_apart = any(
        last - start < _APART_FRAMES for start, last in zip(apart, apart[_APART_FRAMES - 1 :], strict=False)
    )
    return stay_apart or len(together - contact.near) >= max(_FAR_FRAMES, _FAR_SHARE * len(together))
