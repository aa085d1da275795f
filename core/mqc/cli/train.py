"""`mqc train`. Its imports wait for the call, as torch takes seconds to load."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated, NamedTuple

from typer import Argument, Option

from mqc.cli.console import out, progress_bar
from mqc.cli.options import Device
from mqc.errors import FootageError, ModelError
from mqc.footage.discover import discover
from mqc.settings import AUTO, CPD_RESNET, CPD_VGG, DINO, DIS, UNET, Role, Settings

CPD_MODELS = (CPD_VGG, CPD_RESNET)
_SAMPLES_A_WORKER = 200


class Trained(StrEnum):
    COLOR = "color"
    MOTION = "motion"


class _Defaults(NamedTuple):
    steps: int
    batch_size: int
    samples: int
    window: int
    learning_rate: float


_DEFAULTS = {
    Trained.COLOR: _Defaults(5000, 8, 8000, 2000, 2e-3),
    Trained.MOTION: _Defaults(10000, 16, 14000, 8000, 3e-3),
}


def _count(help_text: str, field: str, least: int = 1) -> object:
    shown = ", ".join(f"{getattr(defaults, field)} for {role}" for role, defaults in _DEFAULTS.items())
    return Option(min=least, help=help_text, show_default=shown)


def train(
    role: Annotated[Trained, Argument(help="color trains Eq. 4, and motion Eq. 2.")],
    output: Annotated[Path, Option("--output", "-o", help="The .safetensors file to write.")],
    stills: Annotated[Path | None, Argument(metavar="[IMAGES]", help="The same as --images.")] = None,
    images: Annotated[Path | None, Option(help="Stills: images/ beside masks/, or name.jpg beside name.png.")] = None,
    masks: Annotated[Path | None, Option(help="The images' masks, if they lie elsewhere.")] = None,
    videos: Annotated[Path | None, Option(help="Folders of frames with masks, such as DAVIS.")] = None,
    split: Annotated[str | None, Option(help="The videos' split, such as train.")] = None,
    held_out: Annotated[int, Option("--hold-out", min=0, help="Sequences to keep back for tuning.")] = 0,
    steps: Annotated[int | None, _count("Optimizer steps.", "steps")] = None,
    batch_size: Annotated[int | None, _count("Samples in a step.", "batch_size", 2)] = None,
    samples: Annotated[int | None, _count("Samples to make in all.", "samples")] = None,
    window: Annotated[int | None, _count("Samples to keep in the device's memory.", "window")] = None,
    workers: Annotated[
        int | None, Option(min=0, help="Processes that make samples.", show_default="spare cores")
    ] = None,
    model: Annotated[
        str | None, Option(help=f"Or {' or '.join(CPD_MODELS)}.", show_default=f"{DINO} or {UNET}")
    ] = None,
    flow: Annotated[
        list[str] | None,
        Option(help="An estimator whose flows are learned. May be repeated.", show_default=DIS),
    ] = None,
    flow_weights: Annotated[Path | None, Option(help="The weights of the last of those.")] = None,
    learning_rate: Annotated[
        float | None, Option(min=0, help="Its peak.", show_default="2e-3 for color, 3e-3 for motion; 1e-4 for CPD")
    ] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    init: Annotated[Path | None, Option(help="Fine-tune these weights instead of starting afresh.")] = None,
    device: Device = "auto",
) -> None:
    """Train a saliency model on videos, still images or both. A stopped run goes on where it was."""
    from mqc.models.devices import resolve_device
    from mqc.models.loading import check_choices, load_flow
    from mqc.train.color import train_color
    from mqc.train.cpd import train_cpd
    from mqc.train.data import MaskedFrames, TrainingData
    from mqc.train.job import TrainingJob, hold_out
    from mqc.train.loop import Schedule
    from mqc.train.motion import train_motion
    from mqc.train.pairs import find_pairs
    from mqc.train.pool import Sampling

    own = DINO if role == Trained.COLOR else UNET
    if (model := model or own) not in (own, *CPD_MODELS):
        raise ModelError(f"The {role} model {model!r} can't be trained. Choose from: {', '.join([own, *CPD_MODELS])}.")
    resolved, estimators = resolve_device(device), {}
    names = [DIS if name == AUTO else name for name in flow or [DIS]] if role == Trained.MOTION else []
    for name in names:
        check_choices(chosen := Settings(flow=name, flow_weights=flow_weights if name == names[-1] else None))
        estimators[name] = None if name == DIS else load_flow(chosen, resolved).model
    images = images or stills
    if videos is None and images is None:
        raise FootageError("There is nothing to train on. Give --videos, --images or both.")
    sources, kept_back = hold_out(discover(videos, split=split) if videos else [], held_out)
    data = TrainingData([MaskedFrames.of(source) for source in sources], find_pairs(images, masks) if images else [])
    out.print(f"Training on {len(data.clips)} sequences and {len(data.stills)} images.")
    if kept_back:
        out.print(f"Held out: {', '.join(source.name for source in kept_back)}")
    defaults = _DEFAULTS[role]
    schedule = Schedule(
        steps=steps or defaults.steps,
        batch_size=batch_size or defaults.batch_size,
        learning_rate=(1e-4 if model in CPD_MODELS else defaults.learning_rate)
        if learning_rate is None
        else learning_rate,
        seed=seed,
    )
    samples = samples or min(defaults.samples, schedule.steps * schedule.batch_size)
    if workers is None:
        workers = min((os.cpu_count() or 1) - 1, samples // _SAMPLES_A_WORKER)
    sampling = Sampling(samples=samples, window=window or defaults.window, workers=workers)
    job = TrainingJob(
        output=output,
        schedule=schedule,
        sampling=sampling,
        device=resolved,
        initial_weights=init,
        flows=estimators,
    )
    with progress_bar() as report:
        if model in CPD_MODELS:
            train_cpd(model, Role(role), data, job, report)
        else:
            (train_color if role == Trained.COLOR else train_motion)(data, job, report)
    out.print(f"Use it with: mqc run --{role}-model {model} --{role}-weights {output}")
