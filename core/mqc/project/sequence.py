"""One sequence of a project: its footage, results and edits together."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from copy import copy
from dataclasses import replace
from functools import cache, cached_property
from itertools import pairwise
from typing import Self

from mqc.arguments import whole_number
from mqc.diagnosis.symptoms import Symptoms
from mqc.errors import FootageError, ProjectError
from mqc.files import fingerprint
from mqc.footage.clip import Clip
from mqc.footage.survey import open_reader, take_survey
from mqc.imaging.arrays import Floats, Map
from mqc.imaging.geometry import Size, resize
from mqc.imaging.picture_files import encode_image
from mqc.marks.masks import UNSURE, own_motion
from mqc.marks.records import Marks
from mqc.marks.tracks import Track, plan_tracks
from mqc.models.hub import SAM2
from mqc.pick.policies import POLICIES
from mqc.pick.records import Candidate, FrameReview, Pick, PickedBy
from mqc.pick.review import Review, ReviewInputs, review
from mqc.progress import Report, listed
from mqc.project.catalog import Catalog, Entry, raise_format
from mqc.project.database import Database
from mqc.project.edits import Change, Edits
from mqc.project.identity import is_current
from mqc.project.keys import COLOR_KEY, analysis_keys, pictures_key, unaided_final_key
from mqc.project.outlines import Outlines
from mqc.project.paths import SequenceFiles
from mqc.project.results import PackedRepair, Results
from mqc.project.salvage import loss_notices
from mqc.project.segments import Segments
from mqc.project.stored_edits import StoredEdits
from mqc.reference.base import Reference, ReferenceGroup
from mqc.reference.kinds import REFERENCES
from mqc.reference.plan import key_of

_THUMBNAIL_AREA = 96 * 54


class OpenSequence:
    """It belongs to the thread that opened it; other threads open their own."""

    def __init__(
        self,
        files: SequenceFiles,
        entry: Entry,
        catalog: Catalog,
        *,
        writable: bool,
        report: Report,
        recoveries: Sequence[str],
        pinned: StoredEdits | None,
    ) -> None:
        """`recoveries` tell what was done to its files. `pinned` edits are used in place of the stored ones."""
        self._files, self._recoveries = files, recoveries
        self.name = entry.source.name
        self.settings = catalog.settings
        self.models = catalog.models
        with ExitStack() as stack:
            self._database = Database.current(files.database, writable=writable)
            stack.callback(self._database.close)
            self.clip = self._open_clip(entry, writable, report, stack)
            self.imports_flows = self.clip.imported_flows is not None
            self._resources = stack.pop_all()
        self._compared_models = catalog.compared_models
        self.results = self._results()
        self.segments = Segments(self._database, self.clip.numbers)
        self.outlines = Outlines(self._database, self.clip.numbers, pictures_key(self.clip))
        self.edits = Edits(self._database, self.clip, backup=files.edits_backup, pinned=pinned)
        self._freezes = self.clip.freezes()

    def compared(self) -> "OpenSequence | None":
        """The same footage and edits with the compared flow model's results. It lives only while this one is open."""
        if (settings := self.settings.compared()) is None:
            return None
        other = copy(self)
        other.settings, other.models, other.imports_flows = settings, self._compared_models, False
        other.results = other._results()
        return other

    @property
    def flow_name(self) -> str:
        return "imported" if self.imports_flows else self.settings.flow

    @cached_property
    def numbering(self) -> str:
        """Differs when a frame's number means another frame."""
        return fingerprint([], self.clip.numbers, self.clip.stems)

    @cached_property
    def thumbnail(self) -> bytes:
        """The first frame, as a small JPEG."""
        picture = self.clip.cropped_picture(0)
        return encode_image(resize(picture, Size.of(picture).with_area(_THUMBNAIL_AREA)), ".jpg")

    def check_frame(self, frame: int) -> None:
        if not 0 <= whole_number(frame, "The frame") < len(self.clip):
            raise ProjectError(f"{self.name} has no frame {frame}: its frames are 0 to {len(self.clip) - 1}.")

    def check_inputs(self) -> None:
        """Refuses masks and imported maps that don't fit the frames now, and not at export."""
        self.clip.check_masks()
        self.clip.check_flows()
        REFERENCES[Reference.IMPORTED].groups(self)

    def allow_caching(self) -> None:
        """Lets a reader add computed results. An older project is migrated for that."""
        if self._database.is_migrated_copy:
            raise_format(self._files.folder, locked=False)
        self._database.allow_caching()

    def shots(self) -> list[range]:
        detected = dict.fromkeys(self.clip.cuts() if self.settings.scene_cuts else (), True)
        starts = {frame for frame, is_cut in (detected | self.edits.cuts()).items() if is_cut}
        return [range(start, stop) for start, stop in pairwise(sorted({0, len(self.clip), *starts}))]

    def marks(self) -> dict[int, Marks]:
        return self.edits.marks()

    def tracks(self) -> list[Track]:
        """None while another reference than the marks is chosen."""
        marks = self.marks() if REFERENCES[self.edits.reference()].follows_marks else {}
        return plan_tracks(self.clip, self.shots(), marks, SAM2.digest()) if marks else []

    def outline(self, track: Track, frame: int) -> Floats | None:
        return self.outlines.logits(track, frame)

    def final_key(self, shot: range) -> str:
        return unaided_final_key(self.clip, shot, self.settings)

    def sureness(self) -> dict[int, float]:
        """By followed frame, that of its least sure outline."""
        least: dict[int, float] = {}
        for track in self.tracks():
            for frame, sureness in self.outlines.sureness(track).items():
                least[frame] = min(sureness, least.get(frame, 1))
        return least

    def unsure_frames(self) -> list[int]:
        return sorted(frame for frame, sureness in self.sureness().items() if sureness < UNSURE)

    def reference_groups(self) -> list[ReferenceGroup]:
        chosen = self.edits.reference()
        if chosen == Reference.MARKED and not self.outlines.any():
            boxed = REFERENCES[Reference.BOX].groups(self)
            if boxed and all(self.results.has_reference(group.key) for group in boxed):
                return boxed
        return REFERENCES[chosen].groups(self)

    def reference_key(self, frame: int) -> str:
        return key_of(frame, self.reference_groups())

    def reference_map(self, frame: int) -> Map | None:
        """Of the reference that the frame is scored against."""
        return self.results.reference_map(frame, self.reference_key(frame))

    def exported_motion(self, frame: FrameReview, motion_map: Map) -> Map:
        """Where objects are marked, only theirs."""
        marked = self.reference_map(frame.frame) if REFERENCES[frame.reference].selects_motion else None
        return motion_map if marked is None else own_motion(motion_map, marked)

    def outline_key(self, frame: FrameReview, groups: Sequence[ReferenceGroup] | None = None) -> str:
        """Of the reference that outlines the frame's object for repair. Pass `groups` when asking for many frames."""
        if frame.outline == Reference.COLOR:
            return COLOR_KEY
        return key_of(frame.frame, self.reference_groups() if groups is None else groups)

    def stored_repair(self, frame: FrameReview, offset: int) -> PackedRepair | None:
        return self.results.repair(frame.frame, offset, self.outline_key(frame)) if frame.can_repair(offset) else None

    def lacking_repairs(self, frames: Iterable[FrameReview], *, in_use: bool = False) -> list[FrameReview]:
        """Those whose preferred flow, or else the one `in_use`, is to be repaired and isn't yet."""
        groups, stored = self.reference_groups(), cache(self.results.repaired_flows)
        return [
            frame
            for frame in frames
            if frame.repairs(offset := frame.pick.offset if in_use else frame.preferred_offset)
            and (frame.frame, offset) not in stored(self.outline_key(frame, groups))
        ]

    def review_inputs(self, *, unaided: bool = False) -> ReviewInputs:
        """`unaided` leaves out all picks, and people's references and thresholds."""
        with self._database.transaction(write=False):
            candidates, areas = self.results.candidates(), self.results.reference_areas()
            plain = ReviewInputs(
                shots=self.shots(),
                freezes=self._freezes,
                candidates=candidates,
                reference_areas=areas,
                screening=self.settings.screening,
                stored_repairs=self._stored_repairs([]),
                repairs=self.settings.repairs,
            )
            if unaided:
                return plain
            candidates, areas, references = dict(candidates), dict(areas), {}
            groups = self.reference_groups()
            for group in groups:
                own_candidates, own_areas = self.results.candidates(group.key), self.results.reference_areas(group.key)
                for frame in group.frames:
                    candidates[frame], areas[frame] = own_candidates.get(frame, {}), own_areas.get(frame, 0)
                    references[frame] = group.kind
            return replace(
                plain,
                candidates=candidates,
                reference_areas=areas,
                references=references,
                repair_off=frozenset(self.edits.repair_off()),
                unaided=plain,
                stored_repairs=self._stored_repairs(groups),
                thresholds=self.edits.thresholds(),
                picks=self.results.auto_picks() | self.edits.picks(),
                excluded=frozenset(self.edits.excluded()),
            )

    def review(self, *, unaided: bool = False) -> Review:
        return review(self.review_inputs(unaided=unaided), self.settings.n, POLICIES[self.settings.policy])

    def with_new_scores(self, frame: FrameReview) -> FrameReview:
        """For a decided frame that has had more candidates scored. They change no decision, and a review is slow."""

        def scored(key: str) -> dict[int, Candidate]:
            return self.results.candidates(key, only=frame.frame).get(frame.frame, {})

        frame = replace(frame, candidates=scored(self.reference_key(frame.frame)))
        if frame.outline is None:
            return frame
        guards, trusted = POLICIES[self.settings.policy].guards, REFERENCES[frame.outline].by_person
        return replace(
            frame, unrepairable=guards.unrepairable(scored(self.outline_key(frame)).values(), trusted=trusted)
        )

    def finished_review(self, *, unaided: bool = False) -> Review:
        """For export and evaluation. A hand pick may still lack its flow, which export computes."""
        current = self.review(unaided=unaided)
        for frame in current.frames:
            by_hand = {frame.pick.offset} if frame.by_hand and frame.replaced else set()
            if set(frame.missing) - by_hand:
                raise ProjectError(f"The analysis of {self.name} isn't finished. Run it again to finish it.")
        return current

    def symptoms(self) -> dict[tuple[int, int], Symptoms]:
        """By frame and offset, as measured on each frame's own reference."""
        groups = self.reference_groups()
        aided = {frame for group in groups for frame in group.frames}
        found = {pair: seen for pair, seen in self.results.symptoms(COLOR_KEY).items() if pair[0] not in aided}
        for group in groups:
            found |= self.results.symptoms(group.key)
        return found

    def apply(self, change: Change) -> Change:
        """Saves a change at once, and returns the change that undoes it."""
        with self._database.transaction():
            applied = self.results.auto_picks() if change.auto_picks else {}
            self.results.set_auto_picks(change.auto_picks)
            for frame, pick in (*change.picks.items(), *change.auto_picks.items()):
                if pick:
                    self.results.keep_flow(frame, pick.offset)
            undo = self.edits.apply(change)
        return replace(undo, auto_picks={frame: applied.get(frame) for frame in change.auto_picks})

    def pick(self, frame: int, offset: int | None) -> None:
        """Saves a person's pick. None hands the frame back to the policy."""
        current = self._frame(frame)
        if offset is not None and (whole_number(offset, "The offset") == 0 or frame + offset not in current.shot):
            raise ProjectError(f"Frame {frame} of {self.name} has no candidate {offset:+d} within its shot.")
        self.apply(Change(picks={frame: None if offset is None else Pick(offset, PickedBy.USER, current.reference)}))

    def exclude(self, frame: int, excluded: bool = True) -> None:
        self.apply(Change(excluded={self._frame(frame).frame: bool(excluded)}))

    def set_repair(self, frames: int | Iterable[int], on: bool) -> None:
        """Turns repair off on a frame or several, or on again."""
        numbers = list(frames) if isinstance(frames, Iterable) else [frames]
        for frame in numbers:
            self.check_frame(frame)
        self.apply(Change(repair_off=dict.fromkeys(numbers, not on)))

    def apply_proposals(self) -> None:
        self.apply(proposals_of(self.review().frames))

    def dormant_edits(self, current: Review) -> str | None:
        """What to tell a person whose edits are stored but have no effect."""
        active = sum(frame.by_hand + frame.excluded + frame.repair_off for frame in current.frames)
        active += len(self.edits.cuts()) + len(self.marks())
        active += len(self.edits.thresholds().keys() & {shot.start for shot in current.shots})
        if dormant := self.edits.count() - active:
            return (
                f"{self.name}: {dormant} of your edits don't apply, as their frames have changed or lie outside "
                "the range, stride or shot. They are kept, and apply again when their frames are back."
            )
        return None

    def notices(self, current: Review) -> list[str]:
        found = [*self._recoveries, *loss_notices(self._files), self.clip.survey.problem, self.dormant_edits(current)]
        if self.marks() and not (reference := REFERENCES[self.edits.reference()]).follows_marks:
            found.append(f"{self.name}: your marks don't count while the reference is {reference.label}.")
        with suppress(FootageError):  # Masks that don't fit are refused where they are used.
            if self.clip.masks and (partial := self.clip.masks.partial):
                found.append(
                    f"{self.name}: the masks of source frames {listed(partial)} hold only the object that is new, so "
                    "they aren't used."
                )
        return [notice for notice in found if notice]

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _stored_repairs(self, groups: Sequence[ReferenceGroup]) -> set[tuple[int, int]] | None:
        if is_current(self.models):
            return None
        outlining = [group for group in groups if REFERENCES[group.kind].outlines_repair]
        keys = {COLOR_KEY, *(group.key for group in outlining)}
        return {pair for key in keys for pair in self.results.repaired_flows(key) if key_of(pair[0], outlining) == key}

    def _results(self) -> Results:
        keys = analysis_keys(self.clip, self.settings.working_size, self.models, imports=self.imports_flows)
        return Results(self._database, self.clip.numbers, keys)

    def _frame(self, frame: int) -> FrameReview:
        self.check_frame(frame)
        return self.review().frames[frame]

    def _open_clip(self, entry: Entry, writable: bool, report: Report, stack: ExitStack) -> Clip:
        stored = survey = self._database.survey()
        reader = open_reader(entry.source, stored)
        stack.callback(reader.close)
        if survey is None or survey.stamp != reader.stamp() or survey.selection != entry.selection:
            survey = take_survey(entry.source, reader, entry.selection, report)
            if writable:
                self._database.save_survey(survey)
            elif stored is None or stored.selection != survey.selection:
                # A command that failed may have surveyed another range.
                if not self._database.was_computed_from(survey):
                    raise ProjectError(f"{self.name} hasn't been analyzed yet.")
            elif stored.checksums != survey.checksums:
                raise ProjectError(f"{entry.source.path} has changed since it was analyzed. Run it again.")
        return Clip(entry.source, reader, survey)


def proposals_of(frames: Iterable[FrameReview]) -> Change:
    """Applies the proposals of the frames that are decided. A hand pick still outranks its frame's."""
    return Change(
        auto_picks={
            frame.frame: Pick(frame.proposal, PickedBy.AUTO, frame.reference) if frame.proposal else None
            for frame in frames
            if not frame.missing
        }
    )
