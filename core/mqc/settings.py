"""What a user can choose about an analysis."""

from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from mqc.arguments import store_plainly
from mqc.errors import ModelError, MqcError
from mqc.imaging.picture_files import MAX_SIDE

MAX_N = 32
MIN_WORKING_SIZE = 32
# The models that defaults and presets name. `mqc.models.registry` lists them all.
AUTO, DIS, TORCH_DIS = "auto", "dis", "dis-torch"
DINO, UNET, CPD_VGG, CPD_RESNET = "dinov2", "unet", "cpd-vgg", "cpd-resnet"
SAM = "sam2"


class Role(StrEnum):
    FLOW = "flow"
    COLOR = "color"
    MOTION = "motion"
    OBJECT = "object"
    """It segments and follows what a person marks. No setting chooses it."""

    @property
    def option(self) -> str:
        return "--flow" if self == Role.FLOW else f"--{self}-model"

    @property
    def weights_option(self) -> str:
        return f"--{self}-weights"


MODEL_FIELDS = {
    Role.FLOW: ("flow", "flow_weights"),
    Role.COLOR: ("color_model", "color_weights"),
    Role.MOTION: ("motion_model", "motion_weights"),
}
"""For each role, the settings that hold its model's name and its weights."""
CHOSEN_ROLES = tuple(MODEL_FIELDS)


class Policy(StrEnum):
    GUARDED = "guarded"
    PAPER = "paper"


PAPER_PRESET: dict[str, Any] = {
    "flow": "pwcnet",
    "color_model": CPD_RESNET,
    "motion_model": CPD_RESNET,
    "n": 4,
    "policy": Policy.PAPER,
    "screening": False,
    "equalize": True,
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    n: int = 4
    """Candidates reach this many frames each way. 0 keeps every adjacent flow."""
    policy: Policy = Policy.GUARDED
    screening: bool = True
    """On frames whose adjacent flow is fair or good, only the candidates that have a chance are computed."""
    repair: bool = True
    """Under the guarded policy, each picked flow is estimated again as two layers: the object and its background."""
    equalize: bool = False
    """The paper's brightness equalization, before flow."""
    working_size: int = 480
    """Frames with a longer short side are shrunk to this for analysis."""
    scene_cuts: bool = True
    flow: str = AUTO
    """`auto` becomes `dis` on a CPU and `dis-torch` on a GPU. A project keeps what it first became."""
    flow_weights: Path | None = None
    color_model: str = DINO
    color_weights: Path | None = None
    motion_model: str = UNET
    motion_weights: Path | None = None
    compare_flow: str | None = None
    """A second flow model, whose adjacent flows are scored too, to be looked at."""
    compare_weights: Path | None = None
    compare_on_request: bool = False
    """The second model runs only on the frames that it is tried on in the window."""

    def __post_init__(self) -> None:
        store_plainly(self)
        if not 0 <= self.n <= MAX_N:
            raise MqcError(f"n is {self.n}, and must be from 0 to {MAX_N}.")
        if not MIN_WORKING_SIZE <= self.working_size <= MAX_SIDE:
            raise MqcError(
                f"The working size is {self.working_size}, and must be from {MIN_WORKING_SIZE} to {MAX_SIDE}."
            )
        if self.policy not in list(Policy):
            raise MqcError(f"There is no policy {self.policy!r}. Choose from: {', '.join(Policy)}.")
        if self.compare_flow == AUTO:
            raise ModelError(f"Name the flow model to compare with, such as {DIS}, and not {AUTO}.")
        # Callers and project files give plain strings, and a project outlives the current directory.
        object.__setattr__(self, "policy", Policy(self.policy))
        for name in ("flow_weights", "color_weights", "motion_weights", "compare_weights"):
            if path := getattr(self, name):
                object.__setattr__(self, name, Path(path).resolve())

    @classmethod
    def paper(cls, **changes: Any) -> "Settings":
        """The paper's own set-up. It needs `color_weights` and `motion_weights`."""
        return cls(**PAPER_PRESET | changes)

    @property
    def repairs(self) -> bool:
        """The paper's policy and n = 0 are baselines, and stay unrepaired."""
        return self.repair and self.policy == Policy.GUARDED and self.n > 0

    def changed(self, **changes: Any) -> "Settings":
        """As `dataclasses.replace`, but another model doesn't inherit the last one's weights."""
        for model, weights in (*MODEL_FIELDS.values(), ("compare_flow", "compare_weights")):
            if changes.get(model, getattr(self, model)) != getattr(self, model):
                changes.setdefault(weights, None)
        if "compare_flow" in changes:
            changes.setdefault("compare_on_request", False)
        return replace(self, **changes)

    def model(self, role: Role) -> tuple[str, Path | None]:
        """Its name, and the weights that were given for it."""
        if role == Role.OBJECT:
            return SAM, None
        model, weights = MODEL_FIELDS[role]
        return getattr(self, model), getattr(self, weights)

    def compared(self) -> "Settings | None":
        """The same, with the compared flow model in the first one's place."""
        if self.compare_flow is None:
            return None
        return replace(self, flow=self.compare_flow, flow_weights=self.compare_weights).changed(compare_flow=None)

    def with_flow_of(self, project: "Settings") -> "Settings":
        """`auto` stays the DIS that it once became, so that another device doesn't mean another analysis."""
        return replace(self, flow=project.flow) if self.flow == AUTO and project.flow in (DIS, TORCH_DIS) else self
