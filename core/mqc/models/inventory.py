"""Whether each model is ready on this machine, and making it so."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec

import torch

from mqc.errors import ModelError, how_to_install
from mqc.models.loading import load_flow
from mqc.models.published import download_folder
from mqc.models.registry import DINO, PTLFLOW_EXTRA, TORCHVISION_EXTRA, Listing, Readiness, listings
from mqc.progress import Report
from mqc.saliency.dinov2 import HOW_TO_SUPPLY, find_backbone, has_backbone
from mqc.settings import Settings

_MODULES = {TORCHVISION_EXTRA: "torchvision", PTLFLOW_EXTRA: "ptlflow"}


def inventory(settings: Settings) -> list[Readiness]:
    """A model that needs a file is ready if these settings give it one."""
    return [Readiness(listed, tuple(_needs(listed, settings))) for listed in listings()]


def _needs(listed: Listing, settings: Settings) -> Iterator[str]:
    chosen, weights = settings.model(listed.role)
    supplied = chosen == listed.name and weights is not None and weights.is_file()
    if not _installed(listed):
        yield how_to_install(str(listed.extra))
    if listed.supply and not supplied:
        yield f"Give {listed.role.weights_option} {listed.supply}"
    elif listed.name == DINO and not has_backbone():
        yield f"mqc models download {DINO} (88 MB; first use does it too). Offline: {HOW_TO_SUPPLY}"
    elif listed.download and not supplied and not any(download_folder().glob(f"{listed.download}-*")):
        yield f"mqc models download {listed.name} (first use does it too)"


def _installed(listed: Listing) -> bool:
    return listed.extra is None or find_spec(_MODULES[listed.extra]) is not None


def download(wanted: Sequence[str], report: Report) -> Iterator[str]:
    """Fetches and test-loads each model's published weights, and says where they lie. By default, DINOv2's."""
    for name in wanted or [DINO]:
        if name == DINO:
            yield f"{name}: {find_backbone(report)}"
            continue
        supplied = next((each for each in listings() if each.name == name and not each.download), None)
        if supplied:
            raise ModelError(
                f"{name} has nothing to download." + f" It needs {supplied.supply}." * bool(supplied.supply)
            )
        load_flow(Settings(flow=name), torch.device("cpu"))
        yield f"{name}: {download_folder()}"
