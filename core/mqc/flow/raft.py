"""torchvision's RAFT (Teed and Deng 2020), with each frame encoded once for all its candidates."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from mqc.errors import needs_extra
from mqc.flow.padding import cropped, padded
from mqc.flow.raft_names import with_torchvision_names
from mqc.models.interfaces import Encoding
from mqc.models.published import TORCHVISION_NAMES, torchvision_url
from mqc.models.registry import TORCHVISION_EXTRA
from mqc.models.weights import load_weights, published, read_checkpoint

_STRIDE = 8
_UPDATES = 12


class Raft:
    """RAFT as a flow model. Its correlation pyramid lives on the network, so one instance serves one thread."""

    def __init__(self, name: str, weights: Path | None, device: torch.device) -> None:
        with needs_extra(TORCHVISION_EXTRA.name, f"The flow model {name}"):
            from torchvision.models import get_model
        self._network: Any = get_model(TORCHVISION_NAMES[name])
        file = weights or published(torchvision_url(name), name)
        load_weights(self._network, file, name, with_torchvision_names(read_checkpoint(file)))
        self._network.to(device).eval()

    def encode(self, frames: Tensor) -> Encoding:
        images = padded(frames / 127.5 - 1, _STRIDE).contiguous()
        return frames[:, :0], self._network.feature_encoder(images), self._network.context_encoder(images)

    def estimate(self, first: Encoding, second: Encoding) -> Tensor:
        network, (outline, features, surroundings) = self._network, first
        network.corr_block.build_pyramid(features, second[1])
        width = network.update_block.hidden_state_size
        state, context = surroundings[:, :width].tanh(), surroundings[:, width:].relu()
        rows, columns = (torch.arange(side, device=features.device) for side in features.shape[2:])
        places = torch.stack(torch.meshgrid(columns, rows, indexing="xy"))
        flows = torch.zeros_like(features[:, :2])
        for _ in range(_UPDATES):
            state, step = network.update_block(state, context, network.corr_block.index_pyramid(places + flows), flows)
            flows = flows + step
        return cropped(self._enlarged(flows, state), outline)

    def _enlarged(self, flows: Tensor, state: Tensor) -> Tensor:
        if self._network.mask_predictor is None:
            return _STRIDE * functional.interpolate(flows, scale_factor=_STRIDE, mode="bilinear", align_corners=True)
        # Each fine pixel is a learned mix of the nine coarse ones round it.
        mixes = self._network.mask_predictor(state).unflatten(1, (1, 9, _STRIDE**2)).softmax(2)
        around = functional.unfold(_STRIDE * flows, 3, padding=1).view(len(flows), 2, 9, 1, *flows.shape[2:])
        return functional.pixel_shuffle((mixes * around).sum(2).flatten(1, 2), _STRIDE)
