"""From a model's name and weights to a model that is ready on its device."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import Any

import torch

from mqc.errors import ModelError, MqcError
from mqc.imaging.geometry import Size
from mqc.models.devices import resolve_device
from mqc.models.interfaces import ColorModel, FlowModel, MotionModel
from mqc.models.listing import Function, Listing
from mqc.models.published import download_folder
from mqc.models.registry import chosen, listings, weights_file
from mqc.progress import Report, silent
from mqc.settings import CHOSEN_ROLES, Role, Settings

_METHODS = {
    Role.FLOW: ("encode", "estimate"),
    Role.COLOR: ("features", "decode"),
    Role.MOTION: ("predict",),
    Role.OBJECT: ("encode", "segment", "follower"),
}


@dataclass(frozen=True)
class Estimator:
    model: FlowModel
    grid: Callable[[Size], Size]
    """The size at which it is given a frame."""


def check_choices(settings: Settings) -> None:
    """What can be refused before anything is loaded or downloaded."""
    models = [chosen(settings, role) for role in CHOSEN_ROLES]
    for listed in models:
        if listed.check:
            listed.check(settings)
    for role, listed in zip(CHOSEN_ROLES, models, strict=True):
        if listed.supply and weights_file(settings, role) is None:
            raise ModelError(
                f"The {role} model {listed.name} needs weights: give {role.weights_option} {listed.supply}."
            )


def load_flow(settings: Settings, device: torch.device, report: Report = silent) -> Estimator:
    listed = chosen(settings, Role.FLOW)
    model = _build(listed, weights_file(settings, Role.FLOW), device, report)
    return Estimator(model, _imported(listed.grid or (lambda frame: frame)))


def wrapped(settings: Settings, model: FlowModel) -> FlowModel:
    wrapper = chosen(settings, Role.FLOW).wrapper
    return _imported(wrapper)(model) if wrapper else model


def load_color(settings: Settings, device: torch.device, report: Report = silent) -> ColorModel:
    model: ColorModel = _build(chosen(settings, Role.COLOR), weights_file(settings, Role.COLOR), device, report)
    return model


def load_motion(settings: Settings, device: torch.device, report: Report = silent) -> MotionModel:
    model: MotionModel = _build(chosen(settings, Role.MOTION), weights_file(settings, Role.MOTION), device, report)
    return model


def load_object_model(device: str, report: Report = silent) -> Any:
    return _build(chosen(Settings(), Role.OBJECT), None, resolve_device(device), report)


def download(name: str, report: Report) -> Path:
    """Fetches what is published of a model, and returns the folder that it lies in. Weights are test-loaded."""
    listed = next((each for each in listings() if each.name == name), None) or chosen(Settings(flow=name), Role.FLOW)
    if listed.backbone:
        return listed.backbone.fetch(report)
    if not listed.download:
        raise ModelError(f"{name} has nothing to download." + f" It needs {listed.supply}." * bool(listed.supply))
    _build(listed, None, torch.device("cpu"), report)
    return download_folder()


def _build(listed: Listing, weights: Path | None, device: torch.device, report: Report) -> Any:
    title = f"{listed.role} model {listed.name}" + f" ({listed.factory})" * isinstance(listed.factory, str)
    options = {**listed.options, "report": report} if listed.backbone else listed.options
    try:
        with torch.random.fork_rng(devices=[]):  # A network draws random weights before it gets its own.
            model = _imported(listed.factory)(weights=weights, device=device, **options)
    except MqcError:
        raise
    except Exception as error:  # It may be someone else's code.
        raise ModelError(f"Can't load the {title}: {error!r}") from error
    if lacking := [method for method in _METHODS[listed.role] if not hasattr(model, method)]:
        raise ModelError(f"The {title} has no method {lacking[0]}.")
    return model


def _imported(function: Function) -> Callable[..., Any]:
    return EntryPoint("", function, "").load() if isinstance(function, str) else function
