"""Weight files: safe and strict loading, and saving with the recipe."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors.torch import load_file, save
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval

from mqc.errors import ModelError
from mqc.files import write_whole
from mqc.models.published import download_path, hash_in_name

Network = TypeVar("Network", bound=nn.Module)


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Safetensors, or a torch file that holds nothing but data: code in a checkpoint is never run."""
    try:
        content = load_file(path) if path.suffix == ".safetensors" else torch.load(path, "cpu", weights_only=True)
    except OSError as error:
        raise ModelError(
            f"Can't read the weights {path}: {error.strerror or 'the file is missing or cut short'}."
        ) from error
    except Exception as error:  # Each way of being damaged has an error type of its own.
        raise ModelError(
            f"Can't load the weights {path}: the file is cut short, isn't a checkpoint, or holds more than tensors."
        ) from error
    if not isinstance(content, dict):
        raise ModelError(f"{path} doesn't hold named tensors.")
    return content


def load_weights(network: nn.Module, path: Path, what: str, checkpoint: Mapping[str, Any] | None = None) -> None:
    """Every tensor must be there and fit. `what` names the weights in the error."""
    checkpoint = checkpoint or read_checkpoint(path)
    try:
        network.load_state_dict(checkpoint.get("state_dict", checkpoint))
    except (RuntimeError, AttributeError, TypeError) as error:
        raise ModelError(f"{path} doesn't hold {what} weights: its tensors have other names or shapes.") from error


def for_inference(network: Network, weights: Path, what: str, device: torch.device) -> Network:
    load_weights(network, weights, what)
    _fold_norms(network)
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network


def _fold_norms(network: nn.Module) -> None:
    """Merges each block's normalization into its convolution. Its statistics are fixed from then on."""
    for block in list(network.eval().modules()):
        if isinstance(block, nn.Sequential) and [type(layer) for layer in block][:2] == [nn.Conv2d, nn.BatchNorm2d]:
            block[0], block[1] = fuse_conv_bn_eval(block[0], block[1]), nn.Identity()  # type: ignore[type-var,arg-type]


def save_weights(network: nn.Module, path: Path, recipe: Mapping[str, object], *, halved: bool) -> None:
    """`halved` saves kernels and matrices in half precision."""
    state = network.state_dict().items()
    tensors = {name: (each.half() if halved and each.ndim > 1 else each).cpu().contiguous() for name, each in state}
    write_whole(path, save(tensors, {"recipe": json.dumps(recipe)}))


def published(url: str | None, model: str) -> Path:
    """Downloads the file once, and checks it against the hash in its name."""
    if url is None:
        raise ModelError(f"ptlflow has no published weights for {model}. Name a file with --flow-weights.")
    path = download_path(url)
    if not path.exists():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            torch.hub.download_url_to_file(url, str(path), hash_in_name(path))
        except Exception as error:  # urllib, http.client and the hash check each raise their own.
            raise ModelError(
                f"The weights of {model} aren't on this machine and couldn't be downloaded ({error}). "
                f"Fetch {url} into {path.parent}, or name a file with --flow-weights."
            ) from error
    return path
