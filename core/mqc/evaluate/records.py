"""What an evaluation holds. A row is one way of choosing each frame's map."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from mqc.errors import MqcError, ProjectError
from mqc.evaluate.verdicts import Verdict, VerdictFigures
from mqc.score.matching import ObjectMatch
from mqc.score.metrics import Metrics
from mqc.settings import Policy, Settings

ADJACENT, PICKED, BEST = "adjacent", "picked", "best possible pick"
HAND_PICKS, MAPS = "with hand picks", "given maps"
HELPED = "helped by"
RANDOM, COLOR_ALONE = "random candidate", "color saliency alone"
CLOSE_UPS = "color model with close-ups"
ON_ADJACENT, ON_IMPROVED = "LIMS scheme on adjacent flow", "LIMS scheme on improved flow"
REFINED = "LIMS scheme refined by SAM 2"
FINAL_ROWS = (CLOSE_UPS, ON_ADJACENT, ON_IMPROVED, REFINED)
MAX_SEEDS = 10
UNSCREENED = "picked without screening"
REPAIRED = "repaired"
SECOND_ROUND = "repaired against final masks"
MARKED_MOTION, MARKED_FINAL = "with marks, exported motion maps", "with marks, final masks"
JUDGED = {row: f"{row}, by the judge" for row in (ADJACENT, PICKED, REPAIRED, SECOND_ROUND)}
BY_PICTURE = {row: f"{row}, by the picture judge" for row in (ADJACENT, PICKED, REPAIRED, SECOND_ROUND)}
EXPORTED_FLOWS, FINAL_MASKS = "exported flows", "final masks"
SWEEP_REACHES = (0, 2, 4, 6, 8)


def sweep_row(policy: Policy, n: int) -> str:
    return f"{policy} policy, n = {n}"


def offset_row(offset: int) -> str:
    return f"always offset {offset:+d}"


@dataclass(frozen=True, kw_only=True)
class EvaluationOptions:
    sweep: bool = False
    """Adds the paper's Table 1."""
    maps: Path | None = None
    """A folder of predicted maps to score too."""
    judge: Path | None = None
    """Other motion weights, which rescore the adjacent, picked and repaired flows."""
    picture_judge: bool = True
    """The color model looks for the object in those flows' pictures, which are all that a trainer sees."""
    seeds: int = 1
    """The LIMS scheme's rows are the mean of this many runs. 0 leaves them out."""
    stored_only: bool = False
    """Runs none of the project's models, and leaves out the rows that would need one."""

    def __post_init__(self) -> None:
        if not 0 <= self.seeds <= MAX_SEEDS:
            raise MqcError(f"The number of seeds is {self.seeds}, and must be from 0 to {MAX_SEEDS}.")


@dataclass(frozen=True, kw_only=True)
class WorstFrame:
    sequence: str
    frame: int
    offset: int
    s_measure: float
    sheet: bytes
    """A JPEG of the frame with its mask's contour, the picked flow and its motion map."""


@dataclass(frozen=True, kw_only=True)
class SequenceResult:
    name: str
    dataset: str
    trained_on: bool = False
    frames: Sequence[int]
    """Those that were scored."""
    metrics: Mapping[str, Metrics]
    """By row. A row for help that this sequence didn't get is absent."""
    curves: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """The true S-M of each of `frames`, for the adjacent and the picked flow."""
    scores: Sequence[float] = ()
    """The adjacent flows' agreement with the color map, which is what the timeline shows."""
    worst: Sequence[WorstFrame] = ()
    seconds: float | None = None
    flow_bytes: int = 0
    by_seed: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """For the LIMS scheme's rows, each run's S-M."""
    row_seconds: Mapping[str, float] = field(default_factory=dict)
    """What a row's final maps took, for all `length` frames."""
    length: int = 0
    marked: Mapping[str, Metrics] = field(default_factory=dict)
    """By row, what a person's marks give. These rows are never pooled."""
    objects: Mapping[str, Sequence[ObjectMatch]] = field(default_factory=dict)
    """For the rows of final masks, each true object's J and F."""
    verdicts: Mapping[str, Sequence[Verdict]] = field(default_factory=dict)
    """On the exported flows and on the final masks, unaided."""

    @property
    def empty_masks(self) -> int:
        """Among the frames that were scored."""
        return round(next(iter(self.metrics.values())).empty * len(self.frames))

    def row(self, name: str) -> Metrics:
        return self.metrics.get(name) or self.metrics[PICKED]


@dataclass(frozen=True)
class Agreement:
    """All that can be said of a sequence without masks."""

    name: str
    frames: int
    adjacent: float
    picked: float


def is_helped(row: str) -> bool:
    return row == HAND_PICKS or row.startswith(HELPED)


@dataclass(frozen=True)
class Group:
    """Sequences that may be pooled: one data set's, and either all trained on or none."""

    dataset: str
    trained_on: bool
    sequences: Sequence[SequenceResult]

    @property
    def label(self) -> str:
        return f"{self.dataset}{', trained on' * self.trained_on}".removeprefix(", ")

    @property
    def rows(self) -> list[str]:
        """Those that every sequence has, and those for help that any had."""
        named = dict.fromkeys(row for sequence in self.sequences for row in sequence.metrics)
        return [row for row in named if is_helped(row) or all(row in each.metrics for each in self.sequences)]

    def mean(self, row: str) -> Metrics:
        """Over frames, then over sequences."""
        return Metrics.mean([sequence.row(row) for sequence in self.sequences])

    def verdict_figures(self) -> dict[str, VerdictFigures]:
        pooled = {
            row: [verdict for each in self.sequences for verdict in each.verdicts.get(row, ())]
            for row in (EXPORTED_FLOWS, FINAL_MASKS)
        }
        return {row: VerdictFigures.of(verdicts) for row, verdicts in pooled.items() if verdicts}

    def by_seed(self, row: str) -> list[float]:
        """Each run's mean S-M."""
        return [fmean(run) for run in zip(*(each.by_seed.get(row, ()) for each in self.sequences), strict=False)]

    def frames_a_second(self, row: str) -> float | None:
        seconds = [each.row_seconds.get(row, 0) for each in self.sequences]
        return sum(each.length for each in self.sequences) / sum(seconds) if all(seconds) else None


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    folder: Path
    settings: Settings | None = None
    sequences: list[SequenceResult] = field(default_factory=list)
    unmasked: list[Agreement] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was left out, and why."""

    @property
    def groups(self) -> list[Group]:
        keys = sorted({(each.trained_on, each.dataset) for each in self.sequences})
        return [
            Group(
                dataset,
                trained,
                [each for each in self.sequences if (each.trained_on, each.dataset) == (trained, dataset)],
            )
            for trained, dataset in keys
        ]

    def overall(self, row: str | None = None) -> Metrics:
        """Of the one data set's sequences that no model was trained on. `groups` has the others."""
        fair = [group for group in self.groups if not group.trained_on]
        if len(fair) != 1:
            raise ProjectError(f"{self.folder} has {len(fair)} data sets with masks that weren't trained on, not one.")
        return fair[0].mean(row or (PICKED if self.settings else MAPS))
