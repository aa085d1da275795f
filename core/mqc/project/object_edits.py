"""Edits to whole objects, in the window and on the command line alike. Each gives a change, and saves nothing."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from mqc.errors import ProjectError
from mqc.imaging.geometry import Box
from mqc.marks.records import Mark, Point
from mqc.objects.numbering import NO_END, REMOVED, Numbering, Renumbering
from mqc.project.edits import Change
from mqc.project.marking import add_marks, check_number, check_places, marking, objects_as_reference
from mqc.project.objects import Objects
from mqc.project.pointing import is_near
from mqc.project.sequence import OpenSequence

_LEAST_SCENE = 0.05


class ObjectEdits:
    def __init__(self, sequence: OpenSequence) -> None:
        self._sequence, self._numbering = sequence, sequence.references.numbering
        self.objects = Objects(sequence.references)

    def rename(self, number: int, name: str) -> Change:
        return self._change([number], self._numbering.with_name(number, name.strip()))

    def remove(self, numbers: Collection[int]) -> Change:
        return self._renumbered(*(Renumbering(number, REMOVED) for number in numbers))

    def keep_only(self, number: int) -> Change:
        """In the shots where it is seen."""
        others = [
            Renumbering(other, REMOVED, *self._source_frames(shot.start, shot))
            for shot in self.objects.shots_with(number)
            for other, seen in self.objects.frames_seen.items()
            if other != number and not seen.isdisjoint(shot)
        ]
        return self._renumbered(*others)

    def merge(self, kept: int, others: Collection[int]) -> Change:
        self.objects.shots_with(kept)
        if kept in others or not others:
            raise ProjectError(f"Name other objects to merge into object {kept}.")
        return self._renumbered(*(Renumbering(other, kept) for other in others))

    def renumber(self, number: int, new: int) -> Change:
        """The `new` number may be one that another shot's object has, which says that the two are the same."""
        check_number(new)
        shots, others = self.objects.shots_with(number), self.objects.frames_seen.get(new, set())
        if any(not others.isdisjoint(shot) for shot in shots):
            raise ProjectError(f"Object {number}'s shot has an object {new}. If the two are one, merge them.")
        change = self._renumbered(Renumbering(number, new))
        name = self.objects.name(new) or self.objects.name(number)
        return replace(change, numbering=change.numbering and change.numbering.with_name(new, name))

    def end(self, number: int, frame: int) -> Change:
        """`frame` is the last of its shot on which it is seen."""
        return self._renumbered(Renumbering(number, REMOVED, *self._rest_of_shot(number, frame, frame + 1)))

    def split(self, number: int, frame: int) -> Change:
        """From this frame on, it is a new object."""
        new = self.objects.new_number
        check_number(new)
        return self._renumbered(Renumbering(number, new, *self._rest_of_shot(number, frame, frame)))

    def split_off(self, number: int, frame: int, box: Box | None, points: Sequence[Point]) -> Change:
        """The part that is pointed at becomes a new object."""
        sequence, objects = self._sequence, self.objects
        sequence.check_frame(frame)
        objects.shots_with(number)
        own = [each for first, each in objects.contours(frame).items() if objects.number(first, frame) == number]
        places = [Point(box.left + box.width // 2, box.top + box.height // 2)] if box else points
        if not any(contour and is_near(places[0], contour) for contour in own):
            raise ProjectError(f"That isn't a part of object {number} on frame {frame} of {sequence.name}.")
        return marking(sequence, {frame: add_marks(sequence, frame, objects.new_number, box=box, points=points)[1]})

    def _rest_of_shot(self, number: int, frame: int, first: int) -> tuple[int, int]:
        self._sequence.check_frame(frame)
        shot = next((shot for shot in self.objects.shots_with(number) if frame in shot), range(0))
        seen = self.objects.frames_seen[number].intersection(shot)
        if not seen or not min(seen) < first <= max(seen):
            where = f"frames {min(seen)} to {max(seen)}" if seen else "no frame"
            raise ProjectError(f"Frame {frame} doesn't divide object {number}, which is seen on {where} of that shot.")
        return self._source_frames(first, shot)

    def _source_frames(self, first: int, shot: range) -> tuple[int, int]:
        """To the shot's end. At the ends of the analyzed range, they take in what a wider range would add."""
        numbers = self._sequence.clip.numbers
        return numbers[first] if first else 0, numbers[shot.stop] if shot.stop < len(numbers) else NO_END

    def _renumbered(self, *changes: Renumbering) -> Change:
        numbering = self._numbering.with_changes(*changes)
        change = self._change([each.old for each in changes], numbering, [each.new for each in changes])
        # What is taken out of the masks leaves the motion maps too.
        removes = any(each.new == REMOVED for each in changes)
        return replace(change, reference=objects_as_reference(self._sequence)) if removes else change

    def _change(self, edited: Sequence[int], numbering: Numbering, others: Sequence[int] = ()) -> Change:
        for number in edited:
            self.objects.shots_with(number)
        return Change(pins=self.objects.new_pins((), [*edited, *others]), numbering=numbering)


def ignoring(sequence: OpenSequence, region: Box) -> Change:
    check_places(sequence, Mark(box=region))
    regions = (*sequence.results.store.ignored, region)
    if (scene := replace(sequence.results.store, ignored=regions).scene) is not None and scene.mean() < _LEAST_SCENE:
        raise ProjectError(f"That would leave next to nothing of {sequence.name}'s picture to look at.")
    return Change(ignored=regions)
