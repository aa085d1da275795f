"""Cold seeks and memory on ten minutes of 1080p with long keyframe gaps and a variable rate."""

import resource
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import typer

from benchmarks.footage import gigabytes, write_long_video
from mqc.footage.source import Selection, Source
from mqc.footage.survey import open_reader, take_survey
from mqc.imaging.geometry import Size
from mqc.progress import silent


def main(cache: Path, frames: int = 18_000, keyframe_gap: int = 250) -> None:
    """CACHE keeps the generated video between runs. Making it takes memory too, so run this twice."""
    path = write_long_video(
        cache / f"1080p-{frames}-{keyframe_gap}.mp4", Size(1920, 1080), frames, keyframe_gap=keyframe_gap
    )
    source, start = Source(name="long", path=path), time.perf_counter()
    with closing(open_reader(source)) as reader:
        survey = take_survey(source, reader, Selection(), silent)
    seconds, megabytes = time.perf_counter() - start, path.stat().st_size / 1e6
    print(f"First reading: {len(survey.numbers)} frames, {megabytes:.0f} MB, {seconds:.0f} s")
    random = np.random.default_rng(0)
    last_of_gaps = random.integers(1, frames // keyframe_gap, 10) * keyframe_gap - 1
    for name, targets in (("random", random.integers(frames, size=40)), ("just before a keyframe", last_of_gaps)):
        times = []
        for target in targets.tolist():
            start = time.perf_counter()
            with closing(open_reader(source, survey)) as reader:
                reader.read(target)
            times.append(1000 * (time.perf_counter() - start))
        print(f"Cold seek, {name}: median {np.median(times):.0f} ms, slowest {max(times):.0f} ms")
    print(f"Peak memory: {gigabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss):.2f} GB")


if __name__ == "__main__":
    typer.run(main)
