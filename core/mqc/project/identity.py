"""The models' part in the keys that results are stored under."""

from mqc.models.hub import DINOV2
from mqc.models.identity import Identity, model_identity, weights_hash
from mqc.settings import DINO, Settings
from mqc.stages import stage
from mqc_resources import COLOR_WEIGHTS


def identify(settings: Settings) -> Identity:
    return {"engine": str(stage.ENGINE), **model_identity(settings)}


def scheme_model(settings: Settings) -> str:
    """The decoder that the LIMS scheme starts from: the project's if its color model is DINOv2, or else the shipped."""
    decoder = weights_hash(settings.changed(color_model=DINO).color_weights or COLOR_WEIGHTS)
    return f"{decoder} on backbone {backbone}" if (backbone := DINOV2.digest()) else decoder
