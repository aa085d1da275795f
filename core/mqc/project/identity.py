"""Which models made a result. Results are reused only while this is the same."""

from collections.abc import Mapping
from pathlib import Path

from mqc.errors import ModelError
from mqc.files import file_hash
from mqc.settings import Settings
from mqc_resources import COLOR_WEIGHTS, MOTION_WEIGHTS

ENGINE = 1
"""Raise it when the same models and settings would give other flows, maps or scores."""

Identity = Mapping[str, str]


def weight_files(settings: Settings) -> tuple[Path, Path]:
    return settings.color_weights or COLOR_WEIGHTS, settings.motion_weights or MOTION_WEIGHTS


def identify(settings: Settings) -> Identity:
    try:
        color, motion = map(file_hash, weight_files(settings))
    except OSError as error:
        raise ModelError(f"Can't read the weights {error.filename}: {error.strerror}.") from error
    return {"engine": str(ENGINE), "flow": settings.flow, "color_sha256": color, "motion_sha256": motion}


def color_part(identity: Identity) -> list[str | None]:
    """All that a color map depends on."""
    return [identity.get("engine"), identity.get("color_sha256")]
