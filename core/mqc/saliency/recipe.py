"""What a weights file says of its own training."""

import json
from pathlib import Path

from safetensors import safe_open


def trained_sequences(weights: Path) -> frozenset[str]:
    """The names of the sequences that `mqc train` showed these weights. Other programs' files don't say."""
    if weights.suffix != ".safetensors":
        return frozenset()
    with safe_open(weights, "numpy") as file:
        return frozenset(json.loads((file.metadata() or {}).get("recipe", "{}")).get("sequences", ()))
