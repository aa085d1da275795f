"""The models that one analysis uses together."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import torch

from mqc.imaging.geometry import Size
from mqc.models import loading
from mqc.models.batches import BatchRunner
from mqc.models.devices import resolve_device
from mqc.models.identity import Identity, model_identity
from mqc.models.interfaces import ColorModel, FlowModel, MotionModel
from mqc.models.registry import chosen
from mqc.progress import Report, silent
from mqc.settings import AUTO, CHOSEN_ROLES, DIS, TORCH_DIS, Settings


@dataclass(frozen=True, kw_only=True)
class Models:
    flow: FlowModel
    flow_grid: Callable[[Size], Size]
    equalizes: bool
    color: ColorModel
    motion: MotionModel
    object_model: Callable[[], Any]
    """SAM 2, which is loaded when it is first asked for."""
    device: torch.device
    runner: BatchRunner
    identity: Identity


def resolve_flow(settings: Settings, device: str) -> Settings:
    if settings.flow != AUTO:
        return settings
    return replace(settings, flow=DIS if resolve_device(device).type == "cpu" else TORCH_DIS)


def load_models(
    settings: Settings, device: str = "auto", report: Report = silent, *, saliency_of: Models | None = None
) -> Models:
    """With `saliency_of`, only the flow model is loaded, and the others are shared with those."""
    resolved, settings = resolve_device(device), resolve_flow(settings, device)
    loading.check_choices(settings)
    shared = saliency_of
    motion = shared.motion if shared else loading.load_motion(settings, resolved, report)
    estimator = loading.load_flow(settings, resolved, report)
    return Models(
        flow=loading.wrapped(settings, estimator.model),
        flow_grid=estimator.grid,
        equalizes=settings.equalize,
        color=shared.color if shared else loading.load_color(settings, resolved, report),
        motion=motion,
        object_model=cache(partial(loading.load_object_model, str(resolved), report)),
        device=resolved,
        runner=BatchRunner(resolved, light=all(chosen(settings, role).light for role in CHOSEN_ROLES)),
        identity=model_identity(settings),
    )
