"""The models that can be chosen by name, where their weights come from, and on what terms. It imports none."""

import shlex
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from importlib.metadata import EntryPoint, entry_points

AUTO, DIS, TORCH_DIS, SPYNET = "auto", "dis", "dis-torch", "spynet"
RAFT, RAFT_SMALL = "raft", "raft-small"
DINO, UNET, CPD_VGG, CPD_RESNET = "dinov2", "unet", "cpd-vgg", "cpd-resnet"
CPD_MODELS = (CPD_VGG, CPD_RESNET)
TORCHVISION_EXTRA, PTLFLOW_EXTRA = "raft", "ptlflow"


class Role(StrEnum):
    FLOW = "flow"
    COLOR = "color"
    MOTION = "motion"

    @property
    def option(self) -> str:
        return "--flow" if self == Role.FLOW else f"--{self}-model"

    @property
    def weights_option(self) -> str:
        return f"--{self}-weights"


@dataclass(frozen=True, kw_only=True)
class Listing:
    role: Role
    name: str
    terms: str
    """Of the weights."""
    extra: str | None = None
    download: str | None = None
    """How the name of the file begins that its library downloads."""
    supply: str | None = None
    """For weights that the user must bring: what to get, and where."""
    plugin: EntryPoint | None = None


@dataclass(frozen=True)
class Readiness:
    listing: Listing
    needs: tuple[str, ...]
    """What to install, download or supply first."""

    @property
    def word(self) -> str:
        return "not ready" if self.needs else "ready"


PTLFLOW_NOTE = "With the ptlflow extra, any other flow model of ptlflow can be named too."
_RESEARCH = "non-commercial research"
_UNSTATED = "none stated; ask the authors"
_CPD_FILES = {CPD_VGG: "CPD.pth", CPD_RESNET: "CPD-R.pth"}


def train_cpd_command(model: str, init: object = None, flow: str = "pwcnet") -> str:
    return (
        f"mqc train motion --model {model} --init {shlex.quote(str(init or _CPD_FILES[model]))} --flow {flow} "
        "--videos DAVIS2016 --split train -o cpd-motion.safetensors"
    )


def _flow(name: str, terms: str, extra: str, download: str) -> Listing:
    return Listing(role=Role.FLOW, name=name, terms=terms, extra=extra, download=download)


_OURS = (
    *(Listing(role=Role.FLOW, name=name, terms="it has none") for name in (DIS, TORCH_DIS)),
    _flow(RAFT, "torchvision's: those of its training data, for research", TORCHVISION_EXTRA, "raft_large_C_T_SKHT_V2"),
    _flow(
        RAFT_SMALL, "torchvision's: those of its training data, for research", TORCHVISION_EXTRA, "raft_small_C_T_V2"
    ),
    _flow("pwcnet", "non-commercial (CC BY-NC-SA 4.0)", PTLFLOW_EXTRA, "pwcdcnet-sintel"),
    _flow("liteflownet", _RESEARCH, PTLFLOW_EXTRA, "liteflownet-sintel"),
    _flow("gmflow", "its code is Apache-2.0; trained on research data", PTLFLOW_EXTRA, "gmflow-sintel"),
    _flow("craft", "its code is WTFPL; trained on research data", PTLFLOW_EXTRA, "craft-sintel"),
    _flow("sea_raft_m", "its code is BSD-3-Clause; trained on research data", PTLFLOW_EXTRA, "sea_raft_m-sintel"),
    Listing(
        role=Role.FLOW,
        name=SPYNET,
        terms="its authors'; the port that hosts them is GPL",
        supply="network-sintel-final.pytorch, from https://github.com/sniklaus/pytorch-spynet",
    ),
    Listing(role=Role.COLOR, name=DINO, terms=f"DINOv2 is Apache-2.0; our decoder is for {_RESEARCH}"),
    *(
        Listing(role=Role.COLOR, name=name, terms=_UNSTATED, supply=f"{file}, from https://github.com/wuzhe71/CPD")
        for name, file in _CPD_FILES.items()
    ),
    Listing(role=Role.MOTION, name=UNET, terms=_RESEARCH),
    *(
        Listing(role=Role.MOTION, name=name, terms=_UNSTATED, supply=f"the output of `{train_cpd_command(name)}`")
        for name in CPD_MODELS
    ),
)


@cache
def listings() -> tuple[Listing, ...]:
    """Ours, then those that installed packages offer as the entry points mqc.flow, mqc.color and mqc.motion."""
    taken = {(each.role, each.name) for each in _OURS} | {(Role.FLOW, AUTO)}
    offered = ((role, point) for role in Role for point in entry_points(group=f"mqc.{role}"))
    return _OURS + tuple(
        Listing(
            role=role, name=point.name, terms=f"see the package {point.dist.name if point.dist else ''}", plugin=point
        )
        for role, point in offered
        if (role, point.name) not in taken
    )


def names(role: Role) -> list[str]:
    return [each.name for each in listings() if each.role == role]


def listing(role: Role, name: str) -> Listing | None:
    """None for a flow name that only ptlflow may know."""
    return next((each for each in listings() if (each.role, each.name) == (role, name)), None)
