"""The RAFT authors' checkpoints hold the same tensors as torchvision's, under other names."""

import re
from collections.abc import Mapping
from typing import Any

_RENAMES = (
    (r"^([fc]net)\.conv1\.", r"\1.convnormrelu.0."),
    (r"^([fc]net)\.norm1\.", r"\1.convnormrelu.1."),
    (r"^([fc]net)\.conv2\.", r"\1.conv."),
    (r"(layer\d\.\d)\.conv(\d)\.", r"\1.convnormrelu\2.0."),
    (r"(layer\d\.\d)\.norm(\d)\.", r"\1.convnormrelu\2.1."),
    (r"^fnet\.", "feature_encoder."),
    (r"^cnet\.", "context_encoder."),
    (r"\.encoder\.convc(\d)\.", r".motion_encoder.convcorr\1.0."),
    (r"\.encoder\.convf(\d)\.", r".motion_encoder.convflow\1.0."),
    (r"\.encoder\.conv\.", ".motion_encoder.conv.0."),
    (r"\.gru\.conv([zrq])\.", r".recurrent_block.convgru1.conv\1."),
    (r"\.gru\.conv([zrq])(\d)\.", r".recurrent_block.convgru\2.conv\1."),
    (r"^update_block\.mask\.0\.", "mask_predictor.convrelu.0."),
    (r"^update_block\.mask\.2\.", "mask_predictor.conv."),
)
# The authors save a shortcut's normalization twice: under this name, and as a part of `downsample`.
_REPEATED = ".norm3."


def with_torchvision_names(checkpoint: Mapping[str, Any]) -> dict[str, Any]:
    """Names that are torchvision's already stay as they are."""
    tensors = checkpoint.get("state_dict", checkpoint)
    return {_renamed(str(name)): tensor for name, tensor in tensors.items() if _REPEATED not in str(name)}


def _renamed(name: str) -> str:
    name = name.removeprefix("module.")
    for pattern, replacement in _RENAMES:
        name = re.sub(pattern, replacement, name)
    return name
