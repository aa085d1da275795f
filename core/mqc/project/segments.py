"""What the LIMS scheme made of each shot. All of it can be computed again."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from mqc.errors import ProjectError
from mqc.progress import listed
from mqc.project.database import Database
from mqc.segment.cues import KeyFrame, Outcome

# Enough for an evaluation with several seeds.
_KEPT_RUNS = 36
_OVERLAPS = "first <= ? AND last >= ?"
_MOST_NAMED = 5
_EXPLANATIONS = {
    Outcome.NOTHING_SALIENT: ("nothing salient was found, so the masks are empty. If there is an object, mark it."),
    Outcome.STILL_SUBJECT: "nothing moves, so the masks show the subject that the color model sees.",
    Outcome.UNTUNED: "no frame has a flow to learn from, so the maps are the color model's, without fine-tuning.",
}


@dataclass(frozen=True, kw_only=True)
class SegmentedShot:
    run: str
    """A digest of `inputs`, the model and the seed."""
    inputs: str
    frames: range
    outcome: Outcome
    key_frames: Mapping[int, float]
    seconds: float
    color_seconds: float
    """What reading these frames and DINOv2 took, which is nearly all of the color model's time."""
    seed: int
    refined: bool
    """These two are what a person asked for, and are known once it is shown."""


def shortfalls(name: str, shots: Sequence[SegmentedShot]) -> Iterator[str]:
    """What to tell a person about the shots that weren't fine-tuned on."""
    for outcome, explanation in _EXPLANATIONS.items():
        if spans := [f"{shot.frames[0]} to {shot.frames[-1]}" for shot in shots if shot.outcome == outcome]:
            where = name if len(spans) == len(shots) else f"{name}, frames {listed(spans, _MOST_NAMED)}"
            yield f"{where}: {explanation}"


class Segments:
    """Maps and labels are PNG files at the source's size. Rows hold source frame numbers; callers use the clip's."""

    def __init__(self, database: Database, numbers: range) -> None:
        self._database, self._numbers = database, numbers

    def begin(self, run: str, inputs: str, frames: range) -> None:
        """Also forgets the oldest runs on these frames."""
        first, last = self._ends(frames)
        oldest = f"SELECT run FROM segment_runs WHERE {_OVERLAPS} AND NOT shown ORDER BY rowid DESC LIMIT -1 OFFSET ?"
        with self._database.transaction():
            self._database.delete_runs(oldest, last, first, _KEPT_RUNS)
            row = (run, inputs, first, last)
            columns = "run, inputs, first, last, shown"
            self._database.rows(f"INSERT OR IGNORE INTO segment_runs ({columns}) VALUES (?, ?, ?, ?, 0)", *row)

    def add_label(self, run: str, key: KeyFrame, png: bytes) -> None:
        row = (run, self._numbers[key.frame], key.score, png)
        self._database.rows("REPLACE INTO pseudo_labels VALUES (?, ?, ?, ?)", *row)

    def copy_labels(self, source: str, run: str) -> None:
        copy = "REPLACE INTO pseudo_labels SELECT ?, frame, score, png FROM pseudo_labels WHERE run = ?"
        self._database.rows(copy, run, source)

    def add_maps(self, run: str, pngs: Mapping[int, bytes]) -> None:
        rows = [(run, self._numbers[frame], png) for frame, png in pngs.items()]
        with self._database.transaction():
            self._database.each("REPLACE INTO final_maps VALUES (?, ?, ?)", rows)

    def finish(self, run: str, outcome: Outcome, *, seconds: float, color_seconds: float) -> None:
        update = "UPDATE segment_runs SET outcome = ?, seconds = ?, color_seconds = ? WHERE run = ?"
        self._database.rows(update, outcome, seconds, color_seconds, run)

    def show(self, run: str, *, seed: int, refined: bool) -> None:
        """Makes it the one that the window draws on its frames, and that is exported."""
        self._database.rows("UPDATE segment_runs SET seed = ?, refined = ? WHERE run = ?", seed, refined, run)
        first, last = self._ends(self.required(run).frames)
        self._database.rows(f"UPDATE segment_runs SET shown = (run = ?) WHERE {_OVERLAPS}", run, last, first)

    def required(self, run: str) -> SegmentedShot:
        if (shot := self.finished(run)) is None:
            raise ProjectError(f"{self._database.path} changed while its footage was being segmented. Try again.")
        return shot

    def finished(self, run: str) -> SegmentedShot | None:
        return next(iter(self._shots("run = ?", run)), None)

    def shown(self) -> list[SegmentedShot]:
        return self._shots("shown")

    def shown_map(self, frame: int) -> bytes | None:
        query = f"SELECT png FROM segment_runs JOIN final_maps USING (run) WHERE shown AND {_OVERLAPS} AND frame = ?"
        return self._first(query, *[self._numbers[frame]] * 3)

    def final_map(self, run: str, frame: int) -> bytes:
        png = self._first("SELECT png FROM final_maps WHERE run = ? AND frame = ?", run, self._numbers[frame])
        if png is None:
            raise ProjectError(f"{self._database.path} changed while its final masks were being read. Try again.")
        return png

    def label(self, run: str, frame: int) -> bytes | None:
        return self._first("SELECT png FROM pseudo_labels WHERE run = ? AND frame = ?", run, self._numbers[frame])

    def _shots(self, condition: str, *values: object) -> list[SegmentedShot]:
        numbers, shots = self._numbers, []
        columns = "run, inputs, first, last, outcome, seconds, color_seconds, seed, refined"
        query = f"SELECT {columns} FROM segment_runs WHERE outcome NOT NULL AND {condition} ORDER BY first"
        for row in self._database.rows(query, *values):
            run, inputs, first, last, outcome, seconds, color_seconds, seed, refined = row
            keys = self._database.rows("SELECT frame, score FROM pseudo_labels WHERE run = ? ORDER BY frame", run)
            if frames := range(bisect_left(numbers, first), bisect_right(numbers, last)):
                shots.append(
                    SegmentedShot(
                        run=run,
                        inputs=inputs,
                        frames=frames,
                        outcome=Outcome(outcome),
                        key_frames={numbers.index(number): score for number, score in keys if number in numbers},
                        seconds=seconds,
                        color_seconds=color_seconds,
                        seed=seed,
                        refined=bool(refined),
                    )
                )
        return shots

    def _first(self, query: str, *values: object) -> bytes | None:
        rows = self._database.rows(query, *values)
        return self._database.intact(rows[0][0]) if rows else None

    def _ends(self, frames: range) -> tuple[int, int]:
        return self._numbers[frames[0]], self._numbers[frames[-1]]
