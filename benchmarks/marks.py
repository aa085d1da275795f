"""Marking an object: what one true box gains, how quick it is, and how much memory following takes."""

import resource
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import typer

from benchmarks.footage import gigabytes, write_long_video
from mqc import api
from mqc.analysis.engine import Engine
from mqc.demo.clip import demo_frames
from mqc.evaluate.records import MARKED_FINAL, MARKED_MOTION, REPAIRED
from mqc.footage.clip import Clip
from mqc.footage.discover import discover
from mqc.imaging.geometry import Box, Size, box_round, resize
from mqc.marks.records import Point
from mqc.project.marking import add_marks, marking
from mqc.project.project import Project
from mqc.stages.following import following_steps

app = typer.Typer(add_completion=False)
_SIZE = Size(854, 480)
_CLICKS = 5


def _true_boxes(clip: Clip) -> Iterator[Box]:
    numbers = clip.masks.annotation(clip.numbers[0], numbered=True).numbers if clip.masks else None
    if numbers is not None:
        yield from filter(None, (box_round(numbers == number) for number in np.unique(numbers[numbers > 0])))


@app.command()
def quality(sequences: list[Path]) -> None:
    """S-measure against the masks, unaided and from a true box round each object on the first frame."""
    models = api.load_models()
    options = api.EvaluationOptions(seeds=0, stored_only=True)
    for source in sequences:
        with tempfile.TemporaryDirectory() as scratch:
            project = api.run(source, Path(scratch) / "project", models=models).project
            final = api.segment(project, Path(scratch) / "final", models=models).folder / "saliency"
            before = api.evaluate(project, options).overall(REPAIRED), api.evaluate_maps(source, final).overall()
            with Project(project) as opened, opened.sequence(opened.names[0]) as sequence:
                boxes = list(_true_boxes(sequence.clip))
            # In a shot that has masks, a box would only correct one of its objects.
            project = api.run(source, Path(scratch) / "marked", api.Settings(n=0), models=models).project
            for number, (left, top, width, height) in enumerate(boxes, 1):
                api.mark(project, 0, box=(left, top, left + width, top + height), object=number)
            api.run(None, project, api.Settings(), models=models)
            api.segment(project, Path(scratch) / "marked final", models=models)
            after = api.evaluate(project, options).sequences[0].marked
        print(
            f"{source.name}: exported motion maps {before[0].s_measure:.3f} to {after[MARKED_MOTION].s_measure:.3f}, "
            f"final masks {before[1].s_measure:.3f} to {after[MARKED_FINAL].s_measure:.3f}",
            flush=True,
        )


@app.command()
def speed(cache: Path, frames: int = 40, device: str = "auto") -> None:
    """On 480p video, with the model loaded and saving included. CACHE keeps the video between runs."""
    video = write_long_video(cache / f"480p-{frames}.mp4", _SIZE, frames)
    box = box_round(resize(next(demo_frames())[1].astype(np.uint8), _SIZE) > 0) or Box(0, 0, *_SIZE)
    prompter = (engine := Engine(device)).prompter()
    with (
        tempfile.TemporaryDirectory() as scratch,
        Project.open_or_create(Path(scratch) / "project") as project,
        project.sequence(project.add(discover(video))[0]) as sequence,
    ):
        seconds = []
        for click in range(1 + _CLICKS):
            start = time.perf_counter()
            point = Point(box.left + box.width // 2 + click, box.top + box.height // 2)
            marks = add_marks(sequence, 0, 1, points=[point]) if click else add_marks(sequence, 0, 1, box=box)
            sequence.apply(marking(sequence, {0: marks[1]}))
            sequence.references.tracks[0].add_start(prompter)
            seconds.append(time.perf_counter() - start)
        print(f"First mask: {seconds[0]:.2f} s. Slowest further click: {1000 * max(seconds[1:]):.0f} ms.")

        def print_memory(frame: int) -> None:
            if frame % (frames // 5) == 0:
                peak = gigabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
                print(f"Peak memory by frame {frame}: {peak:.2f} GB", flush=True)

        start = time.perf_counter()
        for _ in following_steps(sequence.references.tracks, engine.tools(sequence), print_memory):
            pass
        print(f"Following: {(time.perf_counter() - start) / (frames - 1):.2f} s a frame.")


if __name__ == "__main__":
    app()
