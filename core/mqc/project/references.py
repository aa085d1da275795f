"""A sequence's shots, marked objects and reference maps, as its edits stand."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise, product

from mqc.keys import digest
from mqc.marks.records import Marks
from mqc.models.hub import SAM2
from mqc.objects.locks import Lock
from mqc.pick.records import FrameReview
from mqc.project.edits import Edits
from mqc.project.results import Results
from mqc.reference.base import Reference, ReferenceGroup
from mqc.reference.kinds import REFERENCES
from mqc.reference.mask import mask_group
from mqc.stages.edited import EditedShot
from mqc.stages.estimates import Estimates
from mqc.stages.following import TrackMasks
from mqc.stages.maps import Maps, ReferenceMaps


class References:
    def __init__(self, results: Results, edits: Edits) -> None:
        self.results, self.edits, self.clip = results, edits, results.clip
        self.marks: Mapping[int, Marks] = edits.marks()
        self.pins: Mapping[int, Marks] = edits.pins()
        self.locks: Mapping[int, Lock] = edits.locks()
        self.numbering = edits.numbering()
        self.chosen = edits.reference()
        detected = dict.fromkeys(self.clip.cuts() if results.settings.scene_cuts else (), True)
        starts = {frame for frame, is_cut in (detected | edits.cuts()).items() if is_cut}
        self.shots: Sequence[range] = [range(*ends) for ends in pairwise(sorted({0, len(self.clip), *starts}))]
        self._shot_starts = [shot.start for shot in self.shots]
        self._estimates: dict[tuple[range, Maps, bool], Estimates] = {}

    @cached_property
    def edited(self) -> list[EditedShot]:
        """Marks count while the reference follows them. Locks and edits to found objects always do."""
        frames = {*self.pins, *self.locks, *(self.marks if REFERENCES[self.chosen].follows_marks else ())}
        shots = (shot for shot in self.shots if any(frame in shot for frame in frames))
        edited = (EditedShot(self.results.store, shot, self) for shot in shots)
        return [each for each in edited if each.tracks or each.locks]

    @cached_property
    def tracks(self) -> list[TrackMasks]:
        """Those that are followed from marks."""
        return [track for each in self.edited for track in each.marked]

    def edited_at(self, frame: int) -> EditedShot | None:
        return next((each for each in self.edited if frame in each.shot), None)

    @cached_property
    def maps(self) -> list[ReferenceMaps]:
        """Of the chosen reference. The frames that they leave out have color saliency."""
        carried = self.results.is_archived and self.results.store.cache.note(self.carried_note)
        if not carried:
            return self.maps_of(REFERENCES[self.chosen].groups(self))
        return self.maps_of(
            ReferenceGroup(kind=Reference(kind), made_from=key, frames=range(first, stop), map_of=lambda *_: None)
            for kind, key, first, stop in carried
        )

    @property
    def carried_note(self) -> str:
        """Where a migration lists maps that no reference of today makes. They hold until the marks or shots change."""
        return f"maps of {digest(self.results.flows.key, self.chosen, self.marks, self.shots, self.clip.numbers)}"

    @cached_property
    def true_masks(self) -> list[ReferenceMaps]:
        return self.maps_of(mask_group(self.clip))

    def maps_of(self, groups: Iterable[ReferenceGroup]) -> list[ReferenceMaps]:
        return [ReferenceMaps(self.results.store, self.results.size, group) for group in groups]

    def final_key(self, shot: range) -> object:
        """Of all that a shot's unaided final maps depend on. Unlike their own key, it needs no review."""
        settings = self.results.settings
        picking = settings.n, settings.policy, settings.screening
        return self.results.flows.key, self.clip.contents(shot[0], shot[-1]), picking, SAM2.digest()

    def aided(self, frame: int) -> ReferenceMaps | None:
        return self._by_frame.get(frame)

    def of(self, frame: int) -> Maps:
        """What the frame is scored against."""
        return self._by_frame.get(frame) or self.results.color

    def outline_of(self, frame: FrameReview) -> Maps:
        """What guides the frame's repair."""
        return self.results.color if frame.outline == Reference.COLOR else self.of(frame.frame)

    def estimates(self, frame: int, *, repaired: bool) -> Estimates:
        """The stage that holds those of the frame's flows."""
        shot, reference = self.shots[bisect(self._shot_starts, frame) - 1], self.of(frame)
        if (key := (shot, reference, repaired)) not in self._estimates:
            outline = reference if REFERENCES[reference.kind].outlines_repair else self.results.color
            repairs = self.results.repairs(outline) if repaired else None
            self._estimates[key] = Estimates(self.results.flows, repairs, reference, shot)
        return self._estimates[key]

    def estimating(self, frames: range) -> Iterator[tuple[Estimates, list[int]]]:
        """The stages that hold these frames' estimates, each with its frames."""
        for shot in self.shots[bisect(self._shot_starts, frames[0]) - 1 : bisect(self._shot_starts, frames[-1])]:
            by_reference: dict[Maps, list[int]] = {}
            for frame in range(max(shot.start, frames.start), min(shot.stop, frames.stop)):
                by_reference.setdefault(self.of(frame), []).append(frame)
            for own, repaired in product(by_reference.values(), (False, True)):
                yield self.estimates(own[0], repaired=repaired), own

    def lost_frames(self) -> frozenset[int]:
        return frozenset(frame for each in self.edited for frame in each.lost_frames())

    @cached_property
    def _by_frame(self) -> dict[int, ReferenceMaps]:
        found: dict[int, ReferenceMaps] = {}
        for maps in self.maps:
            found |= dict.fromkeys(maps.group.frames, maps)
        return found
