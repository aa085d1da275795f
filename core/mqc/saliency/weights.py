"""Weight files: strict loading, and saving with the recipe."""

import json
from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from mqc.errors import ModelError
from mqc.files import write_whole


def load_weights(network: nn.Module, path: Path, role: str) -> None:
    try:
        network.load_state_dict(load_file(path))
    except (OSError, SafetensorError) as error:
        raise ModelError(f"Can't load the {role} weights {path}: {error}.") from error
    except RuntimeError as error:
        raise ModelError(
            f"{path} doesn't hold {role} weights: its tensors differ from those that `mqc train {role}` writes."
        ) from error


def save_weights(network: nn.Module, path: Path, recipe: Mapping[str, object]) -> None:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    write_whole(path, save(tensors, {"recipe": json.dumps(recipe)}))
