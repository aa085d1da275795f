"""An evaluation as tables of text, the same for the terminal, the window and the report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from mqc.cost import duration_text
from mqc.evaluate.records import (
    ADJACENT,
    BEST,
    BY_PICTURE,
    COLOR_ALONE,
    FINAL_ROWS,
    JUDGED,
    MAPS,
    ON_ADJACENT,
    ON_IMPROVED,
    PICKED,
    REFINED,
    REPAIRED,
    SECOND_ROUND,
    SWEEP_REACHES,
    Evaluation,
    Group,
    is_helped,
    sweep_row,
)
from mqc.evaluate.statistics import gain_interval, rank_correlation
from mqc.evaluate.verdicts import BAD_J, BAD_S_MEASURE, HARM, VerdictFigures
from mqc.score.metrics import Metrics
from mqc.settings import Policy

NO_MASKS = (
    "These have no true masks, so only their agreement with color saliency can be reported. That is the very thing "
    "that picking maximizes: a gain here doesn't show that the flows are better. True masks are added with "
    "`mqc run --masks`, or File ▸ Load True Masks."
)
_REPAIRED_ROWS = [name for row in (REPAIRED, SECOND_ROUND) for name in (row, BY_PICTURE[row], JUDGED[row])]
_FIGURES = ("S-M", "maxF", "MAE", "J", "F")


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int
    """How many columns hold names. The rest hold figures."""
    note: str = ""
    totals: Sequence[int] = field(default_factory=list)
    """The rows to emphasize."""


def tables_of(evaluation: Evaluation) -> list[Table]:
    tables = []
    if evaluation.sequences:
        tables.append(_quality(evaluation))
    if evaluation.sequences and evaluation.settings:
        tables += [
            _repair(evaluation),
            _controls(evaluation),
            _ranking(evaluation),
            _verdicts(evaluation),
            _sweep(evaluation),
            _final(evaluation),
            _marked(evaluation),
            _objects(evaluation),
        ]
    if evaluation.unmasked:
        rows = [
            [each.name, str(each.frames), f"{each.adjacent:.4f}", f"{each.picked:.4f}"] for each in evaluation.unmasked
        ]
        tables.append(
            Table("Agreement with color saliency", ("sequence", "frames", ADJACENT, PICKED), rows, 1, NO_MASKS)
        )
    return [table for table in tables if table.rows]


def comparison(evaluations: Sequence[Evaluation]) -> Table:
    """The paper's Tables 2 to 4."""
    rows: list[list[str]] = []
    names = [each.folder.name for each in evaluations]
    members: dict[str, set[frozenset[str]]] = {}
    for evaluation in evaluations:
        name = evaluation.folder.name if len(set(names)) == len(names) else str(evaluation.folder)
        settings = evaluation.settings
        setup = f"{settings.flow}, {settings.policy}, n = {settings.n}" if settings else ""
        for group in evaluation.groups:
            members.setdefault(group.label, set()).add(frozenset(each.name for each in group.sequences))
            times = [each.seconds for each in group.sequences]
            time = "unknown" if None in times else duration_text(sum(filter(None, times)))
            storage = f"{sum(each.flow_bytes for each in group.sequences) / 1e6:.1f} MB"
            rows.append(
                [group.label, name, setup, str(len(group.sequences)), *_figures(group.mean(PICKED)), time, storage]
            )
    note = (
        "Time is what the analysis took with the project's present models, over all its runs, without what it reused. "
        "Storage is that of the adjacent and picked flows."
    )
    if any(len(sets) > 1 for sets in members.values()):
        note += " These projects hold different sequences of one data set, so their rows can't be compared."
    columns = ("data", "project", "set-up", "sequences", *_FIGURES, "time", "storage")
    return Table("Projects compared", columns, sorted(rows, key=lambda row: row[0]), 3, note)


def gains(group: Group, row: str, base: str | None = None) -> list[float]:
    """Each sequence's S-M over its adjacent flows', as the same model draws them; for final maps, its color maps'."""
    judged = (rows[ADJACENT] for rows in (JUDGED, BY_PICTURE) if row in rows.values())
    base = base or next(judged, COLOR_ALONE if row in FINAL_ROWS else ADJACENT)
    return [each.row(row).s_measure - each.row(base).s_measure for each in group.sequences]


def correlations(group: Group) -> tuple[float | None, float | None]:
    """Over all frames, and the mean within a sequence."""
    pairs = [(each.scores, each.curves[ADJACENT]) for each in group.sequences]
    pooled = rank_correlation(*([value for pair in pairs for value in pair[side]] for side in (0, 1)))
    within = [value for pair in pairs if (value := rank_correlation(*pair)) is not None]
    return pooled, fmean(within) if within else None


def main_rows(rows: Sequence[str]) -> list[str]:
    return [
        *(row for row in (ADJACENT, PICKED, BEST) if row in rows),
        *(row for row in rows if is_helped(row) or row == MAPS),
    ]


def _figures(metrics: Metrics) -> list[str]:
    return [f"{value:.4f}" for value in (metrics.s_measure, metrics.max_f, metrics.mae, metrics.j, metrics.f)]


def _gain(each: Sequence[float]) -> list[str]:
    interval = gain_interval(each)
    return [f"{fmean(each):+.4f}", f"{interval[0]:+.4f} to {interval[1]:+.4f}" if interval else "", f"{min(each):+.4f}"]


def _pooled(group: Group) -> str:
    return f"mean of {len(group.sequences)}" + (f" ({group.label})" if group.label else "")


def _labelled(label: str, rows: Sequence[Sequence[str]]) -> Iterator[list[str]]:
    return (["" if position else label, *row] for position, row in enumerate(rows))


def _quality(evaluation: Evaluation) -> Table:
    rows: list[list[str]] = []
    totals: list[int] = []
    for group in evaluation.groups:
        for each in group.sequences:
            label = each.name + " (trained on)" * each.trained_on
            rows += _labelled(label, [[row, *_figures(each.row(row))] for row in main_rows(list(each.metrics))])
    for group in evaluation.groups:
        means = [[row, *_figures(group.mean(row))] for row in main_rows(group.rows)]
        totals += range(len(rows), len(rows) + len(means))
        rows += _labelled(_pooled(group), means)
    note = "Picked is the policy's own choice against color saliency. The best possible pick looks at the true masks."
    title = "Motion-saliency quality" if evaluation.settings else "Saliency quality"
    notes = [note] * bool(evaluation.settings) + _empty_masks(evaluation)
    return Table(title, ("sequence", "maps", *_FIGURES), rows, 2, " ".join(notes), totals)


def _empty_masks(evaluation: Evaluation) -> list[str]:
    """Why even perfect maps would get a low maxF, if they would."""
    limits = [
        f"{1 - each.empty_masks / len(each.frames):.3f} on {each.name} ({each.empty_masks} of {len(each.frames)} empty)"
        for each in evaluation.sequences
        if each.empty_masks
    ]
    if not limits:
        return []
    return [
        "As in the DAVSOD toolbox, a frame whose true mask is empty has an F-measure of 0, whatever its map. "
        f"So maxF can't exceed {', '.join(limits)}."
    ]


def _repair(evaluation: Evaluation) -> Table:
    rows: list[list[str]] = []
    totals: list[int] = []
    for group in evaluation.groups:
        if not (present := [row for row in _REPAIRED_ROWS if row in group.rows]):
            continue
        for position, each in enumerate(group.sequences if len(group.sequences) > 1 else ()):
            lines = [[row, *_figures(each.row(row)), f"{gains(group, row)[position]:+.4f}", "", ""] for row in present]
            rows += _labelled(each.name, lines)
        totals += range(len(rows), len(rows) + len(present))
        rows += _labelled(
            _pooled(group), [[row, *_figures(group.mean(row)), *_gain(gains(group, row))] for row in present]
        )
    note = (
        "The policy's own picks, repaired. They have seen color saliency, so they can't be compared with the paper's. "
        "Gain is in S-M, over the adjacent flow as the same model sees it. The picture judge is the color model, "
        "run on the flow's picture."
    )
    return Table("Repair", ("data", "maps", *_FIGURES, "gain", "interval", "worst"), rows, 2, note, totals)


def _controls(evaluation: Evaluation) -> Table:
    rows: list[list[str]] = []
    n = evaluation.settings.n if evaluation.settings else 0
    swept = {sweep_row(policy, reach) for policy in Policy for reach in SWEEP_REACHES if reach != n}
    for group in evaluation.groups:
        lines = []
        for row in dict.fromkeys([*main_rows(group.rows), *group.rows]):
            if row not in swept and row not in (*FINAL_ROWS, *_REPAIRED_ROWS):
                each = gains(group, row)
                lines.append([row, *_figures(group.mean(row)), *(_gain(each) if any(each) else [""] * 3)])
        rows += _labelled(_pooled(group), lines)
    note = (
        "Gain is in S-M, over the adjacent flow. Its 95% interval is a paired bootstrap over sequences, and worst is "
        "the least gain of any sequence."
    )
    return Table("Gains and controls", ("data", "maps", *_FIGURES, "gain", "interval", "worst"), rows, 2, note)


def _final(evaluation: Evaluation) -> Table:
    rows: list[list[str]] = []
    totals: list[int] = []
    for group in evaluation.groups:
        if not (present := [row for row in FINAL_ROWS if row in group.rows]):
            continue
        for each in group.sequences if len(group.sequences) > 1 else ():
            rows += _labelled(
                each.name, [[row, *_figures(each.row(row)), *[""] * 5] for row in (COLOR_ALONE, *present)]
            )
        lines = [
            [row, *_figures(group.mean(row)), *(_gain(gains(group, row)) if row in present else [""] * 3)]
            for row in (COLOR_ALONE, *present)
        ]
        for line in lines:
            by_seed, speed = group.by_seed(line[0]), group.frames_a_second(line[0])
            line += [
                f"{min(by_seed):.4f} to {max(by_seed):.4f}" if len(by_seed) > 1 else "",
                f"{speed:.1f}" if speed else "",
            ]
        if {ON_ADJACENT, ON_IMPROVED} <= set(present):
            difference = _gain(gains(group, ON_IMPROVED, ON_ADJACENT))
            lines.append(["improved over adjacent", *[""] * len(_FIGURES), *difference, "", ""])
        totals += range(len(rows), len(rows) + len(lines))
        rows += _labelled(_pooled(group), lines)
    note = (
        "The paper's Tables 5 to 7, by our LIMS scheme and not by LIMS. Gain is in S-M, over color saliency alone. "
        "Frames a second count fine-tuning and prediction, and not the analysis."
    )
    columns = ("data", "maps", *_FIGURES, "gain", "interval", "worst", "S-M by seed", "frames a second")
    return Table("Final masks", columns, rows, 2, note, totals)


def _marked(evaluation: Evaluation) -> Table:
    rows = [
        line
        for each in evaluation.sequences
        for line in _labelled(each.name, [[row, *_figures(metrics)] for row, metrics in each.marked.items()])
    ]
    note = "A person pointed at these objects, so the figures can't be compared with unaided ones. Marked shots only."
    return Table("With marks", ("sequence", "maps", *_FIGURES), rows, 2, note)


def _objects(evaluation: Evaluation) -> Table:
    rows: list[list[str]] = []
    totals: list[int] = []
    for group in evaluation.groups:
        for each in group.sequences:
            lines = [
                [row, str(true), str(found or "none"), f"{j:.4f}", f"{f:.4f}"]
                for row, matches in each.objects.items()
                for true, found, j, f in matches
            ]
            rows += _labelled(each.name, lines)
        if unaided := [match[2:] for each in group.sequences for match in each.objects.get(REFINED, ())]:
            totals.append(len(rows))
            means = (f"{fmean(each):.4f}" for each in zip(*unaided, strict=True))
            rows.append([_pooled(group), REFINED, f"all {len(unaided)}", "", *means])
    note = (
        "Each true object is paired with one of ours, as in DAVIS 2017's unsupervised task. "
        "A true mask that doesn't tell its objects apart counts as one object."
    )
    return Table("Objects", ("sequence", "maps", "true object", "ours", "J", "F"), rows, 4, note, totals)


def _ranking(evaluation: Evaluation) -> Table:
    rows = [
        [_pooled(group), *("none" if value is None else f"{value:.2f}" for value in correlations(group))]
        for group in evaluation.groups
    ]
    note = (
        "Spearman's correlation of the adjacent flows' scores against color saliency with their S-M against true masks."
    )
    return Table("How well the score ranks frames", ("data", "over all frames", "within a sequence"), rows, 1, note)


def _verdicts(evaluation: Evaluation) -> Table:
    def cells(figures: VerdictFigures) -> list[str]:
        forms = ("d", "d", "d", ".2f", ".3f", ".0%", ".0%", ".1%")
        return ["" if value is None else format(value, form) for value, form in zip(figures, forms, strict=True)]

    rows = [
        line
        for group in evaluation.groups
        for line in _labelled(_pooled(group), [[row, *cells(each)] for row, each in group.verdict_figures().items()])
    ]
    note = (
        f"Unaided, over all frames. A flow is bad under a true S-M of {BAD_S_MEASURE}, and a mask under a true J of "
        f"{BAD_J}. Made worse are the flows that score over {HARM} less than the adjacent one."
    )
    columns: tuple[str, ...] = ("data", "estimate of", "frames", "bad", "listed", "rank correlation", "mean error")
    columns += ("listed that are bad", "bad that are listed", "made worse")
    return Table("How good the quality estimate is", columns, rows, 2, note)


def _sweep(evaluation: Evaluation) -> Table:
    rows: list[list[str]] = []
    for group in evaluation.groups:
        lines: list[list[str]] = []
        for policy in Policy:
            names = [sweep_row(policy, n) for n in SWEEP_REACHES]
            if set(names) <= set(group.rows):
                by_figure = zip(_FIGURES, *(_figures(group.mean(name)) for name in names), strict=True)
                lines += _labelled(policy, list(by_figure))
        rows += _labelled(_pooled(group), lines)
    return Table("Reach", ("data", "policy", "", *(f"n = {n}" for n in SWEEP_REACHES)), rows, 3, "The paper's Table 1.")
