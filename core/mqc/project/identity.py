"""Which models made a result. Results are reused only while this is the same."""

from collections.abc import Mapping
from pathlib import Path

from mqc.errors import ModelError
from mqc.files import file_hash
from mqc.models.published import download_path, hash_in_name, published_url
from mqc.models.registry import AUTO, DINO, RAFT, RAFT_SMALL, UNET, Role, listing
from mqc.saliency.dinov2 import backbone_digest
from mqc.settings import Settings
from mqc_resources import COLOR_WEIGHTS, MOTION_WEIGHTS

ENGINE = 2
"""Raise it when the same models and settings would give other flows, maps or scores."""

Identity = Mapping[str, str]

_SHIPPED = {(Role.COLOR, DINO): COLOR_WEIGHTS, (Role.MOTION, UNET): MOTION_WEIGHTS}
# An identity that names no hash for one of these flow models means this download. Never change them.
_STANDARD_DOWNLOADS = {
    RAFT: "ff5fadd5",
    RAFT_SMALL: "01064c6d",
    "pwcnet": "c7d08a46",
    "liteflownet": "17991e50",
    "gmflow": "d6f83ccd",
    "craft": "ff8e6563",
    "sea_raft_m": "f8bb7e3f",
}
_DOWNLOAD_DIGITS = 8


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
    if settings.color_model == DINO and (backbone := backbone_digest()):
        identity["backbone"] = backbone
    if download := _download_hash(settings):
        identity["flow_download"] = download
    return identity


def scheme_model(settings: Settings) -> str:
    """The decoder that the LIMS scheme starts from: the project's if its color model is DINOv2, or else the shipped."""
    decoder = _weights_hash(settings.changed(color_model=DINO).color_weights or COLOR_WEIGHTS)
    return f"{decoder} on backbone {backbone}" if (backbone := backbone_digest()) else decoder


def color_part(identity: Identity) -> list[str | None]:
    """All that a color map depends on."""
    keys: tuple[str, ...] = ("color", "color_package") if "color_package" in identity else ()
    keys += ("backbone",) if "backbone" in identity else ()
    return [identity.get(key) for key in ("engine", "color_sha256", *keys)]


def _download_hash(settings: Settings) -> str | None:
    """Of the published weights that the flow model uses, unless they are the standard ones."""
    listed = listing(Role.FLOW, settings.flow)
    if settings.flow_weights or settings.flow == AUTO or (listed and not listed.download):
        return None
    try:
        url = published_url(settings.flow)
    except ImportError:  # Loading the model says what to install.
        return None
    if url is None:
        return None
    path = download_path(url)
    # A download is checked against its name, so the identity is the same before it and after.
    digest = (_weights_hash(path) if path.exists() else hash_in_name(path) or "")[:_DOWNLOAD_DIGITS]
    return None if digest == _STANDARD_DOWNLOADS.get(settings.flow) else digest


def _weights_hash(file: Path) -> str:
    try:
        return file_hash(file)
    except OSError as error:
        raise ModelError(f"Can't read the weights {file}: {error.strerror}.") from error
