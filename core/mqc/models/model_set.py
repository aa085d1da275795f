"""The models that one analysis uses together."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch

from mqc.flow.model import FlowModel
from mqc.imaging.geometry import Size
from mqc.models import loading
from mqc.models.batches import BatchRunner
from mqc.models.devices import resolve_device
from mqc.models.registry import AUTO, DINO, DIS, TORCH_DIS, UNET
from mqc.progress import Report, silent
from mqc.project.identity import Identity, identify
from mqc.saliency.model import ColorModel, MotionModel
from mqc.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Models:
    flow: FlowModel
    flow_grid: Callable[[Size], Size]
    equalizes: bool
    color: ColorModel
    motion: MotionModel
    screening_motion: MotionModel
    device: torch.device
    runner: BatchRunner
    identity: Identity


def resolve_flow(settings: Settings, device: str) -> Settings:
    if settings.flow != AUTO:
        return settings
    return replace(settings, flow=DIS if resolve_device(device).type == "cpu" else TORCH_DIS)


def load_models(settings: Settings, device: str = "auto", report: Report = silent) -> Models:
    resolved, settings = resolve_device(device), resolve_flow(settings, device)
    loading.check_choices(settings)
    motion, screening_motion = loading.load_motion(settings, resolved)
    estimator = loading.load_flow(settings, resolved)
    light = settings.flow in (DIS, TORCH_DIS) and (settings.color_model, settings.motion_model) == (DINO, UNET)
    return Models(
        flow=estimator.model,
        flow_grid=estimator.grid,
        equalizes=settings.equalize,
        color=loading.load_color(settings, resolved, report),
        motion=motion,
        screening_motion=screening_motion,
        device=resolved,
        runner=BatchRunner(resolved, light=light),
        identity=identify(settings),
    )
