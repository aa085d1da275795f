"""How true the causes are: on rendered clips, and on real footage where masks can tell."""

import tempfile
from collections import Counter
from pathlib import Path

import typer

from benchmarks.cause_clips import CLIPS, told_causes
from mqc.analysis.engine import Engine
from mqc.diagnosis.causes import Cause
from mqc.evaluate.protocol import against
from mqc.imaging.render import source_map
from mqc.project.project import Project
from mqc.view.snapshot import take_snapshot

app = typer.Typer(add_completion=False)
_WRONG = 0.7


@app.command()
def real(projects: list[Path]) -> None:
    """Of the frames whose reference is called doubtful, how many have a color map that is truly wrong."""
    engine, told, wrong = Engine(), Counter[Cause](), 0
    for folder in projects:
        with Project(folder, writable=True) as project:
            for name in project.names:
                with project.sequence(name) as sequence:
                    for _ in engine.analysis(sequence).cause_steps():
                        pass
                    clip = sequence.clip
                    for frame, diagnosis in take_snapshot(sequence).diagnoses.items():
                        told[diagnosis.cause] += 1
                        color = sequence.results.color.map(frame)
                        if diagnosis.cause == Cause.DOUBTFUL and color is not None:
                            wrong += against(source_map(color, clip.survey), clip.annotation(frame)).s_measure < _WRONG
    print(", ".join(f"{cause} {count}" for cause, count in told.most_common()))
    print(f"{wrong} of {told[Cause.DOUBTFUL]} doubtful references score under {_WRONG} against the masks.")


@app.command()
def rendered(first_seed: int = 10, clips: int = 4) -> None:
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
    app()
