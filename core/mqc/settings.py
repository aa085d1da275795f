"""What a user can choose about an analysis."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from mqc.errors import MqcError
from mqc.images import MAX_SIDE

MAX_N = 32
MIN_WORKING_SIZE = 32
FLOW_MODELS = ("dis",)


class Policy(StrEnum):
    GUARDED = "guarded"
    PAPER = "paper"


@dataclass(frozen=True, kw_only=True)
class Settings:
    n: int = 4
    """Candidates reach this many frames each way. 0 keeps every adjacent flow."""
    policy: Policy = Policy.GUARDED
    flow: str = FLOW_MODELS[0]
    working_size: int = 480
    """Frames with a longer short side are shrunk to this for analysis."""
    scene_cuts: bool = True
    color_weights: Path | None = None
    motion_weights: Path | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.n <= MAX_N:
            raise MqcError(f"n is {self.n}, and must be from 0 to {MAX_N}.")
        if not MIN_WORKING_SIZE <= self.working_size <= MAX_SIDE:
            raise MqcError(
                f"The working size is {self.working_size}, and must be from {MIN_WORKING_SIZE} to {MAX_SIDE}."
            )
        if self.flow not in FLOW_MODELS:
            raise MqcError(f"There is no flow model {self.flow!r}. Choose from: {', '.join(FLOW_MODELS)}.")
        if self.policy not in list(Policy):
            raise MqcError(f"There is no policy {self.policy!r}. Choose from: {', '.join(Policy)}.")
        # Callers and project files give plain strings, and a project outlives the current directory.
        object.__setattr__(self, "policy", Policy(self.policy))
        for name in ("color_weights", "motion_weights"):
            if path := getattr(self, name):
                object.__setattr__(self, name, Path(path).resolve())
