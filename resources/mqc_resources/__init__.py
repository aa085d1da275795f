"""The trained weights that ship with the program, their model cards, its icon and its report."""

from pathlib import Path

_WEIGHTS = Path(__file__).parent / "weights"

COLOR_WEIGHTS = _WEIGHTS / "color.safetensors"
MOTION_WEIGHTS = _WEIGHTS / "motion.safetensors"
ICON = Path(__file__).parent / "icon.svg"
REPORT_TEMPLATE = Path(__file__).parent / "report.html"
