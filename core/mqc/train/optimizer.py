"""The optimizers: AdamW, and for a network that is trained from nothing, Muon (Jordan et al. 2024) beside it."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

_WEIGHT_DECAY = 0.05


class Optimizer:
    """AdamW, with Muon for the weights that `hidden` chooses."""

    def __init__(self, network: nn.Module, hidden: Callable[[Tensor], bool]) -> None:
        """The network's convolutions must be in channels-last order."""
        self._hidden = [weight for weight in network.parameters() if hidden(weight)]
        self._matrices = [_as_matrix(weight.detach()) for weight in self._hidden]
        others = [weight for weight in network.parameters() if not hidden(weight)]
        self._parts: list[torch.optim.Optimizer] = [torch.optim.AdamW(others, weight_decay=_WEIGHT_DECAY, fused=True)]
        if self._hidden:
            # Its steps are scaled to the size of AdamW's, so that one rate serves both.
            muon = torch.optim.Muon(self._matrices, weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw")
            self._parts.append(muon)

    def step(self, rate: float) -> None:
        for matrix, weight in zip(self._matrices, self._hidden, strict=True):
            matrix.grad = None if weight.grad is None else _as_matrix(weight.grad)
        for part in self._parts:
            part.param_groups[0]["lr"] = rate
            part.step()

    def state(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def restore(self, state: list[dict[str, Any]]) -> None:
        for part, saved in zip(self._parts, state, strict=True):
            part.load_state_dict(saved)


def no_weights(weight: Tensor) -> bool:
    return False


def mixes_channels(weight: Tensor) -> bool:
    """Biases, scales, the head and depthwise filters don't."""
    return weight.ndim > 1 and min(weight.shape[:2]) > 1


def _as_matrix(weight: Tensor) -> Tensor:
    """A view, as Muon takes only matrices."""
    return weight.movedim(1, -1).view(len(weight), -1)
