"""Any of ptlflow's models. They pad and scale back on their own."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from mqc.errors import ModelError, needs_extra
from mqc.flow.padding import cropped, padded
from mqc.models.interfaces import Encoding
from mqc.models.published import ptlflow_url
from mqc.models.registry import PTLFLOW_EXTRA, names
from mqc.models.weights import load_weights, published, read_checkpoint
from mqc.settings import AUTO, Role


class Ptlflow:
    def __init__(self, name: str, weights: Path | None, device: torch.device) -> None:
        known = [AUTO, *names(Role.FLOW)]
        unlisted = f"There is no built-in flow model {name!r}. Choose from: {', '.join(known)}. Any other name"
        with needs_extra(PTLFLOW_EXTRA.name, f"The flow model {name}" if name in known else unlisted):
            import ptlflow
        if name not in ptlflow.get_model_names():
            similar = get_close_matches(name, {*known, *ptlflow.get_model_names()}) or known
            raise ModelError(f"There is no flow model {name!r}, here or in ptlflow. Choose from: {', '.join(similar)}…")
        try:
            self._network: Any = ptlflow.get_model(name)
        except Exception as error:  # Some models need further packages, or download a backbone as they are built.
            raise ModelError(f"ptlflow can't build {name}: {error}") from error
        path = weights or published(ptlflow_url(name), name)
        checkpoint = read_checkpoint(path)
        _adopt_training_settings(self._network, checkpoint.get("hyper_parameters", {}))
        load_weights(self._network, path, name, checkpoint)
        self._network.to(device).eval()

    def encode(self, frames: Tensor) -> Encoding:
        return (frames.flip(1) / 255,)

    def estimate(self, first: Encoding, second: Encoding) -> Tensor:
        # A pair at a time: several of the models fail on a batch.
        pairs = torch.stack([padded(first[0]), padded(second[0])], 1).contiguous()
        with pairs.device:  # PWC-Net makes its grid on the default device, and moves it only to CUDA.
            flows = [self._network({"images": pair[None]})["flows"][:, 0] for pair in pairs]
        return cropped(torch.cat(flows), first[0])


def _adopt_training_settings(network: Any, settings: dict[str, Any]) -> None:
    """Some models tile their input by the size that they were trained at, which ptlflow's files record."""
    for key in settings.keys() & {"train_size", "train_avg_length"}:
        setattr(network, key, settings[key])
    for key, value in (settings.get("extra_params") or {}).items():
        network.add_extra_param(key, value)
