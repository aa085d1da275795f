"""The models that can be chosen by name: ours, plug-ins, and those that a program registers. It imports none."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import entry_points
from itertools import chain
from pathlib import Path

from mqc.errors import ModelError
from mqc.models.hub import DINOV2, SAM2
from mqc.models.listing import Extra, Listing
from mqc.models.published import Download, ptlflow_url, torchvision_url
from mqc.settings import AUTO, CHOSEN_ROLES, CPD_RESNET, CPD_VGG, DINO, DIS, SAM, TORCH_DIS, UNET, Role, Settings
from mqc_resources import COLOR_WEIGHTS, MOTION_WEIGHTS

TORCHVISION_EXTRA, PTLFLOW_EXTRA = Extra("raft", "torchvision"), Extra("ptlflow", "ptlflow")
PTLFLOW_NOTE = "With the ptlflow extra, any other flow model of ptlflow can be named too."
_RESEARCH = "non-commercial research"
_CPD_FILES = {CPD_VGG: "CPD.pth", CPD_RESNET: "CPD-R.pth"}


@dataclass(frozen=True)
class Readiness:
    listing: Listing
    needs: tuple[str, ...]
    """What to install, download or supply first."""
    lacks_extra: bool = False
    lacks_download: bool = False

    @property
    def word(self) -> str:
        return "not ready" if self.needs else "ready"


def _dis(name: str, factory: str) -> Listing:
    def check(settings: Settings) -> None:
        if settings.flow_weights:
            raise ModelError(f"{name} has no weights. Name the model that {settings.flow_weights} is for with --flow.")

    return Listing(
        Role.FLOW, name, factory, "it has none", check=check, light=True, denoised=True, grid="mqc.flow.dis:dis_grid"
    )


def _raft(name: str, standard: str) -> Listing:
    terms, download = "torchvision's: those of its training data, for research", Download(torchvision_url, standard)
    return Listing(
        Role.FLOW, name, "mqc.flow.raft:Raft", terms, {"name": name}, extra=TORCHVISION_EXTRA, download=download
    )


def _ptlflow(name: str, standard: str | None = None, terms: str = "see ptlflow") -> Listing:
    download = Download(ptlflow_url, standard)
    return Listing(
        Role.FLOW, name, "mqc.flow.ptl:Ptlflow", terms, {"name": name}, extra=PTLFLOW_EXTRA, download=download
    )


def _cpd(role: Role, name: str) -> Listing:
    if role == Role.COLOR:
        supply, check = f"{_CPD_FILES[name]}, from https://github.com/wuzhe71/CPD", None
    else:
        supply, check = f"the output of `{_train_cpd_command(name)}`", _check_cpd_motion
    terms = "none stated; ask the authors"
    return Listing(role, name, "mqc.saliency.cpd:load", terms, {"name": name}, supply=supply, check=check)


def _check_cpd_motion(settings: Settings) -> None:
    if settings.motion_weights in (None, settings.color_weights):
        init = settings.color_weights if settings.color_model == settings.motion_model else None
        raise ModelError(
            "CPD's published weights were trained on RGB only, so as a motion model it needs its own. Train them, "
            f"and give them with --motion-weights:\n{_train_cpd_command(settings.motion_model, init, settings.flow)}"
        )


def _train_cpd_command(model: str, init: object = None, flow: str = "pwcnet") -> str:
    return (
        f"mqc train motion --model {model} --init {shlex.quote(str(init or _CPD_FILES[model]))} --flow {flow} "
        "--videos DAVIS2016 --split train -o cpd-motion.safetensors"
    )


_BUILT_IN = (
    _dis(DIS, "mqc.flow.dis:load"),
    _dis(TORCH_DIS, "mqc.flow.dis_torch:load"),
    _raft("raft", "raft_large_C_T_SKHT_V2-ff5fadd5"),
    # It has no learned upsampling, so its edges are eight pixels wide.
    replace(_raft("raft-small", "raft_small_C_T_V2-01064c6d"), wrapper="mqc.flow.sharpen:Sharpened"),
    _ptlflow("pwcnet", "pwcdcnet-sintel-c7d08a46", "non-commercial (CC BY-NC-SA 4.0)"),
    _ptlflow("liteflownet", "liteflownet-sintel-17991e50", _RESEARCH),
    _ptlflow("gmflow", "gmflow-sintel-d6f83ccd", "its code is Apache-2.0; trained on research data"),
    _ptlflow("craft", "craft-sintel-ff8e6563", "its code is WTFPL; trained on research data"),
    _ptlflow("sea_raft_m", "sea_raft_m-sintel-f8bb7e3f", "its code is BSD-3-Clause; trained on research data"),
    Listing(
        Role.FLOW,
        "spynet",
        "mqc.flow.spynet:load",
        "its authors'; the port that hosts them is GPL",
        supply="network-sintel-final.pytorch, from https://github.com/sniklaus/pytorch-spynet",
    ),
    Listing(
        Role.COLOR,
        DINO,
        "mqc.saliency.color:load",
        f"DINOv2 is Apache-2.0; our decoder is for {_RESEARCH}",
        shipped=COLOR_WEIGHTS,
        backbone=DINOV2,
        light=True,
    ),
    _cpd(Role.COLOR, CPD_VGG),
    _cpd(Role.COLOR, CPD_RESNET),
    Listing(
        Role.MOTION,
        UNET,
        "mqc.saliency.motion:load",
        _RESEARCH,
        shipped=MOTION_WEIGHTS,
        light=True,
    ),
    _cpd(Role.MOTION, CPD_VGG),
    _cpd(Role.MOTION, CPD_RESNET),
    Listing(Role.OBJECT, SAM, "mqc.marks.sam:load", "Apache-2.0", backbone=SAM2),
)
_registered: dict[object, tuple[Listing, ...]] = {}


@cache
def _installed() -> tuple[Listing, ...]:
    """Ours, then those that packages offer as the entry points mqc.flow, mqc.color and mqc.motion."""
    found = {(each.role, each.name): each for each in _BUILT_IN}
    for role in CHOSEN_ROLES:
        for point in entry_points(group=f"mqc.{role}"):
            terms = f"see the package {point.dist.name if point.dist else ''}"
            package = f"{point.dist.name} {point.dist.version}" if point.dist else None
            found.setdefault((role, point.name), Listing(role, point.name, point.value, terms, package=package))
    found.pop((Role.FLOW, AUTO), None)
    return tuple(found.values())


@contextmanager
def registered(*models: Listing) -> Iterator[None]:
    """Offers models in this process, on every thread. One that has a listed model's name takes its place."""
    _registered[token := object()] = models
    try:
        yield
    finally:
        del _registered[token]


def listings() -> list[Listing]:
    return list({(each.role, each.name): each for each in chain(_installed(), *_registered.values())}.values())


def names(role: Role) -> list[str]:
    return [each.name for each in listings() if each.role == role]


def listing(role: Role, name: str) -> Listing | None:
    """A flow model that isn't listed is taken to be one of ptlflow's."""
    unlisted = _ptlflow(name) if role == Role.FLOW and name != AUTO else None
    return next((each for each in listings() if (each.role, each.name) == (role, name)), unlisted)


def chosen(settings: Settings, role: Role) -> Listing:
    name = settings.model(role)[0]
    if (listed := listing(role, name)) is None:
        raise ModelError(f"There is no {role} model {name!r}. Choose from: {', '.join(names(role))}.")
    return listed


def weights_file(settings: Settings, role: Role) -> Path | None:
    """The user's, or else the shipped one. None for a model that finds its own, or has none."""
    name, given = settings.model(role)
    return given or (listed.shipped if (listed := listing(role, name)) else None)
