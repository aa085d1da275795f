"""The tables that describe an export."""

import csv
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

Cell = str | int | float | None
Row = Mapping[str, Cell]

MANIFEST_FILE = "manifest.csv"
MANIFEST_COLUMNS = (
    *("sequence", "frame", "source", "source_frame", "shot"),
    *("adjacent_score", "avg_sm", "low_quality", "offset", "score", "picked_by", "reference"),
    *("threshold", "score_reference"),
    *("unresolved", "excluded", "flow_picture", "motion_saliency", "color_saliency", "image", "mask", "flo"),
    *("split", "repaired", "outline", "marked_motion", "mask_origin"),
    *("quality", "mask_quality", "needs_review", "cause"),
)
CANDIDATES_FILE = "candidates.csv"
CANDIDATE_COLUMNS = (
    "sequence",
    "frame",
    "offset",
    "score",
    "picked",
    "flow_picture",
    "motion_saliency",
    "flo",
)


@contextmanager
def table(path: Path, columns: Sequence[str]) -> Iterator[Callable[[Row], None]]:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()

        def write(row: Row) -> None:
            writer.writerow({column: as_cell(value) for column, value in row.items()})

        try:
            yield write
        except BaseException:
            # Closing writes the buffered rows. On a full disk, that error would replace the cancel or the failure.
            with suppress(OSError):
                file.close()
            raise


def as_cell(value: Cell) -> Cell:
    if isinstance(value, float):
        return round(value, 6)
    # A spreadsheet would run such a name as a formula; the apostrophe marks it as text.
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"
    return value
