"""The models' part in the keys that results are stored under."""

from mqc.models.hub import DINOV2
from mqc.models.identity import Identity, model_identity, weights_hash
from mqc.settings import DINO, Settings
from mqc_resources import COLOR_WEIGHTS

ENGINE = 5
"""Raise it when the same models and settings would give other flows, motion maps or scores."""
_COLOR_ENGINE = 2
"""Likewise for color maps, which cost most."""


def identify(settings: Settings) -> Identity:
    return {"engine": str(ENGINE), **model_identity(settings)}


def is_current(identity: Identity) -> bool:
    """Whether this version can add to results of that identity."""
    return identity.get("engine") == str(ENGINE)


def scheme_model(settings: Settings) -> str:
    """The decoder that the LIMS scheme starts from: the project's if its color model is DINOv2, or else the shipped."""
    decoder = weights_hash(settings.changed(color_model=DINO).color_weights or COLOR_WEIGHTS)
    return f"{decoder} on backbone {backbone}" if (backbone := DINOV2.digest()) else decoder


def color_part(identity: Identity) -> list[str | None]:
    """All that a color map depends on."""
    by_name = "color_package" in identity or "color_sha256" not in identity
    keys: tuple[str, ...] = ("color", "color_package") if by_name else ()
    keys += ("backbone",) if "backbone" in identity else ()
    return [str(_COLOR_ENGINE), *(identity.get(key) for key in ("color_sha256", *keys))]
