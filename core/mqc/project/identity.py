"""Which models made a result. Results are reused only while this is the same."""

from collections.abc import Mapping
from pathlib import Path

from mqc.errors import ModelError
from mqc.files import file_hash
from mqc.settings import Settings
from mqc.zoo import DINO, UNET, Role, listing
from mqc_resources import COLOR_WEIGHTS, MOTION_WEIGHTS

ENGINE = 2
"""Raise it when the same models and settings would give other flows, maps or scores."""

Identity = Mapping[str, str]

_SHIPPED = {(Role.COLOR, DINO): COLOR_WEIGHTS, (Role.MOTION, UNET): MOTION_WEIGHTS}


def weights_file(settings: Settings, role: Role) -> Path | None:
    """The user's, or else the shipped one. None for a model that finds its own, or has none."""
    name, given = settings.model(role)
    return given or _SHIPPED.get((role, name))


def identify(settings: Settings) -> Identity:
    identity = {"engine": str(ENGINE)} | ({"brightness": "equalized"} if settings.equalize else {})
    for role in Role:
        name = identity[role.value] = settings.model(role)[0]
        if (listed := listing(role, name)) and listed.plugin and listed.plugin.dist:
            identity[f"{role}_package"] = f"{listed.plugin.dist.name} {listed.plugin.dist.version}"
        if file := weights_file(settings, role):
            identity[f"{role}_sha256"] = _weights_hash(file)
    return identity


def scheme_model(settings: Settings) -> str:
    """The decoder that the LIMS scheme starts from: the project's if its color model is DINOv2, or else the shipped."""
    return _weights_hash(settings.changed(color_model=DINO).color_weights or COLOR_WEIGHTS)


def color_part(identity: Identity) -> list[str | None]:
    """All that a color map depends on."""
    keys = ("color", "color_package") if "color_package" in identity else ()
    return [identity.get(key) for key in ("engine", "color_sha256", *keys)]


def _weights_hash(file: Path) -> str:
    try:
        return file_hash(file)
    except OSError as error:
        raise ModelError(f"Can't read the weights {file}: {error.strerror}.") from error
