"""Finding a shot's objects in the scheme's maps and the motion maps, each with a rough mask where it is seen."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from itertools import count
from operator import call
from typing import NamedTuple

import numpy as np

from mqc.imaging.arrays import Floats, Flow, Labels, Map, Mask
from mqc.imaging.geometry import Size, resize
from mqc.imaging.picture_files import decode_image, encode_image
from mqc.imaging.regions import nearest_labels, numbers_in, pieces_of, resize_labels
from mqc.objects.masks import BoxedMask
from mqc.objects.scenery import background_velocity, moves_as_no_object
from mqc.progress import Job, Progress
from mqc.score.davis import region_similarity
from mqc.segment.grouping import Contact, group_fragments
from mqc.segment.linking import Linker, Sighting, divided, neighbors
from mqc.segment.tally import Sums, Tally
from mqc.threads import in_order

_LEAST_EXPLAINED, _MOST_EXPLAINED = 0.15, 0.4
"""A moving piece that the scheme marks less of is a smear round its object. With more, it is that object."""
_NEAR = 0.3
"""Of a fragment's size."""
_TOUCHING, _HALO = 1.5, 4
_MOST_CHANGES = 40
_LEAST_HIDDEN = 0.5


class Evidence(NamedTuple):
    scheme: Map
    """At the picture's size."""
    motion: Map
    changes: Mask
    """What stands out from a still background, on the motion map's grid."""
    flow: Flow
    """To the next frame, on that grid. The last frame has the flow of the one before."""


class _Foreground(NamedTuple):
    motion: Map
    flow: Flow
    salient: Mask
    pieces: Mask
    changes: Mask
    background_velocity: Floats

    @classmethod
    def of(cls, read: Callable[[], Evidence]) -> "_Foreground":
        scheme, motion, changes, flow = read()
        salient, moving = resize(scheme, Size.of(motion)) > 127, motion > 127
        pieces, apart = salient | _unexplained(moving, salient, flow), _apart(changes, salient | moving)
        return cls(motion, flow, salient, pieces, apart, background_velocity(flow))


class RoughMask(NamedTuple):
    mask: BoxedMask
    agreement: float
    """With the motion on it and round it."""
    touches: bool
    """Another object."""


class Finder:
    """For one shot. It keeps each frame's fragments as a small PNG, so a long shot takes little memory."""

    def __init__(self, frames: range, reader: Callable[[int], Callable[[], Evidence]]) -> None:
        """Any thread may call what the `reader` gives for a frame."""
        self._frames, self._reader = frames, reader
        self._fragments: dict[int, tuple[list[int], bytes]] = {}
        self._tallies: dict[int, Tally] = defaultdict(Tally)
        self._contacts: dict[tuple[int, int], Contact] = defaultdict(Contact)

    def steps(self, add: Callable[[int, Mapping[int, RoughMask]], None]) -> Job[list[float]]:
        """Gives `add` each frame's objects, numbered from 1. It returns each one's share of those seen with it."""
        yield from self._link()
        groups = group_fragments({each: tally.areas for each, tally in self._tallies.items()}, self._contacts)
        objects = self._objects(groups)
        numbers = {group: number for number, group in enumerate(objects, 1)}
        table = {fragment: numbers.get(group, 0) for fragment, group in groups.items()}
        for done, masks in enumerate(in_order(call, self._traced_back(table))):
            yield Progress("Telling the objects apart", done, len(self._frames))
            add(self._frames[-1 - done], masks)
        areas = Counter[int]()
        for tally in objects.values():
            areas.update(tally.areas)
        return [tally.mass / sum(areas[frame] for frame in tally.sums) for tally in objects.values()]

    def _traced_back(self, table: Mapping[int, int]) -> Iterator[Callable[[], dict[int, RoughMask]]]:
        """From the last frame to the first. `table` gives each fragment's object."""
        later, read_later = np.zeros((1, 1), np.uint16), self._reader(self._frames[-1])
        for frame in reversed(self._frames):
            fragments, png = self._fragments.pop(frame)
            local, read = decode_image(png), cache(self._reader(frame))
            labels = np.array([0, *map(table.get, fragments)], np.uint16)[local]
            for number in numbers_in(later):
                if np.count_nonzero(labels == number) < _LEAST_HIDDEN * np.count_nonzero(later == number):
                    _carry_back(labels, later, number, -read_later().flow, -read().flow)
            yield partial(_rough_masks, read, labels, local)
            later, read_later = labels, read

    def _link(self) -> Iterator[Progress]:
        numbers = count(1)
        linker, tiny_linker = Linker(numbers), Linker(numbers)
        foregrounds = in_order(_Foreground.of, map(self._reader, self._frames))
        for frame, (motion, flow, salient, pieces, changes, background) in zip(self._frames, foregrounds, strict=True):
            yield Progress("Finding the objects", frame - self._frames.start, len(self._frames))
            seen = linker.link(pieces, flow)
            # Most changes are leaves or ripples, so they are linked among themselves, and never join an object.
            tiny = tiny_linker.link(changes, flow)
            labels = np.zeros(motion.shape, np.uint16)
            for index, sighting in enumerate(seen.values(), 1):
                labels[sighting.pixels(Size.of(motion))] = index
            self._note_contacts(frame, labels, seen)
            for index, (fragment, sighting) in enumerate((seen | tiny).items(), 1):
                labels[pixels := sighting.pixels(Size.of(motion))] = index
                sums = sighting.area, salient[pixels].sum(), motion[pixels].sum() / 255
                place = complex(pixels[1].sum(), pixels[0].sum())
                velocity = complex(*np.median(flow[pixels], 0) - background) * sighting.area
                self._tallies[fragment].sums[frame] = Sums(*sums, place, velocity)
            self._fragments[frame] = [*seen, *tiny], encode_image(labels, ".png")

    def _note_contacts(self, frame: int, labels: Labels, seen: Mapping[int, Sighting]) -> None:
        """`labels` count the fragments that are `seen` from 1."""
        fragments = [0, *seen]
        for index, (fragment, sighting) in enumerate(seen.items(), 1):
            touching = neighbors(labels, index, _TOUCHING)
            for other in neighbors(labels, index, max(_NEAR * math.sqrt(sighting.area), _TOUCHING)):
                contact = self._contacts[min(fragment, fragments[other]), max(fragment, fragments[other])]
                contact.near.add(frame)
                contact.touching.update([frame] * (other in touching))

    def _objects(self, groups: Mapping[int, int]) -> dict[int, Tally]:
        """By group, in the order in which they appear, and the larger first. If none moves, still ones count."""
        tallies: dict[int, Tally] = defaultdict(Tally)
        for fragment, group in groups.items():
            tallies[group].add(self._tallies[fragment])
        kept = [group for group, tally in tallies.items() if tally.is_object(len(self._frames))]
        kept = kept or [group for group, tally in tallies.items() if tally.is_subject(len(self._frames))]
        order = sorted(kept, key=lambda group: (min(tallies[group].sums), -tallies[group].mass))
        return {group: tallies[group] for group in order}


def _unexplained(moving: Mask, salient: Mask, flow: Flow) -> Mask:
    """The moving pieces that the scheme doesn't mark, and that aren't near scenery or an overlay."""
    pieces = pieces_of(moving)
    areas, explained, doubted = (
        np.bincount(pieces.ravel(), each.ravel()) for each in (moving, salient, moves_as_no_object(flow))
    )
    is_new = (explained == 0) | ((explained > _LEAST_EXPLAINED * areas) & (explained <= _MOST_EXPLAINED * areas))
    return np.asarray(moving & (is_new & (doubted < areas / 2))[pieces], bool)


def _apart(changes: Mask, foreground: Mask) -> Mask:
    """The largest pieces that are neither a part of the foreground nor its shadow."""
    pieces, objects = pieces_of(changes), pieces_of(foreground)
    nearest, distances = nearest_labels(objects)
    near = distances <= 2 * _NEAR * np.sqrt(np.bincount(objects.ravel()))[nearest] * (nearest > 0)
    areas = np.bincount(pieces.ravel(), changes.ravel()) * (np.bincount(pieces.ravel(), near.ravel()) == 0)
    return np.asarray((areas > np.sort(np.pad(areas, _MOST_CHANGES))[-_MOST_CHANGES - 1])[pieces], bool)


def _carry_back(labels: Labels, later: Labels, number: int, later_flow: Flow, flow: Flow) -> None:
    """An object that came out of another's outline was part of that outline before. The flows lead backward."""
    size, expected = Size.of(labels), Sighting.of(later == number).carried(later_flow)
    under = np.bincount(labels[expected.pixels(size)], minlength=2)[1:]
    host = int(under.argmax()) + 1
    if host != number and under.max() >= _LEAST_HIDDEN * expected.area and (later == host).any():
        both = {host: Sighting.of(later == host).carried(later_flow), number: expected}
        if len(parts := divided(labels == host, both, flow)) == len(both):
            labels[parts[number].pixels(size)] = number


def _rough_masks(read: Callable[[], Evidence], labels: Labels, fragments: Labels) -> dict[int, RoughMask]:
    masks: dict[int, RoughMask] = {}
    if not labels.any():
        return masks
    evidence, others = read(), (fragments > 0) & (labels == 0)
    picture, moving = Size.of(evidence.scheme), evidence.motion > 127
    salient = resize(evidence.scheme, Size.of(labels)) > 127
    nearest, distances = nearest_labels(labels)
    # Where the scheme missed an object, its motion or its change stands in, with the soft rim of that map.
    missed = (labels > 0) & ~salient
    nearer_missed = nearest_labels(np.select([missed, salient], [2, 1]).astype(np.uint16))[0] == 2
    stand_in = np.where(missed & ~moving, np.uint8(255), evidence.motion) * nearer_missed
    saliency = np.maximum(evidence.scheme, resize(stand_in, picture))
    owners = resize_labels(nearest * ((distances <= _HALO) & ~others), picture)
    for number in numbers_in(labels):
        own = labels == number
        around = (nearest == number) & (distances <= math.sqrt(np.count_nonzero(own)))
        agreement = region_similarity(own, (moving | evidence.changes) & around)
        touches = bool(neighbors(labels, number, _TOUCHING))
        masks[number] = RoughMask(BoxedMask.of_map(saliency, owners == number), agreement, touches)
    return masks
