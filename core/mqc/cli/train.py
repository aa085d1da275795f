"""`mqc train`. Its imports wait for the call, as torch takes seconds to load."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from mqc.cli.console import out, progress_bar
from mqc.errors import FootageError
from mqc.footage.discover import discover

app = typer.Typer(help="Train a saliency model on your own images and masks.", no_args_is_help=True)

Output = Annotated[Path, Option("--output", "-o", help="The .safetensors file to write.")]
Steps = Annotated[int, Option(min=1, help="Optimizer steps.")]
BatchSize = Annotated[int, Option(min=2)]
LearningRate = Annotated[float, Option(min=0, help="The peak rate of AdamW.")]
Seed = Annotated[int, Option(min=0)]
Init = Annotated[Path | None, Option(help="Fine-tune these weights instead of starting afresh.")]
Device = Annotated[str, Option(help="auto, cpu, cuda, cuda:N or mps.")]
MaskFolder = Annotated[Path | None, Option(help="The images' masks, if they lie elsewhere.")]
_IMAGES_HELP = "Still images with masks: images/ beside masks/, or name.jpg beside name.png."


@app.command()
def color(
    images: Annotated[Path, Argument(help=_IMAGES_HELP)],
    output: Output,
    masks: MaskFolder = None,
    steps: Steps = 5000,
    batch_size: BatchSize = 16,
    learning_rate: LearningRate = 3e-3,
    seed: Seed = 0,
    init: Init = None,
    device: Device = "auto",
) -> None:
    """Train the color model's decoder (Eq. 4). A stopped run goes on where it was."""
    from mqc.device import resolve_device
    from mqc.train.color import train_color
    from mqc.train.job import Job
    from mqc.train.loop import Schedule
    from mqc.train.pairs import find_pairs

    pairs = find_pairs(images, masks)
    schedule = Schedule(steps=steps, batch_size=batch_size, learning_rate=learning_rate, seed=seed)
    job = Job(output=output, schedule=schedule, device=resolve_device(device), initial_weights=init)
    with progress_bar() as report:
        train_color(pairs, job, report)
    out.print(f"Trained on {len(pairs)} images. Use it with: mqc run --color-weights {output}")


@app.command()
def motion(
    output: Output,
    videos: Annotated[Path | None, Option(help="Folders of frames with masks, such as DAVIS.")] = None,
    split: Annotated[str | None, Option(help="The videos' split, such as train.")] = None,
    held_out: Annotated[int, Option("--hold-out", min=0, help="Sequences to keep back for tuning.")] = 0,
    images: Annotated[Path | None, Option(help=f"{_IMAGES_HELP} They are set in motion.")] = None,
    masks: MaskFolder = None,
    samples: Annotated[int, Option(min=1, help="Flows to prepare; each takes 230 kB of disk.")] = 14000,
    steps: Steps = 10000,
    batch_size: BatchSize = 12,
    learning_rate: LearningRate = 4e-3,
    seed: Seed = 0,
    init: Init = None,
    device: Device = "auto",
) -> None:
    """Train the motion network (Eq. 2) on videos, still images or both. A stopped run goes on where it was."""
    from mqc.device import resolve_device
    from mqc.train.job import Job, hold_out
    from mqc.train.loop import Schedule
    from mqc.train.motion import train_motion
    from mqc.train.pairs import find_pairs

    if videos is None and images is None:
        raise FootageError("There is nothing to train on. Give --videos, --images or both.")
    sources, kept_back = hold_out(discover(videos, split=split) if videos else [], held_out)
    stills = find_pairs(images, masks) if images else []
    out.print(f"Training on {len(sources)} sequences and {len(stills)} images.")
    if kept_back:
        out.print(f"Held out: {', '.join(source.name for source in kept_back)}")
    schedule = Schedule(steps=steps, batch_size=batch_size, learning_rate=learning_rate, seed=seed)
    job = Job(output=output, schedule=schedule, device=resolve_device(device), initial_weights=init)
    with progress_bar() as report:
        train_motion(sources, stills, job, count=samples, report=report)
    out.print(f"Use it with: mqc run --motion-weights {output}")
