"""From a model's name and weights to a model that is ready on its device."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import nn

from mqc.errors import ModelError
from mqc.flow.dis import OpenCvDis, dis_grid
from mqc.flow.dis_torch import TorchDis
from mqc.flow.model import FlowModel
from mqc.flow.ptl import Ptlflow
from mqc.flow.raft import Raft
from mqc.flow.sharpen import Sharpened
from mqc.flow.spynet import SpyNet
from mqc.imaging.geometry import Size
from mqc.models.registry import (
    CPD_MODELS,
    DINO,
    DIS,
    RAFT,
    RAFT_SMALL,
    SPYNET,
    TORCH_DIS,
    UNET,
    Role,
    listing,
    names,
    train_cpd_command,
)
from mqc.models.weights import load_weights
from mqc.progress import Report
from mqc.project.identity import weights_file
from mqc.saliency.blocks import fold_norms
from mqc.saliency.color import Backbone, ColorDecoder, DinoColorModel
from mqc.saliency.cpd import Cpd, CpdModel
from mqc.saliency.dinov2 import find_backbone
from mqc.saliency.model import ColorModel, MotionModel
from mqc.saliency.motion import FlowMotionModel, MotionNetwork
from mqc.settings import Settings

Network = TypeVar("Network", bound=nn.Module)
_METHODS = {Role.FLOW: ("encode", "estimate"), Role.COLOR: ("features", "decode"), Role.MOTION: ("predict",)}


@dataclass(frozen=True)
class Estimator:
    model: FlowModel
    grid: Callable[[Size], Size] = lambda frame: frame
    """The size at which it is given a frame."""


def check_choices(settings: Settings) -> None:
    """What can be refused before anything is loaded or downloaded."""
    if settings.motion_model in CPD_MODELS and settings.motion_weights in (None, settings.color_weights):
        init = settings.color_weights if settings.color_model == settings.motion_model else None
        raise ModelError(
            "CPD's published weights were trained on RGB only, so as a motion model it needs its own. Train them, "
            f"and give them with --motion-weights:\n{train_cpd_command(settings.motion_model, init, settings.flow)}"
        )
    for role in Role:
        name, weights = settings.model(role)
        listed = listing(role, name)
        if listed is None and role != Role.FLOW:
            raise ModelError(f"There is no {role} model {name!r}. Choose from: {', '.join(names(role))}.")
        if listed and listed.supply and weights is None:
            raise ModelError(f"The {role} model {name} needs weights: give {role.weights_option} {listed.supply}.")
    if settings.flow in (DIS, TORCH_DIS) and settings.flow_weights:
        raise ModelError(
            f"{settings.flow} has no weights. Name the model that {settings.flow_weights} is for with --flow."
        )


def load_flow(settings: Settings, device: torch.device) -> Estimator:
    name, weights = settings.model(Role.FLOW)
    if name in (DIS, TORCH_DIS):
        return Estimator(Sharpened(OpenCvDis() if name == DIS else TorchDis()), dis_grid)
    if name == SPYNET:
        return Estimator(_ready(SpyNet(), weights, name, device))
    if name in (RAFT, RAFT_SMALL):
        return Estimator(Raft(name, weights, device))
    return Estimator(_plugin(settings, Role.FLOW, device) or Ptlflow(name, weights, device))


def load_color(settings: Settings, device: torch.device, report: Report) -> ColorModel:
    if settings.color_model != DINO:
        color: ColorModel = _cpd_or_plugin(settings, Role.COLOR, device)
        return color
    decoder = _ready(ColorDecoder(), weights_file(settings, Role.COLOR), "color", device)
    backbone = Backbone(find_backbone(report))
    return DinoColorModel(backbone=backbone.to(device, memory_format=torch.channels_last), decoder=decoder)  # type: ignore[call-overload]


def load_motion(settings: Settings, device: torch.device) -> tuple[MotionModel, MotionModel]:
    """At full size, and at the half size of screening."""
    if settings.motion_model != UNET:
        motion = _cpd_or_plugin(settings, Role.MOTION, device)
        return motion, motion
    network = _ready(MotionNetwork(), weights_file(settings, Role.MOTION), "motion", device)
    return FlowMotionModel(network=network), FlowMotionModel(network=network, rough=True)


def _ready(network: Network, weights: Path | None, what: str, device: torch.device) -> Network:
    if weights is None:
        raise ModelError(f"The {what} model needs weights.")
    load_weights(network, weights, what)
    fold_norms(network)
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network


def _cpd_or_plugin(settings: Settings, role: Role, device: torch.device) -> Any:
    name, weights = settings.model(role)
    return CpdModel(_ready(Cpd(name), weights, name, device)) if name in CPD_MODELS else _plugin(settings, role, device)


def _plugin(settings: Settings, role: Role, device: torch.device) -> Any:
    name, weights = settings.model(role)
    if (listed := listing(role, name)) is None or listed.plugin is None:
        return None
    try:
        model = listed.plugin.load()(weights=weights, device=device)
    except Exception as error:  # It is someone else's code.
        raise ModelError(f"Can't load the {role} model {name} ({listed.plugin.value}): {error!r}") from error
    if lacking := [method for method in _METHODS[role] if not hasattr(model, method)]:
        raise ModelError(f"The {role} model {name} ({listed.plugin.value}) has no method {lacking[0]}.")
    return model
