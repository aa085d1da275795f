"""Time, peak memory and project size of `mqc run` and `mqc segment`, at 480p, as the clip grows."""

import tempfile
from pathlib import Path

import typer

from benchmarks.footage import measure_command, write_long_video
from mqc.imaging.geometry import Size


def main(cache: Path, short: int = 300, long: int = 3000) -> None:
    """CACHE keeps the generated video between runs."""
    video = write_long_video(cache / f"480p-{long}.mp4", Size(854, 480), long)
    for frames in (short, long):
        with tempfile.TemporaryDirectory() as scratch:
            project, final = Path(scratch) / "project", Path(scratch) / "final"
            for command in (["run", video, "-o", project, "--stop", frames], ["segment", project, "-o", final]):
                seconds, memory = measure_command(command)
                size = sum(path.stat().st_size for path in project.rglob("*.sqlite")) / frames / 1e6
                figures = f"{seconds / frames:.3f} s a frame, peak {memory:.2f} GB, {size:.2f} MB a frame"
                print(f"{command[0]}, {frames} frames: {figures}", flush=True)


if __name__ == "__main__":
    typer.run(main)
