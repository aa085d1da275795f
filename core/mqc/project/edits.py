"""What people decided. No automatic step changes or deletes it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from mqc.footage.clip import Clip
from mqc.imaging.geometry import Box, Size
from mqc.marks.records import Mark, Marks
from mqc.objects.locks import Lock
from mqc.objects.numbering import Numbering
from mqc.pick.records import FrameReview, Pick, PickedBy
from mqc.project.edit_file import WHOLE_SEQUENCE, EditKind, StoredEdits
from mqc.reference.base import Reference


@dataclass(frozen=True, kw_only=True)
class Change:
    """New values by frame, where None takes an edit back. Applying one returns the one that undoes it."""

    picks: Mapping[int, Pick | None] = field(default_factory=dict)
    auto_picks: Mapping[int, Pick | None] = field(default_factory=dict)
    excluded: Mapping[int, bool | None] = field(default_factory=dict)
    accepted: Mapping[int, float | None] = field(default_factory=dict)
    repair_off: Mapping[int, bool | None] = field(default_factory=dict)
    cuts: Mapping[int, bool | None] = field(default_factory=dict)
    """Whether a shot starts at the frame, whatever was detected."""
    thresholds: Mapping[int, float | None] = field(default_factory=dict)
    """In place of avgSM, for the shot that starts at the frame."""
    marks: Mapping[int, Marks | None] = field(default_factory=dict)
    pins: Mapping[int, Marks | None] = field(default_factory=dict)
    locks: Mapping[int, Lock | None] = field(default_factory=dict)
    numbering: Numbering | None = None
    ignored: Sequence[Box] | None = None
    """All the regions to pass over, in source pixels."""
    reference: Reference | None = None
    reviewed: bool | None = None
    """Whether a person is done with the sequence."""
    split: str | None = None
    """It outranks the one that the sequence was run with. An empty one doesn't."""

    @property
    def changes_what_is_flagged(self) -> bool:
        return bool(self.cuts or self.thresholds or self.reference or self.changes_objects)

    @property
    def changes_objects(self) -> bool:
        return bool(self.marks or self.pins or self.locks or self.numbering) or self.ignored is not None

    @property
    def frames(self) -> range | None:
        """Those whose review it may change, or None if it may change a whole shot's."""
        own = [*self.picks, *self.auto_picks, *self.excluded, *self.accepted, *self.repair_off]
        return range(min(own), max(own) + 1) if own and not self.changes_what_is_flagged else None


class Edits:
    """A sequence's edits at one moment. Each names its pictures, and applies only while the footage shows them."""

    def __init__(self, stored: StoredEdits, clip: Clip, analysis: str) -> None:
        """Applied proposals hold only for the `analysis` that made them."""
        self.stored, self._clip, self._analysis = stored, clip, analysis

    def picks(self) -> dict[int, Pick]:
        return self._picks(EditKind.PICK, PickedBy.USER)

    def auto_picks(self) -> dict[int, Pick]:
        return self._picks(EditKind.APPLIED, PickedBy.AUTO)

    def excluded(self) -> dict[int, bool]:
        return self._by_kind[EditKind.EXCLUDED]

    def accepted(self) -> dict[int, float]:
        return self._by_kind[EditKind.ACCEPTED]

    def repair_off(self) -> dict[int, bool]:
        return self._by_kind[EditKind.REPAIR_OFF]

    def cuts(self) -> dict[int, bool]:
        return self._by_kind[EditKind.CUT]

    def thresholds(self) -> dict[int, float]:
        return self._by_kind[EditKind.THRESHOLD]

    def marks(self) -> dict[int, Marks]:
        return self._marks(EditKind.MARKS)

    def pins(self) -> dict[int, Marks]:
        return self._marks(EditKind.PINS)

    def locks(self) -> dict[int, Lock]:
        return {frame: Lock.from_json(lock) for frame, lock in sorted(self._by_kind[EditKind.LOCK].items())}

    def numbering(self) -> Numbering:
        stored = self.stored.get((EditKind.NUMBERING, *WHOLE_SEQUENCE))
        return Numbering.from_json(stored) if stored else Numbering()

    def reference(self) -> Reference:
        return Reference(self.stored.get((EditKind.REFERENCE, *WHOLE_SEQUENCE), Reference.COLOR))

    def reviewed(self) -> bool:
        return bool(self.stored.get((EditKind.REVIEWED, *WHOLE_SEQUENCE)))

    def split(self) -> str | None:
        return self.stored.get((EditKind.SPLIT, *WHOLE_SEQUENCE)) or self._clip.source.split

    def within(self, frames: range) -> "Edits":
        """Without the picks and switches of other frames, of which a long clip may have thousands."""
        numbers = self._clip.numbers[frames.start : frames.stop]
        own = {key: value for key, value in self.stored.items() if key[1] in numbers}
        return Edits(own, self._clip, self._analysis)

    def changed(self, change: Change) -> tuple[StoredEdits, Change]:
        """What to store, and the change that undoes it."""
        values: dict[EditKind, Mapping[int, object]] = {
            EditKind.PICK: {frame: pick and self._stored(frame, pick) for frame, pick in change.picks.items()},
            EditKind.APPLIED: {
                frame: pick and self._stored(frame, pick) | {"analysis": self._analysis}
                for frame, pick in change.auto_picks.items()
            },
            EditKind.EXCLUDED: {frame: excluded or None for frame, excluded in change.excluded.items()},
            EditKind.REPAIR_OFF: {frame: off or None for frame, off in change.repair_off.items()},
            EditKind.ACCEPTED: change.accepted,
            EditKind.CUT: change.cuts,
            EditKind.THRESHOLD: change.thresholds,
            EditKind.MARKS: {frame: [*map(vars, marks or ())] or None for frame, marks in change.marks.items()},
            EditKind.PINS: {frame: [*map(vars, pins or ())] or None for frame, pins in change.pins.items()},
            EditKind.LOCK: {frame: lock and lock._asdict() for frame, lock in change.locks.items()},
        }
        new: dict[tuple[str, int, int], object]
        new = {(kind, *self._key(frame)): value for kind, own in values.items() for frame, value in own.items()}
        choices = {EditKind.REFERENCE: change.reference, EditKind.REVIEWED: change.reviewed}
        new |= {(kind, *WHOLE_SEQUENCE): value for kind, value in choices.items() if value is not None}
        size = self._clip.survey.size
        if change.split is not None:
            new[EditKind.SPLIT, *WHOLE_SEQUENCE] = change.split or None
        if change.numbering:
            new[EditKind.NUMBERING, *WHOLE_SEQUENCE] = change.numbering.to_json()
        if change.ignored is not None:
            new[EditKind.IGNORED, *WHOLE_SEQUENCE] = [
                np.divide(box, size * 2).tolist() for box in change.ignored
            ] or None
        frames = [frame for own in values.values() for frame in own]
        before = self.within(range(min(frames, default=0), max(frames, default=0) + 1))
        undo = Change(
            picks=_at(change.picks, before.picks()),
            auto_picks=_at(change.auto_picks, before.auto_picks()),
            excluded=_at(change.excluded, before.excluded()),
            accepted=_at(change.accepted, before.accepted()),
            repair_off=_at(change.repair_off, before.repair_off()),
            cuts=_at(change.cuts, before.cuts()),
            thresholds=_at(change.thresholds, before.thresholds()),
            marks=_at(change.marks, before.marks()),
            pins=_at(change.pins, before.pins()),
            locks=_at(change.locks, before.locks()),
            split=None if change.split is None else self.stored.get((EditKind.SPLIT, *WHOLE_SEQUENCE), ""),
            numbering=change.numbering and self.numbering(),
            ignored=None if change.ignored is None else ignored_regions(self.stored, size),
            reference=change.reference and self.reference(),
            reviewed=None if change.reviewed is None else self.reviewed(),
        )
        return {key: value for key, value in {**self.stored, **new}.items() if value is not None}, undo

    @cached_property
    def _by_kind(self) -> dict[str, dict[int, Any]]:
        numbers, survey = self._clip.numbers, self._clip.survey
        found: dict[str, dict[int, Any]] = defaultdict(dict)
        for (kind, number, checksum), value in self.stored.items():
            if number in numbers and survey.checksum(number) == checksum:
                found[kind][numbers.index(number)] = value
        return found

    def _marks(self, kind: EditKind) -> dict[int, Marks]:
        return {frame: tuple(map(Mark.from_json, marks)) for frame, marks in sorted(self._by_kind[kind].items())}

    def _picks(self, kind: EditKind, by: PickedBy) -> dict[int, Pick]:
        numbers, survey = self._clip.numbers, self._clip.survey
        return {
            frame: Pick(numbers.index(pick["partner"]) - frame, by, Reference(pick["reference"]))
            for frame, pick in self._by_kind[kind].items()
            if pick["partner"] in numbers
            and survey.checksum(pick["partner"]) == pick["checksum"]
            and pick.get("analysis", self._analysis) == self._analysis
        }

    def _stored(self, frame: int, pick: Pick) -> dict[str, object]:
        partner, checksum = self._key(frame + pick.offset)
        return {"partner": partner, "checksum": checksum, "reference": pick.reference}

    def _key(self, frame: int) -> tuple[int, int]:
        return self._clip.numbers[frame], self._clip.checksum(frame)


def ignored_regions(stored: StoredEdits, size: Size) -> tuple[Box, ...]:
    regions = stored.get((EditKind.IGNORED, *WHOLE_SEQUENCE), ())
    return tuple(Box(*np.rint(np.multiply(shares, size * 2)).astype(int).tolist()) for shares in regions)


def proposals_of(frames: Iterable[FrameReview]) -> Change:
    """Applies the proposals of the frames that are decided. A hand pick still outranks its frame's."""
    return Change(
        auto_picks={
            frame.frame: Pick(frame.proposal, PickedBy.AUTO, frame.reference) if frame.proposal else None
            for frame in frames
            if not frame.missing
        }
    )


def acceptance_of(frames: Sequence[FrameReview], chosen: int | None = None) -> Change:
    """Takes the frames off the review list. Each keeps the `chosen` flow, or else its hand pick or its proposal."""
    offsets = {each.frame: each.preferred_offset if chosen is None else chosen for each in frames}
    return Change(
        picks={
            each.frame: Pick(offset, PickedBy.USER, each.reference)
            for each in frames
            if (offset := offsets[each.frame]) and each.frame + offset in each.shot
        },
        accepted={
            each.frame: each.mask_quality.together if each.mask_quality else 1.0
            for each in frames
            if chosen is None and (each.mask_needs_review or (each.needs_review and not offsets[each.frame]))
        },
    )


def _at(frames: Mapping[int, object], current: Mapping[int, Any]) -> dict[int, Any]:
    return {frame: current.get(frame) for frame in frames}
