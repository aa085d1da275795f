"""Weights that a flow model's library publishes. Only asking for their address imports the library."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlparse

TORCHVISION_NAMES = {"raft": "raft_large", "raft-small": "raft_small"}
# Those tuned on Sintel have seen the widest mix of data.
_PREFERRED = ("sintel", "things")


@dataclass(frozen=True)
class Download:
    url: Callable[[str], str | None]
    """Of the model's name. None if there are no such weights; it raises ImportError without the library."""
    standard: str | None = None
    """The stem of the file that an identity means if it names no download. Never change one."""

    def is_present(self) -> bool:
        """Judged by its name without the hash, so that the library needn't be imported."""
        return self.standard is not None and any(download_folder().glob(f"{self.standard.rpartition('-')[0]}-*"))


def torchvision_url(name: str) -> str:
    from torchvision.models import get_model_weights

    return str(get_model_weights(TORCHVISION_NAMES[name]).DEFAULT.url)


def ptlflow_url(name: str) -> str | None:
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
