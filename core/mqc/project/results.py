"""Computed data: maps, scores, flows and applied proposals. All of it can be computed again."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from mqc.diagnosis.symptoms import Symptoms
from mqc.imaging.arrays import Flow, Map
from mqc.imaging.picture_files import decode_image, encode_image
from mqc.pick.records import Candidate, FlowKind, Pick, PickedBy
from mqc.project.codec import pack_flow, unpack_flow
from mqc.project.database import Database
from mqc.project.keys import COLOR_KEY, AnalysisKeys, repair_key
from mqc.reference.base import Reference

CACHED_FLOWS = 128
_PAIR = "analysis = ? AND frame = ? AND partner = ?"
_KINDS = {kind.value: kind for kind in FlowKind}


@dataclass(frozen=True)
class ReferenceResult:
    frame: int
    saliency: Map
    area: float
    """The share of the picture that the object covers."""


@dataclass(frozen=True)
class FlowResult:
    frame: int
    candidate: Candidate
    flow: Flow
    motion_map: Map


@dataclass(frozen=True)
class PackedFlow:
    frame: int
    candidate: Candidate
    motion_map: bytes
    flow: tuple[float, bytes] | None


@dataclass(frozen=True)
class Repair:
    frame: int
    offset: int
    outline: str
    """The key of the reference that outlined the object."""
    flow: Flow
    motion_map: Map


@dataclass(frozen=True)
class PackedRepair:
    frame: int
    offset: int
    outline: str
    peak: float
    flow_png: bytes
    map_png: bytes

    @classmethod
    def of(cls, repair: Repair) -> "PackedRepair":
        """Any thread may pack, and unpack."""
        map_png = encode_image(repair.motion_map, ".png")
        return cls(repair.frame, repair.offset, repair.outline, *pack_flow(repair.flow), map_png)

    def flow(self) -> Flow:
        return unpack_flow(self.peak, self.flow_png)

    def motion_map(self) -> Map:
        return decode_image(self.map_png)


def pack(result: FlowResult, *, with_flow: bool) -> PackedFlow:
    """The slow part of saving, which any thread may do."""
    flow = pack_flow(result.flow) if with_flow else None
    return PackedFlow(result.frame, result.candidate, encode_image(result.motion_map, ".png"), flow)


class Results:
    """One analysis of one sequence.

    Rows hold source frame numbers, so they outlive a change of range or stride. Callers use the clip's.
    A `key` names a reference: `color`, or another kind with a digest of what it was made from.
    """

    def __init__(self, database: Database, numbers: range, keys: AnalysisKeys) -> None:
        self._database = database
        self.analysis, self._color_analysis = keys
        self._numbers = numbers

    def add_step(
        self,
        *,
        colors: Iterable[ReferenceResult] = (),
        flows: Iterable[PackedFlow] = (),
        repairs: Iterable[PackedRepair] = (),
        seconds: float = 0,
    ) -> None:
        """What a step of the analysis computed, together or not at all."""
        with self._database.transaction():
            for color in colors:
                self.add_reference(COLOR_KEY, color)
            for flow in flows:
                self._add_flow(flow, disposable=False)
            for each in repairs:
                row = (repair_key(each.outline), each.peak, each.flow_png, each.map_png)
                self._database.insert("repairs", [(*self._repaired_pair(each.frame, each.offset, each.outline), *row)])
            if seconds:
                added = "ON CONFLICT (analysis) DO UPDATE SET seconds = seconds + excluded.seconds"
                self._database.rows(f"INSERT INTO timings VALUES (?, ?) {added}", self.analysis, seconds)

    def add_viewed(self, flows: Iterable[PackedFlow], *, keep: Collection[int]) -> None:
        """Flows to look at. Only the latest stay, apart from those whose offsets are to `keep`."""
        with self._database.transaction():
            for flow in flows:
                self._add_flow(flow, disposable=flow.candidate.offset not in keep)
            oldest = "SELECT rowid FROM flows WHERE disposable = 1 ORDER BY rowid DESC LIMIT -1 OFFSET ?"
            self._database.rows(f"DELETE FROM flows WHERE rowid IN ({oldest})", CACHED_FLOWS)

    def add_scores(self, key: str, scores: Iterable[tuple[int, Candidate]]) -> None:
        """Each with its frame."""
        with self._database.transaction():
            for frame, candidate in scores:
                self._add_score(frame, key, candidate)

    def add_reference(self, key: str, result: ReferenceResult) -> None:
        row = (key, self._numbers[result.frame], result.area, encode_image(result.saliency, ".png"))
        self._database.rows("REPLACE INTO reference_maps VALUES (?, ?, ?, ?, ?)", self._owner(key), *row)

    def reference_map(self, frame: int, key: str = COLOR_KEY) -> Map | None:
        query = "SELECT png FROM reference_maps WHERE analysis = ? AND reference = ? AND frame = ?"
        rows = self._database.rows(query, self._owner(key), key, self._numbers[frame])
        return decode_image(self._database.intact(rows[0][0])) if rows else None

    def has_reference(self, key: str) -> bool:
        query = "SELECT 1 FROM reference_maps WHERE analysis = ? AND reference = ? LIMIT 1"
        return bool(self._database.rows(query, self._owner(key), key))

    def reference_areas(self, key: str = COLOR_KEY) -> dict[int, float]:
        query = "SELECT frame, area FROM reference_maps WHERE analysis = ? AND reference = ?"
        rows = self._database.rows(query, self._owner(key), key)
        return {self._numbers.index(number): area for number, area in rows if number in self._numbers}

    def motion_map(self, frame: int, offset: int) -> Map | None:
        rows = self._database.rows(f"SELECT png FROM motion_maps WHERE {_PAIR}", *self._pair(frame, offset))
        return decode_image(self._database.intact(rows[0][0])) if rows else None

    def unscored(self, frame: int, key: str) -> list[tuple[int, FlowKind, Map]]:
        """The frame's motion maps that have no score against a reference yet, with their offsets."""
        scored = "SELECT partner FROM scores WHERE analysis = ? AND reference = ? AND frame = ?"
        query = "SELECT frame, partner, kind, png FROM motion_maps WHERE analysis = ? AND frame = ?"
        number = self._numbers[frame]
        rows = self._located(f"{query} AND partner NOT IN ({scored})", number, self.analysis, key, number)
        return [(offset, _KINDS[kind], decode_image(self._database.intact(png))) for _, offset, (kind, png) in rows]

    def candidates(self, key: str = COLOR_KEY, *, only: int | None = None) -> dict[int, dict[int, Candidate]]:
        """By frame and offset: of all frames, or `only` one."""
        query = (
            "SELECT frame, partner, score, overlap, kind, confidence FROM scores WHERE analysis = ? AND reference = ?"
        )
        found: dict[int, dict[int, Candidate]] = {}
        rows = (
            self._located(query, key)
            if only is None
            else self._located(f"{query} AND frame = ?", key, self._numbers[only])
        )
        for frame, offset, (score, overlap, kind, confidence) in rows:
            found.setdefault(frame, {})[offset] = Candidate(offset, score, overlap, _KINDS[kind], confidence)
        return found

    def add_symptoms(self, frame: int, offset: int, key: str, symptoms: Symptoms) -> None:
        analysis, *pair = self._pair(frame, offset)
        row = (analysis, key, *pair, json.dumps(asdict(symptoms)))
        self._database.rows("REPLACE INTO symptoms VALUES (?, ?, ?, ?, ?)", *row)

    def symptoms(self, key: str) -> dict[tuple[int, int], Symptoms]:
        rows = self._located("SELECT frame, partner, json FROM symptoms WHERE analysis = ? AND reference = ?", key)
        stored = {(frame, offset): json.loads(text) for frame, offset, (text,) in rows}
        return {pair: Symptoms(**each) for pair, each in stored.items() if len(each) == len(fields(Symptoms))}

    def keep_flow(self, frame: int, offset: int) -> None:
        """Takes a flow out of the disposable cache, if it is there."""
        self._database.rows(f"UPDATE flows SET disposable = 0 WHERE {_PAIR} AND disposable", *self._pair(frame, offset))

    def flow(self, frame: int, offset: int) -> Flow | None:
        """Raw displacement, on the estimator's grid over the picture without its bars."""
        packed = self.packed_flow(frame, offset)
        return unpack_flow(*packed) if packed else None

    def packed_flow(self, frame: int, offset: int) -> tuple[float, bytes] | None:
        rows = self._database.rows(f"SELECT peak, png FROM flows WHERE {_PAIR}", *self._pair(frame, offset))
        return (rows[0][0], self._database.intact(rows[0][1])) if rows else None

    def stored_flows(self) -> dict[tuple[int, int], int]:
        """Their sizes in bytes, by frame and offset."""
        rows = self._located("SELECT frame, partner, length(png) FROM flows WHERE analysis = ?")
        return {(frame, offset): size for frame, offset, (size,) in rows}

    def has_flow(self, frame: int, offset: int) -> bool:
        return bool(self._database.rows(f"SELECT 1 FROM flows WHERE {_PAIR}", *self._pair(frame, offset)))

    def repair(self, frame: int, offset: int, outline: str) -> PackedRepair | None:
        query = "SELECT peak, flow_png, map_png FROM repairs WHERE analysis IN (?, ?) AND frame = ? AND partner = ?"
        values = (self.analysis, *self._repaired_pair(frame, offset, outline), repair_key(outline))
        for peak, flow, motion_map in self._database.rows(f"{query} AND outline = ?", *values):
            return PackedRepair(frame, offset, outline, peak, *map(self._database.intact, (flow, motion_map)))
        return None

    def repaired_flows(self, outline: str) -> set[tuple[int, int]]:
        """The frames and offsets that have a repair by this outline."""
        query = "SELECT frame, partner FROM repairs WHERE analysis IN (?1, ?1 || ?2) AND outline = ?3"
        rows = self._located(query, _repair_suffix(outline), repair_key(outline))
        return {(frame, offset) for frame, offset, _ in rows}

    def adjacent_peaks(self) -> list[float]:
        """Each adjacent flow's largest magnitude."""
        query = "SELECT frame, partner, peak FROM flows WHERE analysis = ? AND partner = frame + ?"
        return [peak for _, _, (peak,) in self._located(query, self._numbers.step)]

    def analyzed_frames(self) -> set[int]:
        """Those that have a score against the color map."""
        query = "SELECT DISTINCT frame FROM scores WHERE analysis = ? AND reference = ?"
        rows = self._database.rows(query, self.analysis, COLOR_KEY)
        return {self._numbers.index(number) for (number,) in rows if number in self._numbers}

    def seconds(self) -> float | None:
        """What the analysis has taken with these models, over all runs."""
        rows = self._database.rows("SELECT seconds FROM timings WHERE analysis = ?", self.analysis)
        return rows[0][0] if rows else None

    def auto_picks(self) -> dict[int, Pick]:
        rows = self._located("SELECT frame, partner, reference FROM auto_picks WHERE analysis = ?")
        return {frame: Pick(offset, PickedBy.AUTO, Reference(reference)) for frame, offset, (reference,) in rows}

    def set_auto_picks(self, picks: Mapping[int, Pick | None]) -> None:
        cleared = [(self.analysis, self._numbers[frame]) for frame in picks]
        self._database.each("DELETE FROM auto_picks WHERE analysis = ? AND frame = ?", cleared)
        rows = [(*self._pair(frame, pick.offset), pick.reference) for frame, pick in picks.items() if pick]
        self._database.each("INSERT INTO auto_picks VALUES (?, ?, ?, ?)", rows)

    def _add_flow(self, result: PackedFlow, *, disposable: bool) -> None:
        """Its score must be against the color map. A `disposable` flow is kept only for a while."""
        row = (result.candidate.kind, result.motion_map)
        pair = self._pair(result.frame, result.candidate.offset)
        self._database.rows("INSERT OR IGNORE INTO motion_maps VALUES (?, ?, ?, ?, ?)", *pair, *row)
        self._add_score(result.frame, COLOR_KEY, result.candidate)
        if result.flow:
            self._database.rows("REPLACE INTO flows VALUES (?, ?, ?, ?, ?, ?)", *pair, disposable, *result.flow)

    def _add_score(self, frame: int, key: str, candidate: Candidate) -> None:
        """A score that a person may have seen stays, even if another batch or device would round it otherwise."""
        analysis, *pair = self._pair(frame, candidate.offset)
        row = (analysis, key, *pair, candidate.score, candidate.overlap, candidate.kind, candidate.confidence)
        self._database.rows("INSERT OR IGNORE INTO scores VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *row)

    def _owner(self, key: str) -> str:
        return self._color_analysis if key == COLOR_KEY else self.analysis

    def _pair(self, frame: int, offset: int) -> tuple[str, int, int]:
        return self.analysis, self._numbers[frame], self._numbers[frame + offset]

    def _repaired_pair(self, frame: int, offset: int, outline: str) -> tuple[str, int, int]:
        analysis, number, partner = self._pair(frame, offset)
        return analysis + _repair_suffix(outline), number, partner

    def _located(self, query: str, *values: object) -> Iterator[tuple[int, int, list[Any]]]:
        """Rows that start with two source frames, as (frame, offset, the rest), if both are selected."""
        numbers = self._numbers
        for number, partner, *rest in self._database.rows(query, self.analysis, *values):
            if number in numbers and partner in numbers:
                yield numbers.index(number), (partner - number) // numbers.step, rest


def _repair_suffix(outline: str) -> str:
    """A flow keeps its latest repair by each kind of outline, so that an evaluation's unaided one replaces none."""
    return "" if outline == COLOR_KEY else f":{outline.partition(':')[0]}"
