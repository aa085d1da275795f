"""Whether each model is ready on this machine."""

from importlib.util import find_spec

from mqc.errors import how_to_install
from mqc.models.listing import Listing
from mqc.models.registry import Readiness, listings
from mqc.settings import Settings


def inventory(settings: Settings) -> list[Readiness]:
    """A model that needs a file is ready if these settings give it one."""
    return [_readiness(listed, settings) for listed in listings()]


def _readiness(listed: Listing, settings: Settings) -> Readiness:
    chosen, weights = settings.model(listed.role)
    supplied = chosen == listed.name and weights is not None and weights.is_file()
    command, downloads = f"mqc models download {listed.name}", []
    if (files := listed.backbone) and not files.is_present():
        downloads.append(f"{command} ({files.megabytes} MB; first use does it too). Offline: {files.how_to_supply}")
    if listed.download and not supplied and not listed.download.is_present():
        downloads.append(f"{command} (first use does it too)")
    extras = [how_to_install(listed.extra.name)] if listed.extra and find_spec(listed.extra.module) is None else []
    supplies = [f"Give {listed.role.weights_option} {listed.supply}"] if listed.supply and not supplied else []
    return Readiness(listed, (*extras, *supplies, *downloads), lacks_extra=bool(extras), lacks_download=bool(downloads))
