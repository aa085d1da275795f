"""Filing an old database's results in a cache, under the keys of the version that made them."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from mqc.cache.database import Cache
from mqc.cache.series import Series, Stored
from mqc.errors import FootageError, ModelError, ProjectError
from mqc.files import PARTIAL, move
from mqc.footage.clip import Clip
from mqc.footage.source import Source
from mqc.footage.survey import open_reader
from mqc.pick.records import Pick, PickedBy
from mqc.progress import finish, silent
from mqc.project.catalog import old_catalog
from mqc.project.edit_file import WHOLE_SEQUENCE
from mqc.project.edits import Change
from mqc.project.identity import scheme_model
from mqc.project.migration import old_keys
from mqc.project.migration.old_database import OldDatabase
from mqc.project.output import Variant
from mqc.project.paths import OLD_CATALOG, SequenceFiles, place_aside
from mqc.project.segment_plan import SegmentChoice, plan_shots
from mqc.project.segments import SegmentedShot, show
from mqc.project.sequence import OpenSequence
from mqc.project.surveys import save_survey
from mqc.reference.base import Reference
from mqc.reference.kinds import CHOICES
from mqc.segment.cues import ShotSummary
from mqc.stages import repairs
from mqc.stages.final import FinalMaps, edited_steps
from mqc.stages.maps import Maps
from mqc.stages.run import Run
from mqc.stages.scheme import ShotPlan

# A run's key doesn't tell its seed, so these are tried. The masks of another seed are still shown and exported.
_LIKELY_SEEDS = range(100)


def migrate_results(files: SequenceFiles, into: SequenceFiles, source: Source) -> None:
    """After the edits. The cache appears whole, and only then does the old file go, so a kill loses nothing."""
    partial, is_damaged = into.cache.with_name(into.cache.name + PARTIAL), False
    if not into.cache.exists():
        for path in (partial, Path(f"{partial}-journal")):
            path.unlink(missing_ok=True)
        with closing(OldDatabase(files)) as old, closing(Cache(partial, create=True)) as cache:
            if survey := old.survey():
                save_survey(cache, survey)
                catalog = old_catalog(files.folder)
                earlier = (entry.source for entry in catalog.entries if entry.number == files.number)
                source = next((each for each in earlier if each.path.exists()), source)
                with closing(open_reader(source, survey)) as reader:
                    _file_all(old, OpenSequence(into, Clip(source, reader, survey), cache, catalog))
            is_damaged = old.is_damaged
        move(partial, into.cache)
    if into == files:
        if is_damaged:
            move(files.old_database, place_aside(files.folder, files.old_database.name))
        files.old_database.unlink(missing_ok=True)
        (files.folder / "overview" / files.edits.name).unlink(missing_ok=True)
        if not any(files.old_database.parent.glob("*.sqlite")):
            (files.folder / OLD_CATALOG).unlink(missing_ok=True)
        for folder in (files.old_database.parent, files.folder / "overview"):
            with suppress(OSError):
                folder.rmdir()


def _file_all(old: OldDatabase, sequence: OpenSequence) -> None:
    for view in filter(None, (sequence, sequence.compared())):
        with view.results.store.cache.transaction():
            _Filing(old, view).analysis()
    filing = _Filing(old, sequence)
    applied = filing.located("auto_picks", "partner, reference", "analysis = ?", filing.key)
    picks = {
        frame: Pick(offset, PickedBy.AUTO, Reference(name))
        for (frame, offset), (name,) in applied
        if name in list(Reference)
    }
    sequence.apply(Change(auto_picks=picks))
    with suppress(FootageError):  # Masks or imported maps that are gone.
        filing.final_maps()


class _Filing:
    def __init__(self, old: OldDatabase, sequence: OpenSequence) -> None:
        self._old, self._sequence, self._results = old, sequence, sequence.results
        self.key, self._color_key = old_keys.analysis_keys(sequence.results)

    def located(
        self, table: str, columns: str, condition: str, *values: object
    ) -> Iterator[tuple[tuple[int, int], Any]]:
        """Rows with their places. The first of the `columns` gives the partner."""
        numbers = self._sequence.clip.numbers
        for number, partner, *rest in self._old.rows(table, f"frame, {columns}", condition, *values):
            if not all(_is_intact(each) for each in rest if isinstance(each, bytes)):
                self._old.is_damaged = True
            elif number in numbers and partner in numbers:
                yield (numbers.index(number), (partner - number) // numbers.step), rest

    def analysis(self) -> None:
        results, cache, key = self._results, self._results.store.cache, self.key
        for series, disposable in ((results.flows, 0), (results.flows.viewed, 1)):
            _copy(
                series, self.located("flows", "partner, peak, png", "analysis = ? AND disposable = ?", key, disposable)
            )
        _copy(results.motion, self.located("motion_maps", "partner, kind, png", "analysis = ?", key))
        for (seconds,) in self._old.rows("timings", "seconds", "analysis = ?", key):
            cache.set_note(results.timer, seconds)
        self._reference(results.color, "color", self._color_key)
        self._carry_boxes()
        for choice in CHOICES:
            references = self._sequence.with_edits(
                {**self._sequence.edits.stored, ("reference", *WHOLE_SEQUENCE): choice}
            ).references
            for track in references.tracks:
                keys = (
                    references.clip.numbers[track.start.frame],
                    old_keys.pictures_key(references.clip),
                    old_keys.track_key(track),
                )
                _copy(track, self.located("outlines", "?, sureness, png", "analysis = ? AND track = ?", *keys))
            with suppress(FootageError):  # Masks or imported maps that are gone.
                for maps in references.maps:
                    self._reference(maps, old_keys.reference_key(maps, references), key)

    def final_maps(self) -> None:
        """Each run goes under its plan's key if that can be told. A shown one is kept in any case."""
        sequence, store = self._sequence, self._results.store
        plans: dict[str, ShotPlan] = {}
        for view in (sequence.unaided(), sequence):
            review = view.review()
            for flows in (None, Variant.ADJACENT, Variant.PROPOSED):
                plans |= {old_keys.shot_key(plan, view.references): plan for plan in plan_shots(view, review, flows)}
        columns = "run, inputs, first, last, shown, outcome, seconds, color_seconds"
        for key, inputs, first, last, is_shown, *summary in list(
            self._old.rows("segment_runs", columns, "outcome NOT NULL")
        ):
            plan = plans.get(inputs)
            known = self._choice(key, inputs, plan) if plan else None
            if plan and plan.edited:
                known = SegmentChoice(), FinalMaps(plan, "", 0, refine=False)
            if not (known or is_shown):
                continue
            run = known[1] if known else Run(store, f"final:{key}")
            with store.cache.transaction():
                _copy(run, self.located("final_maps", "frame, NULL, png", "run = ?", key))
                _copy(run.labels, self.located("pseudo_labels", "frame, score, png", "run = ?", key))
                run.finish(ShotSummary(*summary))
            if known and plan and plan.edited:  # The old maps didn't tell the objects apart.
                with suppress(ProjectError):
                    finish(edited_steps(known[1], plan.edited, None), silent)
            frames = [frame for frame, number in enumerate(store.clip.numbers) if first <= number <= last]
            if is_shown and frames and (shot := SegmentedShot.of(run, inputs, range(frames[0], frames[-1] + 1))):
                show(store, [replace(shot, inputs=plan.inputs) if plan else shot])
                if known and plan and not plan.edited:
                    known[0].save(sequence.files)

    def _choice(self, key: str, inputs: str, plan: ShotPlan) -> tuple[SegmentChoice, FinalMaps] | None:
        with suppress(ModelError):  # The project's weights are gone.
            model = scheme_model(self._sequence.settings)
            for seed, refine in product(_LIKELY_SEEDS, (False, True)):
                if key == old_keys.run_key(inputs, model, seed if plan.training_frames else None, refined=refine):
                    return SegmentChoice(seed, refine), FinalMaps(plan, model, seed, refine=refine)
        return None

    def _carry_boxes(self) -> None:
        references = self._sequence.references
        keys = old_keys.box_keys(references) if references.chosen == Reference.MARKED else {}
        stored = {name for (name,) in self._old.rows("reference_maps", "reference", "analysis = ?", self.key)}
        if keys and stored >= set(keys.values()) and not any(self._old.rows("outlines", "1")):
            listing = [(Reference.BOX, key, shot.start, shot.stop) for shot, key in keys.items()]
            self._results.store.cache.set_note(references.carried_note, listing)

    def _reference(self, maps: Maps, name: str, owner: str) -> None:
        """Its maps, and all that was measured against them or repaired by them."""
        results, of_it = self._results, "analysis = ? AND reference = ?"
        _copy(maps, self.located("reference_maps", "frame, area, png", of_it, owner, name))
        scores = self.located("scores", "partner, score, overlap, kind, confidence", of_it, self.key, name)
        _copy(results.scores(maps), scores, lambda *facts: Stored(facts))
        columns, by_it = "partner, peak, flow_png, map_png", "analysis GLOB ? AND outline = ?"
        repaired = self.located("repairs", columns, by_it, f"{self.key}*", f"1:{name}")
        _copy(results.repairs(maps), repaired, lambda peak, flow, motion: repairs.joined(Stored(peak, flow), motion))


def _copy(
    series: Series, rows: Iterable[tuple[tuple[int, int], Any]], convert: Callable[..., Stored | None] = Stored
) -> None:
    for place, row in rows:
        if stored := convert(*row):
            series.put(place, stored)


def _is_intact(png: bytes) -> bool:
    """By the checksum that ends each chunk, which is far quicker than decoding."""
    rest = memoryview(png)[8:]
    while len(rest) >= 12 and rest[(end := 8 + int.from_bytes(rest[:4])) : end + 4] == zlib.crc32(rest[4:end]).to_bytes(
        4
    ):
        if bytes(rest[4:8]) == b"IEND":
            return True
        rest = rest[end + 4 :]
    return False
