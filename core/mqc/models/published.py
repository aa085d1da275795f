"""Which file a flow model's library publishes as its weights. Only asking for it imports the library."""

import os
import re
from pathlib import Path
from urllib.parse import urlparse

from mqc.models.registry import RAFT, RAFT_SMALL

TORCHVISION_NAMES = {RAFT: "raft_large", RAFT_SMALL: "raft_small"}
# Those tuned on Sintel have seen the widest mix of data.
_PREFERRED = ("sintel", "things")


def published_url(name: str) -> str | None:
    """None if there are no such weights. It raises ImportError without the library."""
    if name in TORCHVISION_NAMES:
        from torchvision.models import get_model_weights

        return str(get_model_weights(TORCHVISION_NAMES[name]).DEFAULT.url)
    import ptlflow

    model = ptlflow.get_model_reference(name) if name in ptlflow.get_model_names() else None
    urls: dict[str, str] = getattr(model, "pretrained_checkpoints", None) or {}
    return next((urls[key] for key in (*_PREFERRED, *urls) if key in urls), None)


def download_folder() -> Path:
    """Where torchvision and ptlflow keep their published weights: torch.hub's place, found without torch."""
    cache = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache"))
    return Path(os.environ.get("TORCH_HOME", cache / "torch")).expanduser() / "hub" / "checkpoints"


def download_path(url: str) -> Path:
    return download_folder() / Path(urlparse(url).path).name


def hash_in_name(path: Path) -> str | None:
    """A published file's name ends with the start of its SHA-256."""
    found = re.search(r"-([a-f0-9]+)\.", path.name)
    return found[1] if found else None
