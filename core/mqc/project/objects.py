"""A sequence's objects as the user sees them: found or marked, under their numbers."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import count, islice

from mqc.errors import ProjectError
from mqc.imaging.arrays import Labels
from mqc.imaging.geometry import Size
from mqc.imaging.regions import numbers_in, renumbered, resize_labels
from mqc.marks.masks import polygons_of
from mqc.marks.records import Mark, Marks, Polygon, with_mark
from mqc.marks.tracks import MarkedFrame
from mqc.objects.masks import NOT_SEEN
from mqc.objects.numbering import REMOVED
from mqc.progress import listed
from mqc.project.references import References
from mqc.project.segments import SegmentedShot, last_found, shown
from mqc.segment.cues import Outcome
from mqc.stages.pins import PinnedMasks
from mqc.stages.run import Run, RunObjects

_LARGEST_AREA = 1280 * 720


class Objects:
    """A found object's number is the lowest that no edit and no earlier shot has taken."""

    def __init__(self, references: References, segmented: Sequence[SegmentedShot] | None = None) -> None:
        """Without `segmented`, the found objects are those of the final masks on show."""
        self._references, self._store = references, references.results.store
        edits = (*references.marks.values(), *references.pins.values())
        self.frames = range(len(references.clip))
        self._taken = {mark.object for marks in edits for mark in marks} | references.numbering.used
        self._taken.update(each for lock in references.locks.values() for each in lock.objects)
        free = (number for number in count(1) if number not in self._taken)
        self._segmented = _on_show(references) if segmented is None else segmented
        self.found = [
            (shot, dict(enumerate(islice(free, shot.objects), 1)))
            for shot in self._segmented
            if shot.outcome != Outcome.MARKED and not references.edited_at(shot.frames.start)
        ]
        """The shots that nobody has edited, each with the numbers of its run's objects."""
        self._taken.update(number for _, own in self.found for number in own.values())

    @property
    def new_number(self) -> int:
        return max(self._taken, default=0) + 1

    def is_taken(self, number: int) -> bool:
        return number in self._taken

    def name(self, number: int) -> str:
        return self._references.numbering.names.get(number, "")

    def number(self, first_number: int, frame: int) -> int:
        return self._references.numbering.number(first_number, self._store.clip.numbers[frame])

    def are_found(self, frame: int) -> bool:
        """Whether any of its shot's objects were found, and not marked."""
        edited = self._references.edited_at(frame)
        return bool(edited.pins if edited else self._found_at(frame))

    def has_masks(self, frame: int) -> bool:
        """Whether its shot is segmented or marked."""
        return bool(self._references.edited_at(frame)) or any(frame in shot.frames for shot, _ in self.found)

    def found_run(self, frame: int) -> str | None:
        """The key of the final masks in which the frame's objects were found."""
        if edited := self._references.edited_at(frame):
            return next((source[0] for pin in edited.pins.values() if (source := pin.found_as)), None)
        return next((shot.run for shot, _ in self.found if frame in shot.frames), None)

    def first_numbers(self, frame: int) -> dict[int, int]:
        """Of its shot's objects that aren't removed there: the number that each began with, and the one that it has."""
        edited = self._references.edited_at(frame)
        firsts = edited.objects_at(frame) if edited else self._found_at(frame).values()
        return {first: self.number(first, frame) for first in firsts}

    @property
    def shown_size(self) -> Size:
        """Masks are drawn and pointed at no finer than this."""
        size = self._store.clip.survey.crop.size
        return size.with_area(min(size.area, _LARGEST_AREA))

    def owners(self, frame: int, size: Size) -> Labels | None:
        """Each pixel's object as the user sees it, by the number that it began with. None if the shot has no masks.

        It covers the picture without its bars. An object that isn't followed there yet is left out.
        """
        shot = next((each for each in self._segmented if frame in each.frames), None)
        run, edited = shot and Run(self._store, shot.run), self._references.edited_at(frame)
        if not edited:
            found = run.composite(frame) if run and self.has_masks(frame) else None
            return None if found is None else resize_labels(found.labels(self._found_at(frame)), size)
        # Final masks are the finer, but never cover an edit that came after them.
        if run and (made := run.edits.get((frame, 0))) and made.facts == edited.key_at(frame):
            return resize_labels(run.composite(frame).labels(), size)
        composite = edited.composite(frame, size, lambda track, each: track.mask(each) or NOT_SEEN)
        return composite and composite.labels()

    def labels(self, frame: int, size: Size) -> Labels | None:
        """As `owners`, by the numbers that they have."""
        owners = self.owners(frame, size)
        return None if owners is None else renumbered(owners, self.first_numbers(frame))

    def unfollowed(self, frame: int) -> set[int]:
        """Those whose mask is still to be computed there, by the numbers that they began with."""
        edited = self._references.edited_at(frame)
        return {track.object for track in edited.tracks_at(frame) if not track.has_mask(frame)} if edited else set()

    def contours(self, frame: int, owners: Labels | None = None) -> dict[int, tuple[Polygon, ...] | None]:
        """In source pixels, by the number that each began with. One that isn't followed there yet has None."""
        if owners is None and (owners := self.owners(frame, self.shown_size)) is None:
            return {}
        found: dict[int, tuple[Polygon, ...] | None] = dict.fromkeys(self.first_numbers(frame), ())
        for first in numbers_in(owners):
            found[first] = polygons_of(owners == first, self._store.clip.survey.crop)
        return found | dict.fromkeys(self.unfollowed(frame))

    def owner_numbers(self, shot: SegmentedShot, frame: int) -> dict[int, int]:
        """The number of each object in these final masks."""
        if shot.outcome != Outcome.MARKED:
            return self._found_at(frame)
        return {owner: self.number(owner, frame) for owner in self._taken}

    @cached_property
    def frames_seen(self) -> dict[int, set[int]]:
        """By number. An object that isn't followed yet is seen only where it is marked."""
        seen: dict[int, set[int]] = defaultdict(set)
        for shot, numbers in self.found:
            for owner, own in Run(self._store, shot.run).presences(shot.frames).items():
                seen[numbers[owner]].update(own)
        for first, frame in (each for edited in self._references.edited for each in edited.sightings()):
            seen[self.number(first, frame)].add(frame)
        return {number: seen[number] for number in sorted(seen.keys() - {REMOVED})}

    def shots_with(self, number: int) -> list[range]:
        if number not in self.frames_seen:
            known = f"Its objects are {listed(list(self.frames_seen))}." if self.frames_seen else "Segment it first."
            raise ProjectError(f"{self._store.clip.source.name} has no object {number}. {known}")
        return [shot for shot in self._references.shots if not self.frames_seen[number].isdisjoint(shot)]

    def new_pins(self, frames: Iterable[int], numbers: Collection[int] = ()) -> dict[int, Marks]:
        """For all found objects in the shots that hold these frames or numbers, so that an edit changes no other."""
        pins: dict[int, Marks] = {}
        wanted, references = set(frames), self._references
        for shot, own in self.found:
            if wanted.isdisjoint(shot.frames) and set(numbers).isdisjoint(own.values()):
                continue
            objects, crop = RunObjects(Run(self._store, shot.run), shot.frames), self._store.clip.survey.crop
            for owner, seen in objects.presences.items():
                frame = max(seen, key=lambda each: seen[each].area * seen[each].sureness)
                box, logits = objects.mask(owner, frame)
                pin = Mark(object=own[owner], mask=polygons_of(logits > 0, box.shifted(*crop[:2]), tolerance=0))
                pins[frame] = with_mark(pins.get(frame, ()), pin)
                current = next(each for each in references.shots if frame in each)
                PinnedMasks(self._store, MarkedFrame(frame, pin), current, {}).adopt(shot.run, owner)
        return pins

    def _found_at(self, frame: int) -> dict[int, int]:
        return next((numbers for shot, numbers in self.found if frame in shot.frames), {})


def _on_show(references: References) -> list[SegmentedShot]:
    store = references.results.store
    found = {shot.frames: shot for shot in last_found(store) if not references.edited_at(shot.frames.start)}
    return [found.get(shot.frames, shot) for shot in shown(store)]
