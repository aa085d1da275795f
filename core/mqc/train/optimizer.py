"""The optimizers: AdamW, and for the motion network, Muon (Jordan et al. 2024) beside it."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

_WEIGHT_DECAY = 0.05
_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 5


class Optimizer:
    """AdamW, with Muon for the weights that `hidden` chooses.

    torch's Muon works in bf16, which on a CPU without it takes as long as the rest of a step.
    """

    def __init__(self, network: nn.Module, hidden: Callable[[Tensor], bool]) -> None:
        self._hidden = [weight for weight in network.parameters() if hidden(weight)]
        self._momenta = [torch.zeros_like(weight) for weight in self._hidden]
        others = [weight for weight in network.parameters() if not hidden(weight)]
        self._adam = torch.optim.AdamW(others, weight_decay=_WEIGHT_DECAY, fused=True)

    def step(self, rate: float) -> None:
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()
        for weight, momentum in zip(self._hidden, self._momenta, strict=True):
            if weight.grad is not None:
                matrix = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM).flatten(1)
                # Scaled to the size of AdamW's steps, so that one rate serves both.
                update = _orthogonalized(matrix).reshape(weight.shape) * 0.2 * max(matrix.shape) ** 0.5
                weight.detach().mul_(1 - rate * _WEIGHT_DECAY).sub_(update, alpha=rate)

    def state(self) -> tuple[dict[str, Any], list[Tensor]]:
        return self._adam.state_dict(), self._momenta

    def restore(self, state: tuple[dict[str, Any], list[Tensor]]) -> None:
        self._adam.load_state_dict(state[0])
        for momentum, saved in zip(self._momenta, state[1], strict=True):
            momentum.copy_(saved)


def no_weights(weight: Tensor) -> bool:
    return False


def mixes_channels(weight: Tensor) -> bool:
    """Biases, scales, the head and depthwise filters don't."""
    return weight.ndim > 1 and min(weight.shape[:2]) > 1


def _orthogonalized(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalized(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = linear * matrix + (cubic * gram + quintic * gram @ gram) @ matrix
    return matrix
