"""Writing evaluations as CSV, JSON and one self-contained HTML page."""

import base64
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

from jinja2 import Environment, StrictUndefined

from mqc.errors import ExportError
from mqc.evaluate.records import ADJACENT, ON_ADJACENT, ON_IMPROVED, Evaluation, Group, WorstFrame
from mqc.evaluate.statistics import gain_interval
from mqc.evaluate.tables import comparison, correlations, gains, tables_of
from mqc.export import manifest
from mqc.files import write_whole
from mqc.score.metrics import Metrics
from mqc_resources import REPORT_TEMPLATE

STEM = "evaluation"
_COLUMNS = (
    "project",
    "dataset",
    "trained_on",
    "sequence",
    "sequences",
    "frames",
    "maps",
    "s_measure",
    "max_f",
    "mae",
    "frames_a_second",
    "j",
    "f",
)
_WORST_SHOWN = 12
_MOST_DOTS = 3000


def write_report(evaluations: Sequence[Evaluation], folder: Path | str) -> Path:
    """Replaces an earlier report in `folder`, and returns the page."""
    page = Path(folder) / f"{STEM}.html"
    try:
        page.parent.mkdir(parents=True, exist_ok=True)
        with manifest.table(page.with_suffix(".csv"), _COLUMNS) as write:
            for row in (row for evaluation in evaluations for row in _rows(evaluation)):
                write(row)
        described = json.dumps({"projects": list(map(_described, evaluations))}, indent=1, default=str)
        write_whole(page.with_suffix(".json"), described.encode())
        write_whole(page, _page(evaluations).encode(errors="backslashreplace"))
    except OSError as error:
        raise ExportError(f"Can't write the report to {folder}: {error.strerror}. Choose another folder.") from error
    return page


def _figures(metrics: Metrics) -> dict[str, float]:
    return {"s_measure": metrics.s_measure, "max_f": metrics.max_f, "mae": metrics.mae, "j": metrics.j, "f": metrics.f}


def _rows(evaluation: Evaluation) -> Iterator[manifest.Row]:
    """A mean has no sequence name."""
    for group in evaluation.groups:
        shared = {"project": str(evaluation.folder), "dataset": group.dataset, "trained_on": int(group.trained_on)}
        parts = [(each.name, Group(group.dataset, group.trained_on, [each])) for each in group.sequences]
        for name, part in (*parts, ("", group)):
            counts = {"sequences": len(part.sequences), "frames": sum(len(each.frames) for each in part.sequences)}
            for row, metrics in part.sequences[0].marked.items() if name else ():
                yield {**shared, **counts, "sequence": name, "maps": row, **_figures(metrics)}  # type: ignore[dict-item]
            for row in part.rows:
                figures = {**_figures(part.mean(row)), "frames_a_second": part.frames_a_second(row)}
                yield {**shared, **counts, "sequence": name, "maps": row, **figures}  # type: ignore[dict-item]


def _described(evaluation: Evaluation) -> dict[str, object]:
    return {
        "folder": evaluation.folder,
        "settings": evaluation.settings and asdict(evaluation.settings),
        "groups": [_described_group(group) for group in evaluation.groups],
        "agreement_without_masks": [asdict(each) for each in evaluation.unmasked],
        "notes": evaluation.notes,
    }


def _described_group(group: Group) -> dict[str, object]:
    means: dict[str, dict[str, object]] = {row: {**_figures(group.mean(row))} for row in group.rows}
    described: dict[str, object] = {"dataset": group.dataset, "trained_on": group.trained_on, "means": means}
    if ADJACENT in means:
        for row, figures in means.items():
            figures |= {"gain": fmean(gains(group, row)), "gain_interval": gain_interval(gains(group, row))}
            if speed := group.frames_a_second(row):
                figures |= {"frames_a_second": speed, "s_measure_by_seed": group.by_seed(row)}
        if {ON_ADJACENT, ON_IMPROVED} <= means.keys():
            differences = gains(group, ON_IMPROVED, ON_ADJACENT)
            described["improved_over_adjacent"] = {"gain": fmean(differences), "interval": gain_interval(differences)}
        described["rank_correlation"] = dict(zip(("all_frames", "within_sequence"), correlations(group), strict=True))
        described["quality_estimate"] = {row: each._asdict() for row, each in group.verdict_figures().items()}
    described["sequences"] = [
        {"name": each.name, "seconds": each.seconds, "flow_bytes": each.flow_bytes, "empty_masks": each.empty_masks}
        | {"maps": {row: _figures(metrics) for row, metrics in {**each.metrics, **each.marked}.items()}}
        | {"objects": {row: [match._asdict() for match in matches] for row, matches in each.objects.items()}}
        | {"frames": list(each.frames), "adjacent_scores": each.scores, "s_measures": each.curves}
        for each in group.sequences
    ]
    return described


def _worst(evaluation: Evaluation) -> list[WorstFrame]:
    frames = (frame for each in evaluation.sequences for frame in each.worst)
    return sorted(frames, key=lambda frame: frame.s_measure)[:_WORST_SHOWN]


def _dots(group: Group) -> list[tuple[float, float]]:
    dots = [dot for each in group.sequences for dot in zip(each.scores, each.curves[ADJACENT], strict=True)]
    return dots[:: len(dots) // _MOST_DOTS + 1]


def _page(evaluations: Sequence[Evaluation]) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    return environment.from_string(REPORT_TEMPLATE.read_text("utf-8")).render(
        evaluations=evaluations,
        comparison=comparison(evaluations) if len(evaluations) > 1 else None,
        tables_of=tables_of,
        worst=_worst,
        dots=_dots,
        zip=zip,
    )
