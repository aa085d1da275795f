"""Time, peak memory and project size of `mqc run` with default settings, at 480p, as the clip grows."""

import tempfile
from pathlib import Path

import typer

from benchmarks.footage import measure_command, write_long_video
from mqc.geometry import Size


def main(cache: Path, short: int = 300, long: int = 3000) -> None:
    """CACHE keeps the generated video between runs."""
    video = write_long_video(cache / f"480p-{long}.mp4", Size(854, 480), long)
    for frames in (short, long):
        with tempfile.TemporaryDirectory() as folder:
            seconds, memory = measure_command(["run", video, "-o", folder, "--stop", frames])
            size = sum(path.stat().st_size for path in Path(folder).rglob("*.sqlite")) / frames / 1e6
        print(
            f"{frames} frames: {seconds / frames:.3f} s a frame, peak {memory:.2f} GB, {size:.2f} MB a frame",
            flush=True,
        )


if __name__ == "__main__":
    typer.run(main)
