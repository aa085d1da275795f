"""Finding DINOv2: a folder that the user names, the hub's cache, or one download."""

import io
import os
from pathlib import Path
from typing import Any

import huggingface_hub
from tqdm import tqdm

from mqc.errors import ModelError
from mqc.files import file_hash, fingerprint
from mqc.progress import Progress, Report

REPOSITORY = "facebook/dinov2-small"
# The decoder was trained on these exact weights.
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
WEIGHTS_FILE = "model.safetensors"
FILES = ("config.json", WEIGHTS_FILE)
_STANDARD_SHA256 = [
    "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
]
FOLDER_VARIABLE = "MQC_DINOV2"
HOW_TO_SUPPLY = (
    f"Copy {' and '.join(FILES)} from https://huggingface.co/{REPOSITORY} into a folder, "
    f"and set the environment variable {FOLDER_VARIABLE} to that folder."
)


def find_backbone(report: Report) -> Path:
    """The folder that holds DINOv2's files. The network is used only while they are missing."""
    if named := os.environ.get(FOLDER_VARIABLE):
        for name in FILES:
            if not (Path(named) / name).is_file():
                raise ModelError(f"{FOLDER_VARIABLE} is {named}, which has no {name}. {HOW_TO_SUPPLY}")
        return Path(named)
    paths = [_fetch(name, report) for name in FILES]
    return paths[0].parent


def has_backbone() -> bool:
    return len(_present()) == len(FILES)


def backbone_digest() -> str | None:
    """None for the files of REVISION, wherever they lie, and while they are still to be downloaded."""
    try:
        hashes = [file_hash(path) for path in _present()]
    except OSError as error:
        raise ModelError(f"Can't read DINOv2's {error.filename}: {error.strerror}.") from error
    return fingerprint([], hashes) if len(hashes) == len(FILES) and hashes != _STANDARD_SHA256 else None


def _present() -> list[Path]:
    named = os.environ.get(FOLDER_VARIABLE)
    paths = (Path(named) / name if named else _cached(name) for name in FILES)
    return [path for path in paths if path and path.is_file()]


def _cached(name: str) -> Path | None:
    cached = huggingface_hub.try_to_load_from_cache(REPOSITORY, name, revision=REVISION)
    return Path(cached) if isinstance(cached, str) else None


def _fetch(name: str, report: Report) -> Path:
    if cached := _cached(name):
        return cached

    class ReportingBar(tqdm):  # type: ignore[type-arg]
        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            options.update(file=io.StringIO(), disable=False)
            super().__init__(*args, **options)

        def update(self, n: float | None = 1) -> None:
            super().update(n or 0)
            report(Progress("Downloading DINOv2 (kB)", int(self.n) // 1000, int(self.total or 0) // 1000))

    try:
        return Path(huggingface_hub.hf_hub_download(REPOSITORY, name, revision=REVISION, tqdm_class=ReportingBar))
    except Exception as error:  # The hub's client passes on the errors of whichever transport it uses.
        raise ModelError(
            f"The color model needs DINOv2 ({REPOSITORY}, 88 MB), which isn't on this machine and "
            f"couldn't be downloaded ({type(error).__name__}). Connect to the internet once, or supply it. "
            f"{HOW_TO_SUPPLY}"
        ) from error
