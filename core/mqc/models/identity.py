"""Which models made a result. Results are reused only while this is the same."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from mqc.errors import ModelError
from mqc.files import file_hash
from mqc.models.published import Download, download_path, hash_in_name
from mqc.models.registry import listing, weights_file
from mqc.settings import CHOSEN_ROLES, Settings
from mqc_resources import QUALITY_WEIGHTS

Identity = Mapping[str, str]

_DOWNLOAD_DIGITS = 8


def model_identity(settings: Settings) -> Identity:
    """It loads no model, and takes those that aren't installed by their names."""
    identity = {"brightness": "equalized"} if settings.equalize else {}
    backbones, downloads = [], {}
    for role in CHOSEN_ROLES:
        name = identity[role.value] = settings.model(role)[0]
        listed, file = listing(role, name), weights_file(settings, role)
        if listed and listed.package:
            identity[f"{role}_package"] = listed.package
        if file:
            identity[f"{role}_sha256"] = weights_hash(file)
        elif listed and listed.download and (digest := _download_hash(name, listed.download)):
            downloads[f"{role}_download"] = digest
        if listed and listed.backbone and (digest := listed.backbone.digest()):
            backbones.append(digest)
    return identity | ({"backbone": " ".join(backbones)} if backbones else {}) | downloads


@cache
def quality_weights() -> str:
    """It is no part of the identity, as no flow or map depends on it."""
    return weights_hash(QUALITY_WEIGHTS)


def weights_hash(file: Path) -> str:
    try:
        return file_hash(file)
    except OSError as error:
        raise ModelError(f"Can't read the weights {file}: {error.strerror}.") from error


def _download_hash(name: str, download: Download) -> str | None:
    """Of the published weights that a model uses, unless they are the standard ones."""
    try:
        url = download.url(name)
    except ImportError:  # Loading the model says what to install.
        return None
    if url is None:
        return None
    path = download_path(url)
    # A download is checked against its name, so the identity is the same before it and after.
    digest = (weights_hash(path) if path.exists() else hash_in_name(path) or "")[:_DOWNLOAD_DIGITS]
    return None if (download.standard or "").endswith(f"-{digest}") else digest
