"""The trained weights that ship with the program, with their model cards."""

from pathlib import Path

_WEIGHTS = Path(__file__).parent / "weights"

COLOR_WEIGHTS = _WEIGHTS / "color.safetensors"
MOTION_WEIGHTS = _WEIGHTS / "motion.safetensors"
