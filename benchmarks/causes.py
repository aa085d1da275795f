"""The confusion matrix of the causes, on rendered clips."""

import tempfile
from collections import Counter
from pathlib import Path

import typer

from benchmarks.cause_clips import CLIPS, told_causes
from mqc.analysis.engine import Engine
from mqc.diagnosis.causes import Cause


def main(first_seed: int = 10, clips: int = 4) -> None:
    """The rules' thresholds were set on seeds under 10."""
    engine, columns = Engine(), [*Cause, None]
    print("| True cause |", " | ".join(column or "not flagged" for column in columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    with tempfile.TemporaryDirectory() as folder:
        for cause in CLIPS:
            seeds = range(first_seed, first_seed + clips)
            counts = Counter(told for seed in seeds for told in told_causes(cause, seed, engine, Path(folder)))
            print(f"| {cause} |", " | ".join(str(counts[column] or "") for column in columns), "|", flush=True)


if __name__ == "__main__":
    typer.run(main)
