"""The trained weights that ship with the program, their model cards, its icon, its report and its manual."""

from pathlib import Path

_WEIGHTS = Path(__file__).parent / "weights"

COLOR_WEIGHTS = _WEIGHTS / "color.safetensors"
MOTION_WEIGHTS = _WEIGHTS / "motion.safetensors"
QUALITY_WEIGHTS = _WEIGHTS / "quality.safetensors"
ICON = Path(__file__).parent / "icon.svg"
REPORT_TEMPLATE = Path(__file__).parent / "report.html"
# A wheel holds a copy. An editable install reads the checkout's.
MANUAL = next(folder for folder in (Path(__file__).parent / "manual", Path(__file__).parents[2]) if folder.is_dir())
